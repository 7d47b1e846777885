import math
import re
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from test_generation import generate, tokenizer

from lexgraft import Translator
from lexgraft.modeling import LexgraftForTranslation
from lexgraft.modeling.coverage import Coverage
from lexgraft.modeling.habits import corrections
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.phrases import Phrases
from lexgraft.modeling.vocabulary import END, START, UNKNOWN
from lexgraft.training import phrases as counting
from lexgraft.training.lexicons.anchored import Anchoring
from lexgraft.training.lexicons.earlier import Earlier
from lexgraft.training.lexicons.usage import habits_of
from lexgraft.training.phrases import count_phrases
from toy import DICTIONARY, NOUNS, PAIRS, make_model, make_pack


def kneser_ney(sentences, fewest):
    """The textbook recursion, which hands the mass of pruned phrases down."""
    padded = [(START,) * 3 + (*ids, END) for ids in sentences]
    seen = {n: Counter(ids[end - n : end] for ids in padded for end in range(4, len(ids) + 1)) for n in range(1, 5)}
    counts = {n: Counter(phrase[1:] for phrase in seen[n + 1]) for n in range(1, 4)} | {4: seen[4]}
    for n in (2, 3):
        counts[n] |= Counter({phrase: count for phrase, count in seen[n].items() if phrase[0] == START})

    def probability(phrase):
        n = len(phrase)
        rivals = {other: count for other, count in counts[n].items() if other[:-1] == phrase[:-1]}
        if n == 1:
            return rivals[phrase] / sum(rivals.values())
        kept = {other: count - 0.8 for other, count in rivals.items() if seen[n][other] >= fewest[n - 1]}
        total = sum(rivals.values()) or 1
        return kept.get(phrase, 0) / total + (1 - sum(kept.values()) / total) * probability(phrase[1:])

    return lambda phrase: math.log(probability(phrase) * seen[1].total() / seen[1][phrase[-1:]])


@pytest.mark.parametrize("seed", range(3))
def test_the_table_agrees_with_kneser_ney(model, monkeypatch, seed):
    monkeypatch.setattr("lexgraft.modeling.phrases._LOAD", 0.05)  # so that no bucket overflows
    random, vocabulary = Random(seed), model.english_words
    words, weights = [*NOUNS, "zebra"], [9, 5, 3, 2, 1, 1, 2]
    texts = {" ".join(sorted(random.choices(words, weights, k=random.randint(1, 9)), key=len)) for _ in range(400)}
    sentences = [[vocabulary.ids.get(word, UNKNOWN) for word in text.split()] for text in sorted(texts)]
    expected, phrases = kneser_ney(sentences, counting._FEWEST), count_phrases([*texts, *texts], vocabulary)

    options, errors = np.array([END, *{each for ids in sentences for each in ids}]), []
    for ids in sentences[::5]:
        written = [START, *ids[: random.randint(0, len(ids))]]
        fits = phrases.fit(np.array(written), options)
        errors += [fit - expected((START, START, *written, word)[-4:]) for word, fit in zip(options, fits, strict=True)]
    assert np.abs(errors).max() < 7 * 0.25  # seven entries, each rounded to a half
    assert np.abs(errors).mean() < 0.4  # their sum has a deviation of 0.38


def test_words_beyond_the_table_are_unknown_ones(model):
    phrases = count_phrases([f"the zebra{n} sees {n % 3} dog" for n in range(30)], model.english_words)
    written = np.array([START, model.english_words.ids["the"]])
    unknown, copied, other = phrases.fit(written, np.array([UNKNOWN, 90_000, model.english_words.ids["dog"]]))
    assert unknown == copied > 0 > other
    dog = model.english_words.ids["dog"]
    assert phrases.within(dog).fit(written, np.array([dog])) == unknown


def test_phrases_steer_a_beam_search_and_not_a_greedy_one(model):
    sources = [source for source, _ in PAIRS[:6]]
    before = [generate(model, sources, num_beams=beams)[0] for beams in (1, 4)]
    model.phrases = count_phrases((english for _, english in PAIRS), model.english_words)
    assert generate(model, sources, num_beams=1)[0] == before[0]
    assert generate(model, sources, num_beams=4)[0] != before[1]


