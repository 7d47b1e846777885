"""MASS, BART, back-translation, and the shares in which they are sampled."""

import gzip
from collections import Counter
from itertools import groupby, islice
from random import Random

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import lexgraft
from lexgraft.cli import main
from lexgraft.modeling.batching import NOTHING
from lexgraft.modeling.words import MASK, Word, split
from lexgraft.training import backtranslation, iterative
from lexgraft.training.adaptation import AdapterSettings
from lexgraft.training.data.bart import bart
from lexgraft.training.data.loader import PoolBatcher
from lexgraft.training.data.mass import mass
from lexgraft.training.data.mixture import Mixture, Task, plan
from lexgraft.training.data.sources import Source
from lexgraft.training.recipe import Corpus, load_recipe
from lexgraft.training.workspace import Workspace
from toy import DICTIONARY, SEEN, UNSEEN

SENTENCES = st.integers(1, 60).map(lambda size: [Word(f"w{place}") for place in range(size)])


@given(SENTENCES, st.integers())
def test_mass_hides_half_in_one_span_and_the_decoder_has_only_that(words, seed):
    source, target = mass(words, Random(seed))
    start = source.index(MASK)
    assert source[:start] + target + source[start + len(target) :] == words
    assert source.count(MASK) == len(target) and abs(len(target) - len(words) / 2) <= 0.5


@given(SENTENCES, st.integers())
def test_bart_hides_half_and_the_decoder_has_everything(words, seed):
    source, target = bart(words, ["other"], Random(seed))
    kept = [word for word in source if word in words]
    assert target == words and kept == sorted(kept, key=words.index)
    assert abs(len(kept) - len(words) / 2) <= 0.5
    assert {word.text for word in source if word not in words} <= {MASK.text, "other"}


def test_barts_spans_are_poisson_and_a_tenth_become_random_words():
    words = [Word(str(place)) for place in range(200_000)]
    source, _ = bart(words, ["other"], Random(0))
    spans = Counter(word.text for word in source if not word.text.isdigit())
    assert len(words) / 2 / spans.total() == pytest.approx(3.5, abs=0.05)
    assert spans["other"] / spans.total() == pytest.approx(0.1, abs=0.01)
    runs = [list(run) for _, run in groupby(source, lambda word: word.text.isdigit())]
    triples = zip(runs, runs[1:], runs[2:], strict=False)
    lengths = [int(c[0].text) - int(a[-1].text) - 1 for a, b, c in triples if len(b) == 1 and not b[0].text.isdigit()]
    assert np.var(lengths) == pytest.approx(3.5, abs=0.15) and 0 in lengths


def test_no_text_holds_the_mask():
    assert MASK not in split(f"a {MASK.text} b{MASK.text}")


@pytest.mark.parametrize("objective", ["mass", "bart"])
def test_a_noised_sentence_has_no_pointers_to_copy_by(recipe, work, tmp_path, objective):
    corpora = [
        {"files": "{language}.tsv", "objective": objective, "languages": ["xx"]},
        {"files": "xx.tsv", "objective": objective},
    ]
    workspace = Workspace(load_recipe(recipe, [f"corpora={yaml.safe_dump(corpora)}"]), tmp_path, work)
    pool = next(workspace.mixture().pools())
    assert {task for task, _ in pool.rows} == {Task(objective, code, code) for code in ("xx", "en")}
    for batch in PoolBatcher(workspace)[pool]:
        assert (batch.pointers == NOTHING).all() and (batch.riddles is None or not len(batch.riddles))


def shares(recipe, sizes, *overrides):
    return {
        (feed.source.name, feed.task.target): feed
        for feed in plan(load_recipe(recipe, ["training.from_english=null", *overrides]), sizes)
    }


@given(st.lists(st.integers(1, 10**8), min_size=3, max_size=3), st.sampled_from([1, 5]))
def test_real_synthetic_and_monolingual_sets_are_sampled_apart_by_temperature(recipe, sizes, temperature):
    corpora = {"real": Corpus(), "synthetic": Corpus(directions=["to-en"]), "text": Corpus(objective="mass")}
    sources = [Source(name, "xx", corpus) for name, corpus in corpora.items()]
    feeds = shares(recipe, dict(zip(sources, sizes, strict=True)), f"training.temperature={temperature}")
    assert list(feeds) == [("real", "en"), ("real", "xx"), ("synthetic", "en"), ("text", "xx")]
    expected = np.array([sizes[0], *sizes]) ** (1 / temperature)
    np.testing.assert_allclose([feed.share for feed in feeds.values()], expected / expected.sum())


