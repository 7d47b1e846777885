"""Credit for each source word that is translated. Without it, a search puts off hard words, and often drops them."""

from typing import NamedTuple, Self

import numpy as np

from .batching import NOTHING
from .embedding import FEATURES, IS_TITLE, IS_WORD
from .vocabulary import Vocabulary

_CREDIT = 1.2  # for a rare word, in log probability
_UNLIKE, _LIKE = 0.2, 0.6  # cosines between which a word comes to count as a translation
_COMMON, _RARE = 5, 9  # minus log frequencies. A word like "the" often has no counterpart, so it earns nothing


def worth_of(renderings: np.ndarray, cosines: np.ndarray, inputs: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """
    The credit for each of some source words' `renderings` [words, 2 + near]: the ids of its spelling, which counts for
    a name, of its gloss, and of the near words that `cosines` are of.
    """
    features, near = inputs[:, -FEATURES:], (cosines - _UNLIKE) / (_LIKE - _UNLIKE)
    shares = np.column_stack([features[:, IS_TITLE], np.ones(len(near)), near.clip(0, 1)]) * (renderings != NOTHING)
    best = renderings[np.arange(len(near)), 1 + shares[:, 1:].argmax(1)]
    frequencies = vocabulary.frequencies.take(best, mode="clip")  # one that can only be copied counts as the rarest
    rarity = (-np.log(frequencies + 1e-9) - _COMMON) / (_RARE - _COMMON)
    return (_CREDIT * shares * (rarity.clip(0, 1) * features[:, IS_WORD])[:, None]).astype(np.float32)


class Coverage(NamedTuple):
    """The state of n hypotheses for each of B sentences, which are S words long."""

    rows: np.ndarray  # [B, columns]: each column's row of `worth`. Row 0 is for those that translate nothing
    worth: np.ndarray  # [B, rows, S]: a word's credit as the translation of each source word
    earned: np.ndarray  # [B, n, S]: the most that each source word has brought

    @classmethod
    def start(cls, columns: np.ndarray, worth: np.ndarray, width: int) -> Self:
        """`columns` [B, S, k], of `width` in all, may stand for the source words, for so much `worth`."""
        sentences, places, _ = found = (worth * columns).nonzero()  # padding has column 0
        rows = np.zeros((len(columns), width), np.int32)
        rows[sentences, columns[found]] = 1 + np.arange(len(sentences)) - np.searchsorted(sentences, sentences)
        table = np.zeros((len(columns), rows.max() + 1, columns.shape[1]), np.float32)
        np.maximum.at(table, (sentences, rows[sentences, columns[found]], places), worth[found])
        return cls(rows, table, np.zeros_like(table[:, :1]))

    def worth_of(self, sentences: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """[B, n, k, S]: of the next words `columns` [B, n, k]. `sentences` [B, 1, 1] are 0 to B."""
        return self.worth[sentences, self.rows[sentences, columns]]

    def gains(self, worth: np.ndarray) -> np.ndarray:
        """What each of the next words of that `worth` would add. It is credited for one source word at most."""
        return (worth - self.earned[:, :, None]).max(-1, initial=0)

    def after(self, parents: tuple[np.ndarray, ...], worth: np.ndarray) -> Self:
        """Hypotheses that continue `parents` with words of that `worth` [B, n, S]."""
        return type(self)(self.rows, self.worth, np.maximum(self.earned[parents], worth))
