"""The caches that spare work between calls must never change an answer."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lexgraft import Translator
from lexgraft.modeling import memo
from lexgraft.modeling.stamp import Stamp
from toy import make_pairs


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.lists(st.sampled_from("abcdefg"))))
def test_each_key_is_found_once(calls):
    def find(keys):
        asked.extend(keys)
        return map(str.upper, keys)

    asked, cache = [], memo.Memo()
    assert [cache.of(keys, find) for keys in calls] == [[key.upper() for key in keys] for keys in calls]
    assert sorted(asked) == sorted({key for keys in calls for key in keys})


def test_a_full_cache_starts_again(monkeypatch):
    monkeypatch.setattr(memo, "WORDS", 2)
    cache = memo.Memo()
    assert cache.of("abc", lambda keys: [1] * len(keys)) == [1, 1, 1]
    assert cache.of("a", lambda keys: [2]) == [2]


def test_relatives_do_not_depend_on_earlier_questions(translator):
    english, words = translator.model.english, ["blorvish", "snorksters", "blorvish", "unhelpfulnesses"]
    alone = [english.relatives([word]) for word in words[:2]]
    for part, first, second in zip(english.relatives(words), *alone, strict=True):
        np.testing.assert_array_equal(part[:3], np.concatenate([first, second, first]))


def test_a_translation_does_not_depend_on_earlier_ones(model):
    *others, last = (source for source, _ in make_pairs(8))
    translator = Translator(model)
    translator.translate(others, "xx")
    later = translator.results([last], "xx")
    model.add_pack(model.languages["xx"].pack)  # with a new reader, which has seen no word
    assert translator.results([last], "xx") == later


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("change", ["row", "counted", "replaced"])
def test_a_stamp_holds_until_a_weight_changes(dtype, change):
    weights = [torch.nn.Parameter(torch.ones(size, dtype=dtype)) for size in [(9, 320), (5,)]]
    weights[1].data[0] = torch.nan
    stamp = Stamp(weights)
    assert stamp.holds(weights)
    match change:
        case "row":
            weights[0].data[4] *= -1
        case "counted":
            weights[0].detach()[4, 1] = 2
        case "replaced":
            weights[1].data = weights[1].data.clone()
    assert not stamp.holds(weights)
