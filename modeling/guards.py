"""What keeps a search faithful to its source: no loops, and numbers and names neither lost nor invented."""

import math
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

_SLACK = 3  # how many words longer a repeated phrase may be than the source's longest, less one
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
    def start(cls, source: Tensor, pointers: Tensor, literal: Tensor, rare: Tensor) -> Self:
        """`source` [B, S] holds ids, negative for padding. Literal and rare words are limited to their count."""
        echo = source[:, :0]
        longest = torch.zeros_like(source[:, 0])
        stutters = longest.bool()
        for position in range(1, source.shape[1]):
            word = source[:, position]
            echo = _advance(F.pad(echo, (1, 0)), source[:, :position], word)[:, 1:] * (word >= 0)[:, None]
            longest = longest.maximum(echo.amax(-1))
            stutters |= (echo >= _distances(echo)).any(-1)
        counts = (pointers[:, :, None] == pointers[:, None]).view(*pointers.shape, -1, 2).any(-1).sum(-1)
        left = torch.where(literal | rare, counts, torch.iinfo(counts.dtype).max)
        longest, stutters = (tensor[:, None, None] for tensor in (longest + _SLACK, stutters))
        return cls(longest, stutters, literal[:, None], left[:, None], source[:, None, :0])

    def pointer_factors(self) -> Tensor:
        return torch.where(self.literal, _OWED, 1.0) * (self.left > 0)

    def loops(self) -> Tensor:
        """[B, n, t]: the positions whose word must not come next."""
        length = self.echo + 1
        return (length >= self.longest) | ((length >= _distances(self.echo)) & ~self.stutters)

    def after(self, parents: Tensor, earlier: Tensor, words: Tensor, pointers: Tensor) -> Self:
        """Hypotheses that continue `parents` [B, n], whose words were `earlier` [B, n, t], with `words` [B, n]."""
        left, echo = (state.take_along_dim(parents[..., None], 1) for state in (self.left, self.echo))
        left = left - (words[..., None] == pointers[:, None]).long()
        return replace(self, left=left, echo=_advance(echo, earlier, words))

    def select(self, sentences: Tensor) -> Self:
        return type(self)(*(tensor[sentences] for tensor in vars(self).values()))


def _advance(echo: Tensor, earlier: Tensor, word: Tensor) -> Tensor:
    return F.pad((echo + 1) * (earlier == word[..., None]), (1, 0))


def _distances(echo: Tensor) -> Tensor:
    return torch.arange(echo.shape[-1], 0, -1, device=echo.device)
