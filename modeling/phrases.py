"""An n-gram model of English. It remembers the set phrases of far more text than a small base can learn from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import save_file

from .storage import map_arrays
from .vocabulary import START, UNKNOWN

ORDER = 4  # words in the longest phrase
ANY = START  # no phrase ends with START, so in that place it stands for every word
_SLOTS, _LOAD = 4, 0.75  # of a bucket, and entries for each slot
_LEVELS, _ZERO, _STEP = 32, 12, 0.5  # a slot is 11 bits of its entry's hash, and 5 for a logarithm from -6 to 9.5
_VALUES = np.pad((np.arange(_LEVELS, dtype=np.float32) - _ZERO) * _STEP, (0, 1))  # the last is for when bits differ
# As arrays, since NumPy takes longer to convert a number than to use it on the few hashes of a step.
_16, _32, _MARK, _IN_EACH_SLOT = (np.array(n, np.uint64) for n in (16, 32, (1 << 16) - _LEVELS, 0x0001_0001_0001_0001))
_ONES = np.ones(ORDER * _SLOTS, np.float32)
# Multiply-shift hashing: a phrase's hash is the sum of these times its words, last first, and one for its length.
# Any odd, random-looking numbers would do (these are wyhash's), but stored tables depend on them.
_FACTORS, _LENGTHS = np.array(
    [
        [0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x8EBC6AF09C88C6E3, 0x589965CC75374CC3],
        [0x1D8E4E27C47D124F, 0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9, 0x4B33A62ED433D4A3],
    ],
    np.uint64,
)
_CONTEXTS = _FACTORS[1:, None] * np.tri(ORDER, dtype=np.uint64).T[1:]


def hash_contexts(before: np.ndarray) -> np.ndarray:
    """[..., ORDER]: of none, one and more of the words `before`, whose last comes first. START adds nothing."""
    return before.astype(np.uint64) @ _CONTEXTS[: before.shape[-1]] + _LENGTHS


def hash_phrases(contexts: np.ndarray, words: np.ndarray | int) -> np.ndarray:
    return contexts + np.multiply(words, _FACTORS[0], dtype=np.uint64, casting="unsafe")


@dataclass(frozen=True, eq=False)
class Phrases:
    """
    A word's log probability in its context, less that with none, is a sum of entries: one for each phrase that it ends,
    and one for each of their contexts. So an entry that is missing needs no special case. No words are stored.
    """

    slots: np.ndarray  # [buckets, _SLOTS]
    words: int  # how many of the vocabulary's first ids it tells apart. The rest are UNKNOWN

    @classmethod
    def build(cls, hashes: np.ndarray, values: np.ndarray, counts: np.ndarray, words: int) -> Self:
        """A full bucket keeps its commonest entries."""
        levels = np.rint(values / _STEP + _ZERO).clip(0, _LEVELS - 1).astype(np.uint16)
        hashes, levels, counts = (each[levels != _ZERO] for each in (hashes, levels, counts))
        phrases = cls(np.full((int(len(hashes) / _LOAD / _SLOTS) + 1, _SLOTS), _ZERO, np.uint16), words)
        buckets, marks = phrases._places(hashes)
        order = np.lexsort((-counts, buckets))
        ranks = np.arange(len(order)) - np.searchsorted(buckets[order], buckets[order])
        kept = order[ranks < _SLOTS]
        phrases.slots[buckets[kept], ranks[ranks < _SLOTS]] = marks[kept] + levels[kept]
        return phrases

    def within(self, words: int) -> Self:
        """For a vocabulary of that size, beyond which ids are those of copied words."""
        return type(self)(self.slots, min(self.words, words))

    def fit(self, written: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The log of how much likelier `words` [..., k] are after the ids `written` [..., t] than anywhere."""
        before, count = written[..., :-ORDER:-1], words.shape[-1]
        ids = np.concatenate([words, words[..., :1], before], -1)
        ids[..., count] = ANY
        ids[ids >= self.words] = UNKNOWN
        contexts = hash_contexts(ids[..., count + 1 :])
        buckets, marks = self._places(hash_phrases(contexts[..., None, :], ids[..., : count + 1, None]))
        levels = self.slots.view(np.uint64).take(buckets) ^ marks * _IN_EACH_SLOT  # a bucket's slots all at once
        sums = _VALUES.take(levels.view(np.uint16), mode="clip") @ _ONES
        return sums[..., :-1] + sums[..., -1:]

    def _places(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The buckets, and the bits that tell their entries apart."""
        buckets = (hashes >> _32) * len(self.slots) >> _32
        return buckets.view(np.int64), hashes >> _16 & _MARK

    def save(self, path: Path) -> None:
        save_file({"slots": self.slots, "words": np.array(self.words)}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, _ = map_arrays(path)
        slots, words = arrays.get("slots", np.zeros(0)), arrays.get("words", np.zeros(0))
        if slots.dtype != np.uint16 or slots.shape[1:] != (_SLOTS,) or not len(slots) or words.size != 1:
            raise ValueError(f"{path} is not a table of phrases.")
        return cls(slots, int(words.item()))
