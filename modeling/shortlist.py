"""The words that a search chooses from: the commonest, and for each sentence those near to its own words."""

from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from .batching import NOTHING
from .network import NEVER
from .topk import top
from .vocabulary import TRAITS, UNKNOWN

COMMON = 1024  # words that are always there
NEAR = 8  # for each source word
_FREQUENT = 0.15  # how much commonness counts beside nearness
_ROWS = 256


class Shortlist(NamedTuple):
    """A search works with columns: first the F common words, then each of B sentences' C others."""

    common: Tensor  # [F, key width]
    ids: Tensor  # [B, C], as in `Batch`
    keys: Tensor  # [B, C, key width]
    bias: Tensor  # [B, 1, C]: NEVER for padding, and for words that can only be copied
    pointers: Tensor  # [B, 2S]: the column that each pointer writes

    @classmethod
    def build(cls, keys: Tensor, pointers: Tensor, near: Tensor | None) -> Self:
        """`near` [B, any] has ids from `near_words`. Without it, all words are common."""
        common = len(keys) if near is None else min(COMMON, len(keys))
        ids = F.pad(pointers if near is None else torch.cat([pointers, near], 1), (0, 1), value=NOTHING)
        ids = ids.sort(descending=True).values
        ids = ids.masked_fill((ids < common) | (ids == ids.roll(1, 1)), NOTHING).sort(descending=True).values
        ids = ids[:, : int((ids != NOTHING).sum(1).max()) + 1]
        is_listed = (ids != NOTHING) & (ids < len(keys))
        columns = torch.where(pointers < common, pointers, common + torch.searchsorted(-ids, -pointers))
        bias = torch.where(is_listed, 0, NEVER).to(keys.dtype)[:, None]
        return cls(keys[:common], ids, F.embedding(ids * is_listed, keys), bias, columns)

    def logits(self, queries: Tensor) -> list[Tensor]:
        """[B, n, F] and [B, n, C]"""
        return [F.linear(queries, self.common), queries @ self.keys.mT + self.bias]

    def ids_of(self, columns: Tensor) -> Tensor:
        beyond = columns - len(self.common)
        return torch.where(beyond < 0, columns, self.ids.gather(1, beyond.clamp(0, self.ids.shape[1] - 1)))

    def select(self, sentences: Tensor) -> "Shortlist":
        return Shortlist(self.common, *(tensor.index_select(0, sentences) for tensor in self[1:]))


def near_words(table: Tensor, keys: Tensor, copy_only: Tensor) -> Tensor:
    """[rows + 1, NEAR]: the uncommon output words nearest to each row of a `Batch.table`, then none for padding."""
    width, rare = keys.shape[1] - TRAITS, keys[COMMON:]
    if len(rare) < NEAR:
        return torch.arange(len(keys), device=keys.device).expand(len(table) + 1, -1)
    meanings, spellings = table[:, :width], table[:, width : 2 * width]
    queries = F.pad((meanings + spellings / 2).to(keys.device, keys.dtype), (0, TRAITS))
    queries[:, width] = _FREQUENT
    found = COMMON + torch.cat([top(F.linear(chunk, rare), NEAR)[1] for chunk in queries.split(_ROWS)])
    return F.pad(found.masked_fill(torch.isin(found, copy_only), UNKNOWN), (0, 0, 0, 1), value=NOTHING)
