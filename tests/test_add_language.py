from random import Random

import pytest
import torch
from huggingface_hub import ModelCard

import lexgraft
from lexgraft import grafting
from lexgraft.cli import main
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.pack import Pack
from lexgraft.modeling.words import join, split
from lexgraft.training.adaptation import AdapterSettings, Example, batches_of, learn, strength_of
from lexgraft.training.data.joining import joined
from lexgraft.training.lessons import hold_out
from lexgraft.training.lexicons.anchored import Anchoring
from lexgraft.training.lexicons.anchors import anchors_of
from lexgraft.training.lexicons.guessing import guess_words
from toy import DICTIONARY, make_pairs


@pytest.fixture(scope="module")
def built(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs") / "eo"
    return folder, lexgraft.add_language("eo", **example, out=folder)


@pytest.fixture
def add(translator, tmp_path):
    (tmp_path / "words.tsv").write_text("".join(f"{word}\t{gloss}\n" for word, gloss in DICTIONARY[:8]))
    return lambda out, **options: lexgraft.add_language(
        "xx", tmp_path / "words.tsv", out=out, model=translator.model, **options
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_example_kit_gives_a_pack_that_translates(built):
    folder, report = built
    (text,) = lexgraft.Translator(packs=[folder]).translate(["La kuracisto aĉetis du blankajn ĉevalojn."], "eo")
    assert all(word in text for word in ("doctor", "two", "white", "horse"))
    assert report.check.adapted.chrf > 40
    assert (folder / "to-en").exists() == bool(report.check.strength)
    assert all(part in str(report) for part in ("Covered", "Held-out score (10 pairs)", report.samples[0].translation))
    assert ModelCard.load(folder / "README.md").data.library_name == "lexgraft"


def test_a_pack_holds_none_of_the_sentences(built, example):
    stored = b"".join(contents(built[0]).values()).lower()
    for name in ("pairs", "text"):
        for sentence in example[name].read_text(encoding="utf-8").replace("\t", "\n").splitlines():
            assert sentence.lower().encode() not in stored


def test_eight_entries_give_a_pack_and_a_plain_word(add, tmp_path):
    assert "very few words" in str(add(tmp_path / "new" / "xx"))
    assert "dog" in lexgraft.Translator(packs=[tmp_path / "new" / "xx"]).translate(["kuvo"], "xx")[0].lower()


def test_nothing_is_overwritten_unasked(add, tmp_path):
    out = tmp_path / "xx"
    out.mkdir()
    add(out)
    with pytest.raises(FileExistsError, match="--overwrite"):
        add(out)
    add(out, overwrite=True)
    (out / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    for folder, cause in [(out, "notes.txt"), (tmp_path, "not a pack")]:
        with pytest.raises(FileExistsError, match=cause):
            add(folder, overwrite=True)
    assert contents(tmp_path) == before


def test_an_interruption_leaves_the_old_pack_and_nothing_else(add, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    add(tmp_path / "xx")
    before = contents(tmp_path)
    monkeypatch.setattr(grafting, "pack_card", interrupt)
    for name in ("xx", "other"):
        with pytest.raises(KeyboardInterrupt):
            add(tmp_path / name, overwrite=True)
    assert contents(tmp_path) == before
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["xx"], "Give a dictionary"),
        (["xx", "--pairs", "missing.tsv"], "no file missing.tsv"),
        (["en"], "English is part of every base"),
        (["../x"], "not a language code"),
    ],
)
def test_the_command_fails_with_a_cause(arguments, cause, tmp_path, capsys):
    assert main(["add-language", *arguments, "--out", str(tmp_path / "pack")]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_adapter_is_kept_only_if_every_check_gains(translator):
    reader = Reader(Anchoring(translator.model.english, DICTIONARY).build(), translator.model.english)

    def examples(pairs):
        return batches_of(translator.model, [Example(reader, *map(split, pair)) for pair in pairs], settings)

    before, settings = translator.model.identity(), AdapterSettings(20, 256, learning_rate=1e-2, warmup=2)
    adapter = learn(translator.model, examples(make_pairs(100)), settings)
    like = make_pairs(20, seed=1)
    glosses = dict(DICTIONARY)
    unlike = [(text, " ".join(map(glosses.get, text[:-1].lower().split())).capitalize() + ".") for text, _ in like]
    assert strength_of(translator.model, adapter, [examples(like)]) > 0
    assert strength_of(translator.model, adapter, [examples(like), examples(unlike)]) == 0
    assert translator.model.identity() == before


def test_an_adapter_is_the_same_on_one_thread_as_on_two(model):
    settings, reader = AdapterSettings(6, 128, learning_rate=1e-2, warmup=2), model.languages["xx"].reader
    batches = batches_of(model, [Example(reader, *map(split, pair)) for pair in make_pairs(40)], settings)
    threads, found = torch.get_num_threads(), []
    for count in (1, 2):
        torch.set_num_threads(count)
        found.append(learn(model, batches[:3], settings).factors)
    torch.set_num_threads(threads)
    assert all(b.any() for _, b in found[0].values())
    torch.testing.assert_close(*found, atol=0, rtol=0)


def test_held_out_sentences_are_not_learnt_from():
    pairs = [(f"bron {number // 2}", f"source {number}") for number in range(200)]
    held_out, learnt = hold_out(Random(0).sample(pairs, 200))
    assert len(held_out) == 30
    assert len(learnt) >= 140
    assert not {source for source, _ in held_out} & {source for source, _ in learnt}


def test_joined_pairs_stay_parallel():
    pairs = [(split(f"Dit is {number}."), split(f"It is {number}.")) for number in range(50)]
    long = [(join(source), join(english)) for source, english in joined(pairs, Random(0))]
    assert all(source.replace("Dit", "It").replace("dit", "it") == english for source, english in long)
    assert sum(source.count("is") for source, _ in long) == 50
    assert ", it is" in long[0][1]


def test_the_text_gives_an_unlisted_form_its_senses_and_leaves_names_alone(translator):
    entries = [*DICTIONARY, ("tes", "two"), ("mul", "many"), ("ta", "the")]
    lines = ["Ta orbek papot tes halpai.", "Ta neni zirat mul halpai.", "Ta orbek sedwi Zanele.", "Neni ulmen Zanele."]
    guesses = guess_words(
        translator.model, Anchoring(translator.model.english, entries).build(), list(map(split, lines))
    )
    assert list(guesses) == ["halpai"]
    assert set(list(guesses["halpai"].links)[:2]) == {"horse", "horses"}


def test_a_word_that_recurs_is_guessed_though_only_one_of_its_sentences_is_read(translator, monkeypatch):
    monkeypatch.setattr("lexgraft.training.lexicons.guessing._READ", 6)
    lines = ["Neni zirat kuvoi ke halpai.", "Orbek papot avun lisk halpai."]
    lexicon = Anchoring(translator.model.english, DICTIONARY).build()
    assert list(guess_words(translator.model, lexicon, list(map(split, lines)))) == ["halpai"]


def test_the_text_favours_the_sense_that_fits_and_only_once(translator, tmp_path):
    entries = [*DICTIONARY, ("ta", "the"), ("bestu", "cow"), ("bestu", "verb")]
    (tmp_path / "words").write_text("".join(f"{word}\t{gloss}\n" for word, gloss in entries))
    lines = [f"Ta {who} papot ta bestu." for who in ("orbek", "neni", "avun orbek", "lisk neni")]
    (tmp_path / "text").write_text("\n".join([*lines, "Ta orbek papot halpai.", "Ta neni zirat halpai."]))

    def senses(name, **inputs):
        lexgraft.add_language("xx", model=translator.model, out=tmp_path / name, **inputs)
        return anchors_of(Pack.load(tmp_path / name, None, translator.model.english).lexicon)["bestu"].links

    plain = senses("plain", dictionary=tmp_path / "words")
    leant = senses("leant", update=tmp_path / "plain", text=tmp_path / "text")
    assert plain["cow"] < plain["verb"] and leant["cow"] > leant["verb"]
    assert senses("again", update=tmp_path / "leant", text=tmp_path / "text") == pytest.approx(leant, abs=1e-3)


def test_a_few_lines_of_text_do_not_spoil_a_pack(translator, tmp_path):
    (tmp_path / "words").write_text("".join(f"{word}\t{gloss}\n" for word, gloss in [*DICTIONARY, ("ta", "the")]))
    (tmp_path / "text").write_text("Ta orbek papot ta halpa.\nTa neni papot ta halpa.\n")
    lexgraft.add_language("xx", tmp_path / "words", text=tmp_path / "text", model=translator.model, out=tmp_path / "xx")
    (text,) = lexgraft.Translator(packs=[tmp_path / "xx"]).translate(["Ta orbek papot ta halpa."], "xx")
    assert all(word in text for word in ("farmer", "feed", "horse"))
