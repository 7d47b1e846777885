"""The shipped base, through `Translator`, `generate` and the command line."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import lexgraft
from lexgraft.evaluation.scores import score
from lexgraft.modeling import translation
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.words import split
from lexgraft.training.data.files import read_lines


@pytest.fixture
def translate(translator):
    return lambda text, source="af", target="en": translator.translate([text], source, target)[0]


@pytest.mark.parametrize(
    ("source", "target", "text", "words"),
    [
        ("af", "en", "Ek is baie honger.", {"very", "hungry"}),
        ("tl", "en", "Malaki ang bahay ng guro.", {"teacher", "house"}),
        ("mk", "en", "Лекарот живее во мало село.", {"doctor", "village"}),
        ("war", "en", "An akon nanay aada ha balay.", {"mother", "house"}),
        ("en", "de", "The doctor lives in a small village.", {"Arzt", "Dorf"}),
    ],
)
def test_each_shipped_pack_translates(translate, source, target, text, words):
    assert all(word in translate(text, source, target) for word in words)


def test_each_sentence_of_a_line_is_translated(translate):
    sentences = ["Dit reën.", "Ek bly tuis.", "Môre werk ek."]
    assert translate(" ".join(sentences)) == " ".join(map(translate, sentences))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Ja. 😆 Dit is koud.", ["😆", "cold"]),
        ("Thandeka Zwelithini het 4 817 boeke.", ["Thandeka Zwelithini", "4", "817"]),
        ("Sien https://example.org/a?b=1 of skryf aan a@example.org.", ["https://example.org/a?b=1", "a@example.org"]),
        ("Hy sê «ja» & <b>nee</b>.", ["yes", " & <b>no</b>."]),
        (
            'Die <a href="https://e.org/a" title="hond">kat</a> is groot.',
            [' <a href="https://e.org/a" title="hond">cat</a> '],
        ),
        ("Die <i>groot hond</i> eet.", ["dog</i> ", " <i>"]),
        ("<p>Ek het die <b>huis</b> gekoop.</p>", ["<p>I ", " <b>house</b>", ".</p>"]),
    ],
)
def test_names_numbers_and_symbols_come_once(translate, text, kept):
    translation = translate(text)
    assert [translation.count(each) for each in kept] == [1] * len(kept), translation


@given(
    st.lists(st.sampled_from(["die ", "huis", " is ", "koud", ".", "<b>", "</b>", "<i>", "</i>", "<br/>"]), max_size=12)
)
def test_tags_come_back_in_their_order(translator, parts):
    (translation,) = translator.translate(["".join(parts)], "af")
    assert re.findall("<.*?>", translation) == [part for part in parts if "<" in part]


def test_other_ways_to_type_a_text_give_its_translation(translate):
    assert translate("Dit is ’n dag met ree\u0308n.") == translate("Dit is 'n dag met reën.")


def test_names_in_other_scripts_are_romanised(translate):
    assert "Tandeka" in translate("Мојата сестра Тандека живее тука.", "mk")


def test_short_inputs_stay_short(translate):
    assert [translate(text) for text in ("102", "", "  ")] == ["102", "", ""]
    assert translate("water").lower().strip(".") == "water"


def test_capitals_give_the_same_words(translate):
    assert translate("DIE HUIS IS GROOT") == translate("Die huis is groot").upper()


def test_every_stretch_of_a_very_long_sentence_is_translated(translate):
    translation = translate(" ".join(f"die man het {number} boeke gekoop" for number in range(1000, 1500)))
    assert sorted(map(int, re.findall(r"\d+", translation))) == list(range(1000, 1500))
    assert translation.count("book") > 400


def test_unknown_words_are_passed_through_and_reported(translator):
    text = "Xqzt vrbnk huis plgrth zzkwq."
    lost, sure = translator.results([text, "Die huis is groot."], "af")
    assert lost.text == text.replace("huis", "house")
    assert lost.unknown == ["Xqzt", "vrbnk", "plgrth", "zzkwq"]
    assert not sure.unknown
    assert 0 <= lost.confidence < 0.1 < sure.confidence <= 1


@given(
    st.lists(
        st.text(max_size=8) | st.sampled_from(["die", "HUIS", "is", "12", ",", "?", "😆", "3de", "'n"]), max_size=8
    )
)
def test_any_text_gives_one_line(translator, words):
    (result,) = translator.results([" ".join(words)], "af")
    assert len(result.text.splitlines()) <= 1
    assert result.text.count("😆") == " ".join(words).count("😆")
    assert 0 <= result.confidence <= 1


def test_generate_works_through_the_auto_classes():
    model = AutoModelForSeq2SeqLM.from_pretrained(lexgraft.STARTER)
    tokenizer = AutoTokenizer.from_pretrained(lexgraft.STARTER)
    model.load_adapter(f"{lexgraft.STARTER}/packs/af")
    batch = tokenizer(["Ek is honger."], src_lang="af", return_tensors="pt", padding=True)
    assert tokenizer.batch_decode(model.generate(**batch), skip_special_tokens=True) in (
        ["I'm hungry."],
        ["I am hungry."],
    )


def test_the_command_writes_one_line_for_each_line(translator, tmp_path):
    lines = ["Ek is baie honger.", "", "   ", "Die huis\u2028is groot.", "Dit is\fkoud."]
    command = [Path(sys.executable).with_name("lexgraft"), "translate", "--from", "af"]
    done = subprocess.run(command, input="\r\n".join(lines).encode(), capture_output=True, check=True, cwd=tmp_path)
    assert done.stdout.decode().split("\n") == [*translator.translate(lines, "af"), ""]


def test_importing_lexgraft_leaves_torch_for_later_and_still_registers_the_model():
    script = """
import sys, lexgraft.cli
assert "torch" not in sys.modules
from transformers import AutoConfig
print(AutoConfig.from_pretrained(lexgraft.STARTER).model_type)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "lexgraft\n"


def test_translating_needs_no_transformers_and_may_come_before_it():
    script = """
import sys, lexgraft
lexgraft.Translator().translate(["Dit reën."], "af")
assert "transformers" not in sys.modules
from lexgraft.modeling import LexgraftForTranslation
from transformers import AutoModelForSeq2SeqLM
print(isinstance(AutoModelForSeq2SeqLM.from_pretrained(lexgraft.STARTER), LexgraftForTranslation))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "True\n"


def test_the_fast_path_changes_few_translations():
    model, texts = (
        AutoModelForSeq2SeqLM.from_pretrained(lexgraft.STARTER),
        ["Die apteker verkoop medisyne.", "Die olifante drink by die rivier.", "Ons het die vergadering uitgestel."],
    )
    sources, direction = list(map(split, texts)), model.direction("af", "en")
    short = translation.translate(model, direction, sources, SearchOptions())
    full = translation.translate(model, direction, sources, SearchOptions(results=4, shortlist=False, int8=False))
    for (found,), exact in zip(short, full, strict=True):  # rounding may break a near tie the other way
        assert found.words in [each.words for each in exact if each.score > exact[0].score - 0.02]


def test_the_starter_is_at_most_50_megabytes():
    assert 0 < sum(path.stat().st_size for path in Path(lexgraft.STARTER).rglob("*")) <= 50_000_000


def test_afrikaans_scores_on_flores_dev(translator, data):
    sources, references = (list(read_lines(data / f"test/flores-dev/{code}.txt.xz"))[:200] for code in ("af", "en"))
    assert score(translator.translate(sources, "af"), references).bleu > 24
