"""A pack writes some English words too often, and others too seldom. Its translations of its own text show which."""

import numpy as np

from .storage import WordList
from .vocabulary import Vocabulary

_STRENGTH = 0.7
_CHANCE = 10  # sightings, below which a difference says little
_MOST = 1.0  # as a logarithm. Beyond it a word is rather the text's topic than the pack's mistake


def corrections(habits: WordList, vocabulary: Vocabulary) -> np.ndarray:
    """For each id, a factor on its probability. `habits` are the words of those translations."""
    written, expected = vocabulary.counts_in(habits), vocabulary.frequencies * habits.total
    excess = np.log((written + _CHANCE) / (expected + _CHANCE)).clip(-_MOST, _MOST)
    return np.exp(-_STRENGTH * excess * vocabulary.is_alphabetic).astype(np.float32)