def test_credit_is_no_part_of_confidence():
    model = make_model(predict_shapes=False, block_loops=False)
    model.add_pack(make_pack(model))
    model.phrases = count_phrases((english for _, english in PAIRS), model.english_words)
    model.register_forward_hook(lambda *_: None)  # so that the search is in float32
    source = "Neni lisk tipru, halpa avun orbek ulmen."
    (result,) = Translator(model).results([source], "xx")
    pair = tokenizer([source], text_target=[result.text.replace(".", " .").replace(",", " ,")], return_tensors="pt")
    assert math.log(result.confidence) == pytest.approx(-model(**pair).loss.item(), abs=1e-4)


def test_phrases_are_saved_with_their_base_alone(model, tmp_path):
    model.phrases = count_phrases((english for _, english in PAIRS), model.english_words)
    model.save_pretrained(tmp_path)
    assert np.array_equal(LexgraftForTranslation.from_pretrained(tmp_path).phrases.slots, model.phrases.slots)
    make_model().save_pretrained(tmp_path)
    assert LexgraftForTranslation.from_pretrained(tmp_path).phrases is None


def test_another_kind_of_file_is_refused(model, tmp_path):
    model.english.save(tmp_path / "phrases.safetensors")
    with pytest.raises(ValueError, match="not a table of phrases"):
        Phrases.load(tmp_path / "phrases.safetensors")


def test_each_source_word_is_credited_once_and_a_better_translation_adds_the_rest():
    columns, worth = np.array([[[5, 6], [7, 5], [0, 0]]]), np.array([[[1, 0.25], [0.5, 0.125], [1, 1]]], np.float32)
    coverage, first = Coverage.start(columns, worth, 9), (np.array([[0]]),) * 2
    options = coverage.worth_of(np.array([[[0]]]), np.array([[[5, 6, 7, 8, 0]]]))
    assert coverage.gains(options).tolist() == [[[1, 0.25, 0.5, 0, 0]]]
    coverage = coverage.after(first, options[:, :, 1])
    assert coverage.gains(options).tolist() == [[[0.75, 0, 0.5, 0, 0]]]
    coverage = coverage.after(first, options[:, :, 0])
    assert coverage.gains(options).tolist() == [[[0, 0, 0.375, 0, 0]]]


def test_habits_are_corrected_within_a_limit_and_english_at_large_not_at_all(model):
    vocabulary, words = model.english_words, model.english.words
    assert corrections(words, vocabulary) == pytest.approx(1)
    factors = corrections(habits_of(["The dog, the cat."] * 900, model.english.knows), vocabulary)
    found = [factors[vocabulary.ids[word]] for word in ("dog", "horse", ",", "7")]
    assert found == pytest.approx([math.exp(-0.7), math.exp(0.7), 1, 1])


def test_a_word_that_a_pack_overuses_is_written_less(model):
    sources, pack = [source for source, _ in PAIRS[:20]], make_pack(model)
    before = Counter(split_words(generate(model, sources)[0]))
    favourite = next(word for word, _ in before.most_common() if model.english.knows(word))
    habits = habits_of([favourite] * 2000, model.english.knows)
    model.add_pack(replace(pack, lexicon=replace(pack.lexicon, habits=habits)))
    assert split_words(generate(model, sources)[0]).count(favourite) < before[favourite]


def split_words(texts):
    return re.findall("[a-z]+", " ".join(texts).lower())


def test_habits_keep_no_strange_words_and_outlast_saving_and_an_update(model, tmp_path):
    translated = [("Kuvo mizal.", "Zanele sees 12 dog, dog")] * 2 + [("Halpa", "horse")]
    Anchoring(model.english, DICTIONARY).build(translated=translated).save(tmp_path / "lexicon")
    earlier = Earlier.of(Lexicon.load(tmp_path / "lexicon", model.english))
    habits = Anchoring(model.english, [("bestu", "cat")], earlier=earlier).build().habits
    assert dict(zip(habits.spellings, habits.counts, strict=True)) == {"sees": 2, "dog": 4, ",": 2}
