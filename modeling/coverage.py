"""Coverage: a hypothesis pays for each source word that none of its own words is near in the shared space."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from .batching import NOTHING, Batch
from .embedding import AGREEMENT, CLOSENESS, COMMONNESS, FEATURES, IS_WORD, NAME, TRANSLATED
from .vocabulary import TRAITS

_UNRELATED, _SAME = 0.3, 0.7  # cosines
_COMMON = 0.8  # see `WordList.commonness`


@dataclass
class Coverage:
    """The state of n hypotheses for each of B sentences."""

    meanings: Tensor  # [B, width, S]
    pointers: Tensor  # [B, 1, S]: the ids of the words' own spellings
    worth: Tensor  # [B, 1, S]: 1 for a name or a known content word
    covered: Tensor  # [B, n, S], from 0 to 1

    @classmethod
    def start(cls, batch: Batch, pointers: Tensor) -> Self:
        inputs = batch.table[batch.source].float()
        features = inputs[..., -FEATURES:]
        closeness, translated = features[..., CLOSENESS], features[..., TRANSLATED].clamp(max=1)
        # Frequent words are mostly grammar, which English may well do without.
        content = ((_COMMON - features[..., COMMONNESS]) / 0.2).clamp(0, 1)
        worth = (closeness**2 * translated).maximum(features[..., NAME]) * content * features[..., IS_WORD]
        # Undoing the normalisation of a mean gives each of its senses a cosine nearer 1.
        meanings = inputs[..., : batch.keys.shape[1] - TRAITS] / features[..., AGREEMENT, None].clamp(min=0.5).sqrt()
        worth = (worth * (batch.source != NOTHING))[:, None]
        return cls(meanings.mT.to(batch.keys.dtype), pointers[:, None, ::2], worth, torch.zeros_like(worth))

    def missed(self) -> Tensor:
        """[B, n]: about how many content words each hypothesis lacks."""
        return (self.worth * (1 - self.covered)).sum(-1)

    def after(self, parents: Tensor, words: Tensor, keys: Tensor) -> Self:
        """Hypotheses that continue `parents` [B, n] with `words` [B, n]."""
        cosines = (keys[words.clamp(max=len(keys) - 1), :-TRAITS] @ self.meanings).float()
        near = ((cosines - _UNRELATED) / (_SAME - _UNRELATED)).clamp(0, 1) * (words < len(keys))[..., None]
        matches = near.maximum(words[..., None] == self.pointers)
        return replace(self, covered=self.covered.take_along_dim(parents[..., None], 1).maximum(matches))

    def select(self, sentences: Tensor) -> Self:
        return type(self)(*(tensor[sentences] for tensor in vars(self).values()))
