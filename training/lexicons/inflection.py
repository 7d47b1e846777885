"""Which English words are plurals and past tenses, and of what."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lexgraft.modeling.endings import PAST, PLURAL
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.words import fold

_ENDINGS = {"s": [""], "es": [""], "ies": ["y"], "ed": ["e", ""], "ied": ["y"], "ing": ["e", ""]}
_RELATED = 0.42  # the least cosine of a form and its lemma: "news" is not "new"
_IRREGULAR = {
    PLURAL: "children:child men:man women:woman feet:foot teeth:tooth",
    PAST: "ate:eat became:become began:begin bought:buy brought:bring built:build came:come fell:fall felt:feel "
    "found:find gave:give got:get grew:grow heard:hear held:hold kept:keep knew:know led:lead left:leave lost:lose "
    "made:make met:meet ran:run said:say saw:see sent:send spoke:speak thought:think told:tell took:take went:go "
    "won:win wrote:write",
}


def possible_lemmas(word: str) -> Iterator[str]:
    """What `word` would be without an ending that it seems to have."""
    for ending, rests in _ENDINGS.items():
        if word.endswith(ending):
            yield from (word.removesuffix(ending) + rest for rest in rests)


@lru_cache(1)
def inflections(english: Lexicon) -> dict[str, tuple[str, str]]:
    """The lemma and ending of each plural noun and past form, all folded."""
    keys = [fold(word) for word in english.words.spellings]
    places, counts = dict(zip(keys, range(len(keys)), strict=True)), english.words.counts
    forms = [
        (key, lemma)
        for key in keys
        if len(key) > 3 and key.isalpha() and not key.endswith(("ss", "ing"))
        for lemma in possible_lemmas(key)
        if lemma in places
    ]
    ours, theirs = (english.vectors_at(np.array([places[pair[side]] for pair in forms], int)) for side in (0, 1))
    found: dict[str, tuple[str, str]] = {}
    for (key, lemma), cosine in zip(forms, (ours * theirs).sum(axis=1), strict=True):
        verbs = (lemma.removesuffix("e") + ending for ending in ("ed", "ing"))
        is_noun = sum(counts[places[verb]] for verb in verbs if verb in places) < 2 * counts[places[key]]
        if cosine > _RELATED and (key.endswith("ed") or is_noun):
            found.setdefault(key, (lemma, PAST if key.endswith("ed") else PLURAL))
    listed = ((*pair.split(":"), ending) for ending, pairs in _IRREGULAR.items() for pair in pairs.split())
    return found | {form: (lemma, ending) for form, lemma, ending in listed}
