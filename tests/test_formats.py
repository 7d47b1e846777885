"""Every format of dictionaries and pairs gives the rows of the plain file."""

import gzip
import io
import json

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet
from test_kits import ENTRIES, saved

from lexgraft.training.data.corpora import read_pairs, read_sentences
from lexgraft.training.data.kit import read_kit
from lexgraft.training.data.tables import read_table


def xlsx(rows, *other_sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, content in [(book.active, rows), *((book.create_sheet(), each) for each in other_sheets)]:
        for row in content:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_parquet(records):
    parquet.write_table(pyarrow.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


def tmx(rows, encoding="utf-8"):
    unit = """<tu><tuv xml:lang="EN-GB"><seg><bpt i="1">&lt;b></bpt>{1}</seg></tuv>
    <tuv xml:lang="af"><seg>{0}</seg></tuv></tu>"""
    body = "".join(unit.format(*row) for row in rows)
    return f'<?xml version="1.0" encoding="{encoding}"?><tmx><body>{body}</body></tmx>'.encode(encoding)


def lift(rows):
    entry = """<entry><lexical-unit><form lang="af-fonipa"><text>ɦ</text></form><form lang="af"><text>{0}</text></form>
    </lexical-unit><sense><gloss lang="es"><text>casa</text></gloss><gloss lang="en"><text>{1}</text></gloss><example>
    <form lang="af"><text>{0}!</text></form><translation><form lang="en"><text>{1}!</text></form></translation>
    </example></sense></entry>"""
    suffix = entry.format("e", "plural").replace("</entry>", '<trait name="morph-type" value="suffix"/></entry>')
    return f"<lift>{''.join(entry.format(*row) for row in rows)}{suffix.replace('example>', 'note>')}</lift>".encode()


def toolbox(rows):
    entry = "\\lx {0}\n\\ps n\n\\ge {1}\n\\de a long\n definition\n\\xv {0}!\n\\xe {1}!\n\n"
    return ("\\_sh v3.0 400 MDF 4.0\n\n" + "".join(entry.format(*row) for row in rows)).encode()


def panlex(rows, side, language):
    return [
        {"id": 1, "txt": row[side], "meaning": place, "langvar_uid": f"{language}-000"}
        for place, row in enumerate(rows)
    ]


NAMED = [{"id": str(place), "english": gloss, "word": word} for place, (word, gloss) in enumerate(ENTRIES)]
NESTED = [{"id": "1", "translation": {"en": gloss, "af": word, "nl": "-"}} for word, gloss in ENTRIES]
FORMATS = {
    "plain.xlsx": xlsx(ENTRIES),
    "titled.xlsx": xlsx(
        [["My words"], [], [None, "Afrikaans", "English"], *((None, *row) for row in ENTRIES)], [["Notes"]]
    ),
    "columns.csv": saved(
        [("ID", "Word", "POS", "English"), *(("1", word, "noun", gloss) for word, gloss in ENTRIES)], ","
    ),
    "named.jsonl": json_lines(NAMED),
    "lists.jsonl.gz": gzip.compress(json_lines(ENTRIES)),
    "nested.parquet": as_parquet(NESTED),
    "memory.tmx": tmx(ENTRIES),
    "wide.TMX": tmx(ENTRIES, "utf-16"),
    "lexicon.lift": lift(ENTRIES),
    "toolbox.db": toolbox(ENTRIES),
    "panlex.parquet": as_parquet(panlex(ENTRIES, 0, "afr") + panlex(ENTRIES, 1, "eng")),
}


def rows(source, of_words=True, limit=100):
    return [tuple(line.cells) for line in read_table(source, limit, of_words, "af").lines]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_rows_and_has_the_limit(write, name):
    path = write(name, FORMATS[name])
    assert rows(path) == ENTRIES
    with pytest.raises(ValueError, match="which is the limit"):
        rows(path, limit=2)


@pytest.mark.parametrize("name", ["lexicon.lift", "toolbox.db"])
def test_a_lexicons_examples_are_its_pairs(write, name):
    assert rows(write(name, FORMATS[name]), of_words=False) == [(f"{word}!", f"{gloss}!") for word, gloss in ENTRIES]


@pytest.mark.parametrize("name", ["plain.xlsx", "named.jsonl", "nested.parquet", "memory.tmx", "lexicon.lift"])
def test_a_truncated_file_is_named(write, name):
    with pytest.raises(ValueError, match=name):
        rows(write(name, FORMATS[name][:-30]))


def test_a_spreadsheets_values_are_read_as_they_were_typed(write):
    assert rows(write("a.xlsx", xlsx([("waar", True), ("sewe", 7)]))) == [("waar", "true"), ("sewe", "7")]


def test_tables_on_several_sheets_are_refused(write):
    with pytest.raises(ValueError, match="several sheets"):
        rows(write("a.xlsx", xlsx(ENTRIES, ENTRIES)))


def test_line_aligned_files(write):
    words, glosses = (write(str(side), saved([row[side]] for row in ENTRIES)) for side in (0, 1))
    assert rows((words, glosses)) == ENTRIES
    with pytest.raises(ValueError, match=r"has 8 lines but .* has 1"):
        rows((words, write("short", b"house\n")))


def test_skipped_rows_are_counted_by_cause(translator, write, caplog):
    caplog.set_level("INFO")
    bad = [("leeg", ""), ENTRIES[0], ("| a | b | c |", "table"), ("ja", "yes " * 30), ("re\ufffdn", "rain")]
    kit = read_kit(translator.model.english, [], [write("p.tsv", saved([("af", "en"), *ENTRIES, *bad]))], [])
    assert kit.pairs == ENTRIES
    for said in (
        "8 rows used",
        "1 as a header",
        "1 with one side empty (first at line 10)",
        "1 as duplicates",
        "markup",
        "unequal",
        "garbled",
    ):
        assert said in caplog.text


def test_a_column_of_labels_is_not_taken_for_english(translator, write):
    path = write("a.tsv", saved((f"woord{'aeiou'[n % 5]}{'bcdfghjk'[n % 8]}", "noun", "word") for n in range(40)))
    with pytest.raises(ValueError, match="only labels"):
        read_kit(translator.model.english, [path], [], [])


def test_hub_datasets_are_streamed_in_their_usual_layouts(hub):
    configs = "---\nconfigs:\n" + "".join(
        f"- {{config_name: {name}, data_files: {name}.parquet}}\n" for name in ("afr", "eng")
    )
    sides = {"afr.parquet": as_parquet(panlex(ENTRIES, 0, "afr")), "eng.parquet": as_parquet(panlex(ENTRIES, 1, "eng"))}
    hub.add("me/panlex", sides | {"README.md": f"{configs}---\n".encode()})
    hub.add("me/opus", {"train.parquet": as_parquet(NESTED), "test.parquet": as_parquet(NESTED[:2])})
    hub.add("me/web2.0_clean", {"train.jsonl": json_lines([{"text": "Dit reën. Ek bly.\\nJa.\nNee.", "url": "x"}])})
    assert rows("me/panlex:afr") == rows("me/opus") == list(read_pairs("me/opus", "af")) == ENTRIES
    assert list(read_sentences("me/opus::test", "en", ["af", "en"])) == ["house", "null"]
    assert list(read_sentences("me/web2.0_clean", "af")) == ["Dit reën.", "Ek bly.", "Ja.", "Nee."]
    with pytest.raises(OSError, match="me/none"):
        rows("me/none")


def test_the_language_asked_for_is_the_one_that_is_read(write):
    units = [{"en": "house", "de": "Haus"}, {"en": "train", "pt-PT": "comboio", "pt-BR": "trem"}]
    body = "".join(
        "<tu>" + "".join(f'<tuv lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items()) + "</tu>"
        for unit in units
    )
    assert [
        line.cells for line in read_table(write("a.tmx", f"<tmx>{body}</tmx>".encode()), 9, language="pt-BR").lines
    ] == [["trem", "train"]]
    path = write("a.jsonl", json_lines([{"no": "hus", "da": "huset", "en": ["house", "home"]}]))
    assert read_table(path, 9, language="no").lines[0].cells == ["hus", "house; home"]
