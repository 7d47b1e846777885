"""What word counts teach: the senses of all words together should use English words as often as English does."""

from dataclasses import replace

import numpy as np

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.morphology import is_affix
from lexgraft.modeling.words import fold

_ROUNDS = 8
_STRENGTH = 0.4  # at 1 the frequencies would match. But dictionaries have gaps, and texts have topics
_RARE = 2e-6  # frequencies below this say nothing
_FEWEST_WORDS = 50_000  # of text


def balanced(lexicon: Lexicon) -> Lexicon:
    """Senses reweighted by damped Sinkhorn scaling: once "die" has accounted for "the", other words give it up."""
    evidence, english = lexicon.evidence, lexicon.english
    assert evidence is not None and english is not None
    if lexicon.words.total < _FEWEST_WORDS:
        return lexicon
    places = english.words.find([fold(gloss) for gloss in evidence.glosses])
    wanted = english.words.counts[places] * (places >= 0) / english.words.total
    counts = lexicon.words.counts + 0.2
    senses, pull = evidence.matrix, np.ones(len(wanted))
    translated = senses @ pull  # each word keeps this
    endings = [is_affix(gloss) for gloss in evidence.glosses]  # which English does not count as words
    for _ in range(_ROUNDS):
        offered = senses.T @ (counts / counts.sum() * translated / (senses @ pull).clip(min=1e-9))
        pull = ((wanted + _RARE) / (offered + _RARE / pull)) ** _STRENGTH
        pull[endings] = 1
    rows = np.repeat(np.arange(len(counts)), evidence.sizes)
    weights = evidence.weights * pull[evidence.indices] * (translated / (senses @ pull).clip(min=1e-9))[rows]
    order = np.lexsort((-weights, rows))  # likeliest first
    evidence = replace(evidence, indices=evidence.indices[order], weights=weights[order].astype(np.float16))
    return replace(lexicon, evidence=evidence)
