"""Glossaries, the sheet of gaps, and updating a pack."""

import csv

import numpy as np
import openpyxl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lexgraft
from lexgraft.cli import main
from lexgraft.modeling.pack import Pack
from lexgraft.training.data.tables import read_glossary
from lexgraft.training.lexicons.anchors import anchors_of
from toy import DICTIONARY, make_model, make_pack

GLOSSARY = {"huis": "homestead", "groot hond": "Great Dane", "eet": "Qxz-7", "dokter": "medical officer"}
TEXT = "La zorbo kantas.\n=1+1 la zorbo kaj la flimo estas bela.\nLa zorbo vidas la hundon de Klaro.\n"


@pytest.fixture(scope="module")
def pack(example, translator, tmp_path_factory):
    lexgraft.add_language("eo", **example, model=translator.model, out=(folder := tmp_path_factory.mktemp("eo")))
    return folder


def read(folder, model):
    return Pack.load(folder, model.identity(), model.english)


def test_a_glossary_changes_its_terms_and_nothing_else(translator):
    texts = ["Die dokter koop 'n nuwe huis.", "Dit reën."]
    plain, chosen = (translator.translate(texts, "af", glossary=terms) for terms in (None, GLOSSARY))
    assert chosen[0].startswith("The medical officer ") and chosen[0].endswith(" a new homestead.")
    assert chosen[1] == plain[1]
    assert "Bude" in translator.translate(["The house is big."], "en", "de", glossary={"house": "Bude"})[0]


@given(st.lists(st.sampled_from([*GLOSSARY, "die", "HUIS", "groot", "is", "nie", ",", "12", "xqzt"]), max_size=9))
def test_every_term_is_written_as_often_as_it_comes(translator, words):
    source = " ".join(words)
    (translation,) = translator.translate([source], "af", glossary=GLOSSARY)
    assert translation.isprintable()
    assert [translation.lower().count(each.lower()) for each in GLOSSARY.values()] == list(
        map(source.lower().count, GLOSSARY)
    )


def test_the_command_takes_a_glossary_and_refuses_a_contradiction(tmp_path, capsys):
    (tmp_path / "text").write_text("Die huis is groot.\n")
    command = ["translate", "--from", "af", str(tmp_path / "text"), "--glossary", str(tmp_path / "terms.csv")]
    (tmp_path / "terms.csv").write_text("huis,villa\n")
    assert main(command) == 0 and "villa" in capsys.readouterr().out
    (tmp_path / "terms.csv").write_text("huis,villa\nHuis,hut\n")
    assert main(command) == 1 and "both 'villa' and 'hut'" in capsys.readouterr().err


@pytest.mark.parametrize("content", ["house,Bude", "English,German\nhouse,Bude", "German,English\nBude,house"])
def test_a_glossary_out_of_english_follows_its_header(tmp_path, content):
    (tmp_path / "terms.csv").write_text(content)
    assert read_glossary(tmp_path / "terms.csv", "en", "de") == [("house", "Bude")]


@pytest.mark.parametrize("name", ["gaps.xlsx", "gaps.csv"])
def test_a_sheet_of_gaps_is_filled_in_and_fed_back(pack, translator, tmp_path, name):
    text, sheet = tmp_path / "text.txt", tmp_path / name
    text.write_text(TEXT)
    command = ["gaps", "--from", "eo", "--pack", str(pack), str(text), "--out", str(sheet)]
    assert (main(command), main(command)) == (0, 1)
    if sheet.suffix == ".xlsx":
        book = openpyxl.load_workbook(sheet)
        rows = [[cell.value for cell in row] for row in book.active]
        book.active["B2"] = "whale"
        book.save(sheet)
    else:
        rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))
        rows[1][1] = "whale"
        with sheet.open("w") as file:
            csv.writer(file).writerows(rows)
    words = [row[0] for row in rows[1:]]
    assert words[0] == "zorbo" and "flimo" in words and not {"la", "klaro"} & set(words)
    assert not [cell for row in rows for cell in row if str(cell).startswith("=")]

    lexgraft.add_language("eo", sheet, update=pack, model=translator.model, out=tmp_path / "new")
    before, after = (read(folder, translator.model) for folder in (pack, tmp_path / "new"))
    assert set(anchors_of(after.lexicon)) == {*anchors_of(before.lexicon), "zorbo"}
    torch.testing.assert_close(after.adapters["to-en"].factors, before.adapters["to-en"].factors)
    assert "whale" in lexgraft.Translator(packs=[tmp_path / "new"]).translate(["La zorbo kantas."], "eo")[0]


def test_the_same_pairs_again_do_not_count_twice(pack, example, translator, tmp_path):
    lexgraft.add_language("eo", pairs=example["pairs"], update=pack, model=translator.model, out=tmp_path)
    before, after = (anchors_of(read(folder, translator.model).lexicon) for folder in (pack, tmp_path))
    assert after["la"].sightings == pytest.approx(before["la"].sightings, abs=1)


def test_a_pack_is_rebuilt_for_another_base_from_its_evidence(model, tmp_path):
    make_pack(model, adapter_seed=1).save(tmp_path / "old", model.identity())
    other = make_model(seed=1, space_seed=1)
    lexgraft.add_language("xx", update=tmp_path / "old", model=other, out=tmp_path / "new")
    rebuilt, words = read(tmp_path / "new", other), [*dict(DICTIONARY), "kuvos"]
    assert not rebuilt.adapters
    np.testing.assert_allclose(
        rebuilt.lexicon.read(words).vectors, make_pack(other).lexicon.read(words).vectors, atol=1e-3
    )


def test_a_term_keeps_its_marks_and_follows_capitals(translator):
    assert translator.translate(["huis"], "af", glossary={"huis": "C++"}) == ["C++"]
    assert translator.translate(["DIE HUIS IS GROOT"], "af", glossary=GLOSSARY)[0].startswith("THE HOMESTEAD IS")


def test_other_pairs_add_to_what_the_first_taught_and_nothing_private_is_kept(translator, tmp_path):
    private = "jan@example.org https://example.org/s?t=a 0821234567"
    (tmp_path / "words").write_text("die\tthe\nis\tis\nkat\tcat\nrooi\tred\n")
    for name, gloss, update in [("a", "couch", None), ("b", "bank", tmp_path / "a")]:
        pairs = [f"Die bank is rooi {private}{end}\tThe {gloss} is red {private}{end}\n" for end in (" .", " !")]
        (tmp_path / "pairs").write_text("".join(pairs))
        files = tmp_path / "words", tmp_path / "pairs", tmp_path / "pairs"
        lexgraft.add_language("xx", *files, model=translator.model, update=update, out=tmp_path / name)
    assert {"couch", "bank"} <= set(anchors_of(read(tmp_path / "b", translator.model).lexicon)["bank"].links)
    assert not [each for each in private.split() if each.encode() in (tmp_path / "b/lexicon.safetensors").read_bytes()]
