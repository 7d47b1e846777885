"""The words that a search chooses from: the commonest, and for each sentence those that its own words suggest."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from .batching import NOTHING
from .embedding import FEATURES, IS_WORD, SUPPORT
from .memo import Memo
from .vocabulary import START, TRAITS, UNKNOWN, Vocabulary
from .words import Word, fold

COMMON = 1024  # words that are always there
NEAR = 12  # for each source word
GUESSABLE = 12_288  # words. A rarer one is seldom guessed right
_SURE = 0.17  # the feature of a word's support, just under that of one sighting with a translation
_FREQUENT = 0.25  # how much commonness counts beside nearness
_SKETCHED, _SAMPLED = 160, 6000  # dimensions, and the words that they are fitted to
_ALIGNED = 16  # a product is twice as fast if its columns are a multiple of this
_ROWS = 64  # at a time: few enough for their scores to stay in cache


class Shortlist(NamedTuple):
    """A search works with columns: first the common words, then each of B sentences' C others."""

    common: int
    ids: np.ndarray  # [B, C], as in `Batch`

    @classmethod
    def build(cls, common: int, wanted: np.ndarray) -> Self:
        """`wanted` [B, any] are ids."""
        ids = np.sort(np.concatenate([wanted, np.full((len(wanted), _ALIGNED), NOTHING)], 1))
        ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = NOTHING
        ids = np.sort(np.where(ids < common, NOTHING, ids))[:, ::-1]
        return cls(common, ids[:, : max(math.ceil((ids != NOTHING).sum(1).max() / _ALIGNED), 1) * _ALIGNED])

    def columns_of(self, ids: np.ndarray) -> np.ndarray:
        """Of listed `ids` [B, ...]. NOTHING has START's."""
        beyond = np.stack([np.searchsorted(-row, -wanted) for row, wanted in zip(self.ids, ids, strict=True)])
        return np.where(ids < self.common, ids.clip(min=START), self.common + beyond)

    def all_ids(self, pointers: int) -> np.ndarray:
        """[B, columns]: those of the rest and the pointers too, which are never chosen."""
        ids = np.full((len(self.ids), self.common + self.ids.shape[1] + 1 + pointers), UNKNOWN)
        ids[:, : self.common] = np.arange(self.common)
        ids[:, self.common :][:, : self.ids.shape[1]] = np.where(self.ids == NOTHING, UNKNOWN, self.ids)
        return ids


class Sketch(NamedTuple):
    """The output words in fewer dimensions, which are enough to tell near from far."""

    basis: Tensor  # [fewer, key width]
    keys: Tensor  # [V, fewer]

    @classmethod
    def of(cls, keys: Tensor) -> Self:
        """The principal components of the vectors, and then their commonness."""
        vectors = keys[:: len(keys) // _SAMPLED + 1, :-TRAITS].float()
        variances, axes = (each[..., 1 - _SKETCHED :] for each in torch.linalg.eigh(vectors.T @ vectors))
        kept = variances.sum() / vectors.square().sum()  # cosines shrink by this, so commonness must too
        basis = torch.block_diag(axes.T, kept.sqrt() * torch.eye(1, TRAITS, device=keys.device))
        return cls(basis, torch.cat([(rows.float() @ basis.T).to(keys.dtype) for rows in keys.split(1024)]))


class Near(NamedTuple):
    ids: Any  # [words, NEAR]
    cosines: Any  # the same, with the source word's meaning


class NearWords:
    """Finds the output words nearest to source words, once for each. If the model `copies`, none is a literal."""

    def __init__(self, vocabulary: Vocabulary, nearest: Callable[..., Near], copies: bool, found: Memo[Near]) -> None:
        self._vocabulary, self._nearest, self._copies, self._found = vocabulary, nearest, copies, found

    def of(self, words: Sequence[Word], table: np.ndarray) -> Near:
        """`table` has the words' inputs."""
        keys = [fold(word.text) for word in words]
        rows = {key: row for row, key in enumerate(keys)}

        def find(missing: list[str]) -> Iterator[Near]:
            for some in batched(map(rows.__getitem__, missing), _ROWS, strict=False):
                yield from map(Near, *self._find(table[list(some)]), strict=True)

        return Near(*map(np.array, zip(*self._found.of(keys, find), strict=True)))

    def _find(self, inputs: np.ndarray) -> Near:
        width = self._vocabulary.lexicon.width
        queries, meanings = np.zeros((2, len(inputs), width + TRAITS), np.float32)
        meanings[:, :width] = inputs[:, :width]
        queries[:, :width], queries[:, width] = inputs[:, :width] + inputs[:, width : 2 * width], _FREQUENT
        ids, cosines = self._nearest(queries, meanings)
        return Near(np.where(self._vocabulary.is_literal[ids] & self._copies, NOTHING, ids), cosines)


def guessed(guess: Callable[..., np.ndarray], inputs: np.ndarray, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """
    [B, S, NEAR]: the ids that the encoder's `states` suggest for each doubtful word, whose own vector is a poor guide.
    Other places have NOTHING. `rows` [B, S] are those of the words among the `inputs`.
    """
    features, ids = inputs[:, -FEATURES:], np.full((*rows.shape, NEAR), NOTHING)
    is_doubtful = (features[:, IS_WORD] > 0) & (features[:, SUPPORT] < _SURE)
    places = np.argwhere(is_doubtful[rows] & (rows != NOTHING))
    for start in range(0, len(places), _ROWS):
        some = places[start : start + _ROWS].T
        found = guess(states[*some])
        ids[*some, : found.shape[1]] = found
    return ids
