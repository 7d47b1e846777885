"""The words that a shortlist leaves out still take their share of the probability, most where the model is unsure."""

import math
from typing import NamedTuple, Self

import torch
from torch import Tensor

from .linear import linear_frozen

_SAMPLED = 6000  # words


class Rest(NamedTuple):
    """So many keys are about normally distributed, and the sum of their exp(logit) then has a closed form."""

    log_count: float
    moments: Tensor  # [1 + key width, key width]: their mean, and a square root of half their covariance

    @classmethod
    def of(cls, keys: Tensor) -> Self:
        sample = keys[:: len(keys) // _SAMPLED + 1].float()
        variances, axes = torch.linalg.eigh(sample.T.cov(correction=0) / 2)
        return cls(math.log(len(keys)), torch.vstack([sample.mean(0), (axes * variances.clamp(min=0).sqrt()).T]))

    def logit(self, queries: Tensor) -> Tensor:
        """[..., 1]: of all the words together."""
        moments = linear_frozen(queries, self.moments)
        mean, deviations = moments[..., :1], moments[..., 1:]
        spread = (deviations * deviations).sum(-1, keepdim=True)
        # A wider spread would count on logits that no word has.
        return mean + spread.clamp(max=self.log_count) + self.log_count
