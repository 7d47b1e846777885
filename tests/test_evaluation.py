import pytest

from lexgraft.evaluation.faithfulness import confidence_correlation, numbers_kept, repeating
from lexgraft.evaluation.lookup import word_by_word
from lexgraft.evaluation.scores import score


def test_bleu_has_its_known_value():
    # Precisions of 4/5, 3/4, 2/3 and 1/2, at equal length.
    assert score(["a b c d x"], ["a b c d e"]).bleu == pytest.approx(100 * 0.2**0.25)


def test_a_number_is_kept_once_for_each_time_that_it_is_written():
    assert numbers_kept(["7 en 7", "4 817"], ["7 and 77", "4,817"]) == 0.75


def test_a_repeat_counts_only_if_the_source_has_none():
    assert repeating(["a b c", "a b c a b c", "a", "a"], ["x y z, x y z", "x y z x y z", "x y x y", "x"]) == 0.25


def test_confidence_that_ranks_rightly_correlates_fully():
    assert confidence_correlation([0.9, 0.1, 0.5], ["the red dog", "no", "the red"], ["the red dog"] * 3) == 1


def test_lookup_keeps_order_case_and_unknown_words(model):
    reader, vocabulary, _ = model.direction("xx", "en")
    assert word_by_word(["Kuvo gorm Qwy zirat."], reader, vocabulary) == ["Dog big Qwy sees."]
