import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexgraft.modeling.lexicon import Lexicon, Origin
from lexgraft.modeling.morphology import Morphology
from lexgraft.modeling.ngrams import NgramRows, count_ngrams
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.training.lexicons.anchored import Anchoring
from lexgraft.training.lexicons.anchors import Anchor, anchors_of
from lexgraft.training.lexicons.glosses import senses
from lexgraft.training.lexicons.inflection import inflections
from lexgraft.training.lexicons.usage import leaning
from toy import DICTIONARY, NOUNS, make_pairs, make_space

english = make_space()


def test_a_word_sits_at_its_translation():
    lexicon = Anchoring(english, DICTIONARY).build()
    np.testing.assert_allclose(lexicon.read(["kuvo"]).vectors, english.read(["dog"]).vectors, atol=1e-3)


def test_a_word_with_two_senses_sits_between_them():
    (vector,) = Anchoring(english, [*DICTIONARY, ("bestu", "dog; cat")]).build().read(["bestu"]).vectors
    assert vector @ unit(english.read(["dog", "cat"]).vectors.sum(axis=0)) > 0.999


def test_an_unseen_form_lands_by_its_stem():
    reading = Anchoring(english, DICTIONARY).build().read(["mizalen", "qqq"])
    assert reading.glosses == ["cat", ""]
    assert reading.vectors[0] @ english.read(["cat"]).vectors[0] > 0.9
    assert reading.closeness[1] == 0


def test_pairs_alone_give_the_dictionary():
    words, glosses = map(list, zip(*DICTIONARY, strict=True))
    assert Anchoring(english, []).build(make_pairs(150)).read(words).glosses == glosses


@pytest.mark.parametrize(
    ("word", "parts"),
    [("cities", ("city", "-s")), ("used", ("use", "-ed")), ("went", ("go", "-ed")), ("news", None), ("wants", None)],
)
def test_plural_nouns_and_past_forms_are_known(translator, word, parts):
    assert inflections(translator.model.english).get(word) == parts


def test_a_plural_word_is_glossed_as_the_ending_by_pairs_or_by_an_entry(translator):
    space, nouns = translator.model.english, [(word, noun) for noun, word in NOUNS.items() if noun != "child"]
    pairs = [*((f"{word} ndo", f"{noun}s") for word, noun in nouns), *nouns]
    for lexicon in Anchoring(space, nouns).build(pairs), Anchoring(space, [*nouns, ("ndo", "-s")]).build():
        links, reading = anchors_of(lexicon)["ndo"].links, lexicon.read(["ndo"])
        assert max(links, key=links.get) == "-s"
        assert reading.glosses != ["-s"]  # which a pointer would write
        forms, lemmas = (space.read(words).vectors for words in (["roads", "doctors"], ["road", "doctor"]))
        assert (unit(forms - lemmas) @ reading.vectors[0] > 0.3).all()


@pytest.mark.parametrize("gloss", ["-s; big", "-S, big", "'-s; big", "-s/-ed; big"])
def test_an_ending_in_a_dictionary_is_a_strong_sense_and_never_a_word(gloss):
    lexicon = Anchoring(english, [*DICTIONARY, ("ndo", gloss), ("ndo pa", "-s")]).build()
    links = anchors_of(lexicon)["ndo"].links
    assert links["-s"] >= links["big"]
    assert lexicon.read(["ndo"]).glosses == ["big"]
    assert "s" not in lexicon.evidence.glosses


def test_each_sense_counts_and_notes_do_not():
    entries = [("huis", "house; home"), ("loop", "to walk (v.)"), ("Suid-Afrika", "South Africa")]
    assert senses(entries) == [("huis", "house"), ("huis", "home"), ("loop", "walk"), ("Suid-Afrika", "South Africa")]


def test_an_entry_with_capitals_hyphens_and_several_words_is_used(translator):
    entries = [("Suid-Afrika", "South Africa"), ("nie een", "none"), ("nie", "not"), ("huis", "house")]
    anchors = anchors_of(Anchoring(translator.model.english, entries).build())
    assert set(anchors["suid-afrika"].links) == {"south", "africa"} and "none" in anchors["een"].links


def test_a_frequent_word_takes_a_frequent_sense_from_a_rare_one(translator):
    entries = [("ta", "the"), ("kilu", "the"), ("kilu", "river"), ("mo", "and")]
    lexicons = (
        Anchoring(translator.model.english, entries, text).build() for text in ([], ["ta mo " * 500 + "kilu"] * 60)
    )
    before, after = (anchors_of(lexicon)["kilu"].links for lexicon in lexicons)
    assert after["river"] > 2 * before["river"] and sum(after.values()) == pytest.approx(sum(before.values()), rel=0.01)


