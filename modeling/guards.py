"""What keeps a search faithful to its source: no loops, no invented numbers, and a pull to write those it has."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .vocabulary import START
from .words import Word, fold

OWED = math.exp(1.0)  # the factor in favour of a number or symbol that is still to be written
_PHRASE = 3  # words. If the source repeats no phrase, nor may the translation; else its own may be this much longer


class Guards(NamedTuple):
    """The state of n hypotheses for each of B sentences, after t words."""

    loops: np.ndarray  # [B, 1, T]: the `echo` at which one more word would make a loop, from T words back to 1
    limited: np.ndarray  # [B, 1, L]: the columns of words that may come only as often as the source has them
    left: np.ndarray  # [B, n, L]: how many more times
    echo: np.ndarray  # [B, n, t]: how many words before each position equal the last ones written

    @classmethod
    def start(cls, sources: Sequence[Sequence[Word]], pointers: np.ndarray, is_limited: np.ndarray, most: int) -> Self:
        """`pointers` [B, 2S] are columns, and `is_limited` marks some of them. At `most` so many words are written."""
        order = np.argsort(~is_limited)[:, : max(is_limited.sum(1).max(), 1)]
        limited = np.take_along_axis(np.where(is_limited, pointers, START), order, 1)
        spelling, gloss = np.split(limited[..., None] == pointers[:, None], 2, axis=-1)
        longest, stutters = np.array([_repeats(words) for words in sources]).T[..., None, None]
        longest = _PHRASE + longest * (longest >= _PHRASE)  # no phrase of this length may come twice
        loops = np.where(stutters, longest, np.minimum(longest, np.arange(most, 0, -1))) - 1
        left = (spelling | gloss).sum(-1)[:, None]
        return cls(loops, limited[:, None], left, left[..., :0])

    def blocked(self, written: np.ndarray) -> np.ndarray:
        """The columns that must not follow those `written` [B, n, t], padded with START, which is 0."""
        loops = self.echo >= self.loops[..., self.loops.shape[-1] - self.echo.shape[-1] :]
        return np.concatenate([written * loops, self.limited * (self.left <= 0)], -1)

    def after(self, parents: tuple[np.ndarray, ...], earlier: np.ndarray, words: np.ndarray) -> Self:
        """Hypotheses that continue `parents`, whose words were `earlier` [B, n, t], with `words` [B, n, 1]."""
        echo = np.zeros((*words.shape[:2], earlier.shape[-1] + 1), int)
        echo[..., 1:] = (self.echo[parents] + 1) * (earlier == words)
        return type(self)(*self[:2], self.left[parents] - (words == self.limited), echo)


def _repeats(words: Sequence[Word]) -> tuple[int, int]:
    """The length of the longest phrase that comes twice, and 1 if any comes twice running."""
    places: dict[str, list[int]] = defaultdict(list)
    echo: dict[int, int] = {}  # by distance
    longest = stutters = 0
    for place, word in enumerate(words):
        earlier = places[fold(word.text)]
        echo = {place - before: echo.get(place - before, 0) + 1 for before in earlier} if earlier else {}
        earlier.append(place)
        for distance, length in echo.items():
            longest, stutters = max(longest, length), stutters | (length >= distance)
    return longest, stutters
