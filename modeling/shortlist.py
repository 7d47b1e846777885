"""The words that a search chooses from: the commonest, and for each sentence those near to its own words."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from .batching import NOTHING
from .vocabulary import START, TRAITS, UNKNOWN, Vocabulary

COMMON = 1024  # words that are always there
NEAR = 8  # for each source word
_FREQUENT = 0.15  # how much commonness counts beside nearness
_ROWS = 64  # at a time: few enough for their scores to stay in cache


class Shortlist(NamedTuple):
    """A search works with columns: first the common words, then each of B sentences' C others."""

    common: int
    ids: np.ndarray  # [B, C], as in `Batch`
    pointers: np.ndarray  # [B, 2S]: the column that each pointer writes, or START

    @classmethod
    def build(cls, common: int, pointers: np.ndarray, near: np.ndarray) -> Self:
        """`pointers` [B, 2S] and `near` [B, any] are ids."""
        ids = np.sort(np.concatenate([pointers, near, np.full((len(near), 1), NOTHING)], 1))
        ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = NOTHING
        ids = np.sort(np.where(ids < common, NOTHING, ids))[:, ::-1]
        ids = ids[:, : max((ids != NOTHING).sum(1).max(), 1)]
        beyond = np.stack([np.searchsorted(-row, -wanted) for row, wanted in zip(ids, pointers, strict=True)])
        return cls(common, ids, np.where(pointers < common, pointers.clip(min=START), common + beyond))

    def all_ids(self) -> np.ndarray:
        """[B, columns]: those of the pointers too, which are never chosen."""
        ids = np.full((len(self.ids), self.common + self.ids.shape[1] + self.pointers.shape[1]), UNKNOWN)
        ids[:, : self.common] = np.arange(self.common)
        ids[:, self.common :][:, : self.ids.shape[1]] = np.where(self.ids == NOTHING, UNKNOWN, self.ids)
        return ids


def near_words(
    table: np.ndarray, vocabulary: Vocabulary, nearest: Callable[[np.ndarray], np.ndarray], copies: bool
) -> np.ndarray:
    """[rows, NEAR]: the output words nearest to rows of a `Batch.table`. If it `copies`, no literals."""
    width = vocabulary.lexicon.width
    queries = np.zeros((len(table), width + TRAITS), np.float32)
    queries[:, :width] = table[:, :width] + table[:, width : 2 * width] / 2  # meaning and spelling
    queries[:, width] = _FREQUENT
    found = np.concatenate([nearest(queries[start : start + _ROWS]) for start in range(0, len(table), _ROWS)])
    return np.where(vocabulary.is_literal[found] & copies, NOTHING, found)
