import csv
import gzip
import io

import pytest

from lexgraft.training.data.kit import read_kit
from lexgraft.training.data.tables import read_table

ENTRIES = [
    ("huis", "house"),
    ("nul", "null"),
    ("NA", "after"),
    ("007", "007"),
    ("reën", "rain"),
    ("perd", "horse"),
    ("venster", "window"),
    ("vinnig", "quickly"),
]
SPANISH = ["hogar", "nulo", "después", "siete", "lluvia", "caballo", "ventana", "deprisa"]


def saved(rows, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows).encode()


@pytest.fixture
def read(translator, tmp_path):
    def read(content, name="words.tsv"):
        (tmp_path / name).write_bytes(content)
        return read_kit(translator.model.english, [tmp_path / name], [], []).dictionary

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(saved(ENTRIES, separator) for separator in ("\t", " ", ",", ";", ", ", "|")),
        *(saved(ENTRIES, end=end) for end in ("\r\n", "\r", "\n\n", "\t\n", "\tnoun\n")),
        b"\xef\xbb\xbf" + saved(ENTRIES),
        saved([("Afrikaans", "English"), *ENTRIES]),
        saved([("My words", " 2020"), ("word", "English"), *ENTRIES], ","),
        saved([("My word list",), (), ("word", "gloss"), *ENTRIES], ","),
        saved([[f'"{cell}"' for cell in row] for row in ENTRIES], ","),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    assert read(content) == ENTRIES


def test_compressed_files_are_read(read):
    assert read(gzip.compress(saved(ENTRIES)), "words.tsv.gz") == ENTRIES


def test_a_lone_quote_is_text(read):
    entries = [*ENTRIES[:2], ('"', '"'), *ENTRIES[2:]]
    assert read(saved(entries)) == entries


@pytest.mark.parametrize("separator", "\t,;")
def test_what_a_spreadsheet_quotes_is_unquoted(read, separator):
    entries, file = [*ENTRIES, ('sê "ja", nie', 'say "yes"; agree, nod')], io.StringIO()
    csv.writer(file, delimiter=separator).writerows([*entries, ("nie\teen", "not\none")])
    assert read(file.getvalue().encode()) == [*entries, ("nie een", "not one")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(row[::-1] for row in ENTRIES), "English is in the first column"),
        (
            saved(zip(dict(ENTRIES), SPANISH, strict=True)),
            "second column must be English",
        ),
        (saved(ENTRIES).decode().encode("latin-1"), "line 5: this is not UTF-8"),
        (saved([*ENTRIES, ("alleen",)]), "line 9: there is one column"),
        (saved([*ENTRIES, ("loop", "walk", "run")], ","), "line 9: there are more than 2 columns"),
        (b"", "no two columns"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=f"words.tsv.*{cause}"):
        read(content)


def test_too_many_rows_are_refused(tmp_path):
    (tmp_path / "words.tsv").write_bytes(saved(ENTRIES * 10))
    with pytest.raises(ValueError, match="more than 20 rows"):
        read_table(tmp_path / "words.tsv", 20)
