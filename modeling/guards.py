"""What keeps a search faithful to its source: no loops, no invented numbers, and a pull to write those it has."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from .batching import NOTHING, Batch
from .words import Word, fold

_PHRASE = 3  # words. If the source repeats no phrase, nor may the translation; else its own may be this much longer
_OWED = math.exp(1.0)  # the factor in favour of a number or symbol that is still to be written


@dataclass
class Guards:
    """The state of n hypotheses for each of B sentences, after t words."""

    longest: Tensor  # [B, 1, 1]: no phrase of this length may come twice
    stutters: Tensor  # [B, 1, 1]: whether the source says something twice running
    literal: Tensor  # [B, 1, 2S]: whether a pointer writes a number or symbol
    left: Tensor  # [B, n, 2S]: how many more times each pointer's word may be written
    echo: Tensor  # [B, n, t]: how many words before each position equal the last ones written

    @classmethod
    def start(cls, sources: Sequence[Sequence[Word]], batch: Batch, pointers: Tensor, literal_rows: Tensor) -> Self:
        """`literal_rows` marks rows of the batch's table. Literal and rare words are limited to their count."""
        same = (pointers[:, :, None, None] == batch.pointers[:, None]).any(-1)  # [B, 2S, S]
        literal = (same & literal_rows[batch.source][:, None] & (batch.source != NOTHING)[:, None]).any(-1)
        left = torch.where(literal | (pointers >= len(batch.keys)), same.sum(-1), torch.iinfo(torch.long).max)
        repeats = torch.tensor([_repeats(words) for words in sources], device=pointers.device)
        longest, stutters = repeats.T[..., None, None]
        longest = _PHRASE + longest * (longest >= _PHRASE)
        return cls(longest, stutters.bool(), literal[:, None], left[:, None], pointers[:, None, :0])

    def pointer_factors(self) -> Tensor:
        return torch.where(self.literal, _OWED, 1.0) * (self.left > 0)

    def loops(self) -> Tensor:
        """[B, n, t]: the positions whose word must not come next."""
        length, distances = self.echo + 1, torch.arange(self.echo.shape[-1], 0, -1, device=self.echo.device)
        return (length >= self.longest) | ((length >= distances) & ~self.stutters)

    def after(self, parents: Tensor, earlier: Tensor, words: Tensor, pointers: Tensor) -> Self:
        """Hypotheses that continue `parents` [B, n], whose words were `earlier` [B, n, t], with `words` [B, n]."""
        left, echo = (state.take_along_dim(parents[..., None], 1) for state in (self.left, self.echo))
        left = left - (words[..., None] == pointers[:, None]).long()
        return replace(self, left=left, echo=F.pad((echo + 1) * (earlier == words[..., None]), (1, 0)))

    def select(self, sentences: Tensor) -> Self:
        return type(self)(*(tensor[sentences] for tensor in vars(self).values()))


def _repeats(words: Sequence[Word]) -> tuple[int, int]:
    """The length of the longest phrase that comes twice, and 1 if any comes twice running."""
    places: dict[str, list[int]] = defaultdict(list)
    echo: dict[int, int] = {}  # by distance
    longest = stutters = 0
    for place, word in enumerate(words):
        earlier = places[fold(word.text)]
        echo = {place - before: echo.get(place - before, 0) + 1 for before in earlier}
        earlier.append(place)
        longest = max([longest, *echo.values()])
        stutters |= any(length >= distance for distance, length in echo.items())
    return longest, stutters