def test_affixes_are_learnt_and_compounds_split():
    stems = ["kuvol", "mizal", "tipru", "halpa", "orbek"]
    morphology = Morphology(dict.fromkeys(stems, 10), {})
    assert morphology.learn_affixes(f"na{stem}ish" for stem in stems) == {"na-": 5, "-ish": 5}
    assert morphology.parts("namizalish") == ["na-", "mizal", "-ish"]
    assert morphology.parts("halpaorbek") == ["halpa", "orbek"]


def test_a_saved_lexicon_reads_the_same(tmp_path):
    lexicon, words = Anchoring(english, DICTIONARY).build(make_pairs(20)), ["kuvo", "kuvot", "zz", "."]
    lexicon.save(tmp_path / "lexicon.safetensors")
    np.testing.assert_equal(Lexicon.load(tmp_path / "lexicon.safetensors", english).read(words), lexicon.read(words))


@given(st.integers(0, 1000), st.sampled_from([(4, 0.98), (8, 0.9999)]))
def test_quantised_rows_keep_their_direction(seed, case):
    rows = np.random.default_rng(seed).normal(size=(5, 300))
    assert ((unit(Rows.quantise(rows, case[0])[np.arange(5)]) * unit(rows)).sum(axis=1) > case[1]).all()


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    fasttext = pytest.importorskip("fasttext")
    corpus = tmp_path_factory.mktemp("fasttext") / "text.txt"
    corpus.write_text("\n".join(source for source, _ in make_pairs(200)))
    return fasttext.train_unsupervised(str(corpus), dim=16, minn=3, maxn=5, bucket=997, epoch=1, thread=1, verbose=0)


@given(word=st.text(st.characters(categories=["L", "M"]), min_size=1, max_size=12))
def test_ngrams_hash_as_in_fasttext(vectors, word):
    ids = vectors.get_subwords(word)[1] - len(vectors.words)
    np.testing.assert_equal(count_ngrams([word], 3, 5, 997).toarray()[0], np.bincount(ids[ids >= 0], minlength=997))


def test_the_format_holds_fasttext_rows_times_a_matrix(vectors, tmp_path):
    known = [word for word in vectors.words if word.isalpha() and word.islower()]
    words, order = WordList.build(known, [1] * len(known))
    rows = Rows.quantise(np.stack([vectors[known[index]] for index in order]), 8)
    table = Rows.quantise(vectors.get_input_matrix()[len(vectors.words) :], 8)
    matrix = np.random.default_rng(0).normal(size=(16, 16)).astype(np.float32)
    ngrams = NgramRows(np.array([3, 5, 997]), np.arange(997), table)
    Lexicon(words, rows, ngrams=ngrams, matrix=matrix, use_relatives=False).save(tmp_path / "lexicon.safetensors")
    asked = ["kuvo", "kuvotá", "никогаш"]
    expected = unit(np.stack([vectors[word] for word in asked]) @ matrix)
    np.testing.assert_allclose(Lexicon.load(tmp_path / "lexicon.safetensors").read(asked).vectors, expected, atol=0.02)


def test_a_word_leans_to_its_use_by_a_known_share():
    anchors = {"bestu": Anchor({"dog": 1.0, "cat": 1.0}, 2.0, Origin.DICTIONARY), "kuvo": Anchor({"dog": 1.5}, 1.5)}
    moved = leaning(anchors, {"bestu": Anchor({"cat": 2.0}, 2.0, Origin.PAIRS), "new": Anchor({"red": 9.0}, 9.0)})
    assert moved["bestu"].links == pytest.approx({"dog": 0.8, "cat": 1.2})
    assert (moved["bestu"].sightings, moved["bestu"].origin) == (2.0, Origin.DICTIONARY)
    assert moved.keys() == anchors.keys() and moved["kuvo"] == anchors["kuvo"]


@given(st.floats(0.5, 1000), st.floats(1, 1e6))
def test_no_amount_of_use_outweighs_the_evidence(evidence, sightings):
    moved = leaning({"kuvo": Anchor({"dog": evidence}, evidence)}, {"kuvo": Anchor({"cat": sightings}, sightings)})
    assert moved["kuvo"].links["dog"] > moved["kuvo"].links["cat"] > 0
    assert sum(moved["kuvo"].links.values()) == pytest.approx(evidence)