@pytest.mark.parametrize(("balance", "used"), [(1, [29, 931]), (5, [320, 640])])
def test_a_languages_cap_is_shared_between_its_domains(recipe, balance, used):
    corpus = Corpus(objective="mass", cap=960, balance=balance)
    feeds = shares(recipe, {Source("wiki", "xx", corpus): 1000, Source("web", "xx", corpus): 32_000}).values()
    assert [feed.size for feed in feeds] == used
    np.testing.assert_allclose([feed.share for feed in feeds], np.divide(used, 960), atol=1e-3)


def test_pools_have_the_planned_proportions(recipe, work):
    mixture = Workspace(load_recipe(recipe), work).mixture()
    drawn = Counter(
        task.target
        for pool in islice(Mixture(mixture.feeds, mixture.settings).pools(), 40)
        for task, rows in pool.rows
        for _ in rows
    )
    assert drawn["xx"] / drawn.total() == pytest.approx(0.4, abs=0.015)


@given(st.integers(0, 100), st.integers(1, 30))
def test_a_shuffled_source_loses_no_row_and_starts_anywhere(recipe, start, block):
    source = Source(recipe.with_name("xx.tsv"), "xx", Corpus(skip=3))
    whole = list(islice(source.shuffled(23, 0, block, "seed"), 130))
    assert sorted(whole[23:46]) == sorted(SEEN[3:26])
    assert list(islice(source.shuffled(23, start, block, "seed"), 30)) == whole[start : start + 30]


def test_back_translation_resumes_and_is_the_same_from_two_processes(work, tmp_path, monkeypatch):
    monkeypatch.setattr(backtranslation, "SHARD", 7)
    english = [text for _, text in UNSEEN]
    (tmp_path / "text").write_text("\n".join(english))
    command = [
        "backtranslate",
        "--from",
        "en",
        "--to",
        "xx",
        "--model",
        str(work / "base"),
        str(tmp_path / "text"),
        "--out",
    ]
    calls, translate = [], backtranslation.translate_texts

    def stop_once(*arguments):
        calls.append(arguments[1])
        if len(calls) == 3:
            raise KeyboardInterrupt
        return translate(*arguments)

    monkeypatch.setattr(backtranslation, "translate_texts", stop_once)
    assert main([*command, str(tmp_path / "one.tsv")]) == 130 and not (tmp_path / "one.tsv").exists()
    assert main([*command, str(tmp_path / "one.tsv")]) == 0 and len(calls) == 6
    assert main([*command, str(tmp_path / "two.tsv.gz"), "--processes", "2"]) == 0
    pairs = zip(lexgraft.Translator(work / "base").translate(english, "en", "xx"), english, strict=True)
    assert (tmp_path / "one.tsv").read_text().splitlines() == ["\t".join(pair) for pair in pairs]
    assert gzip.decompress((tmp_path / "two.tsv.gz").read_bytes()) == (tmp_path / "one.tsv").read_bytes()
    assert not list(tmp_path.glob("*.shards"))


def test_a_pair_that_quotes_its_translation_is_not_learnt_from():
    english = split("He said that the law is good in New York City.")
    assert iterative.is_copied(split("Hy sê the law is good."), english)
    assert not iterative.is_copied(split("Hy sê die wet is goed in New York City."), english)


def test_iterative_back_translation_teaches_a_pack_to_write(work, tmp_path, monkeypatch):
    def foreign(sentence):
        return " ".join(word[::-1] for word in sentence[:-1].split()).capitalize() + "."

    monkeypatch.setattr(
        iterative, "WRITING", AdapterSettings(150, 512, 1e-2, 10, rank=16, layers=iterative.WRITING.layers)
    )
    monkeypatch.setattr(iterative, "READING", AdapterSettings(20, 512, 4e-3, 5))
    monkeypatch.setattr(iterative, "_FEWEST", 100)
    files = {
        "dictionary": [f"{word[::-1]}\t{gloss}" for word, gloss in DICTIONARY],
        "text": [foreign(each) for each, _ in SEEN[:200]],
        "english": [each for _, each in SEEN[200:]],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    lexgraft.add_language("zz", **{name: tmp_path / name for name in files}, model=work / "base", out=tmp_path / "zz")
    translator = lexgraft.Translator(work / "base", [tmp_path / "zz"])
    assert not [name for name in translator.model.direction("en", "zz").adapter.factors if name.startswith("encoder")]
    sources, english = [foreign(each) for each, _ in UNSEEN], [each for _, each in UNSEEN]
    assert np.mean(np.equal(translator.translate(english, "en", "zz"), sources)) >= 0.6
    assert np.mean(np.equal(translator.translate(sources, "zz"), english)) >= 0.7
