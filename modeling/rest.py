"""The words that a shortlist leaves out still take their share of the probability, most where the model is unsure."""

import math
from typing import NamedTuple, Self

from torch import Tensor

from .linear import linear_frozen

_SAMPLED = 6000  # words


class Rest(NamedTuple):
    """So many keys are about normally distributed, and the sum of their exp(logit) then has a closed form."""

    log_count: float
    mean: Tensor  # [key width]
    half_covariance: Tensor  # [key width, key width]

    @classmethod
    def of(cls, keys: Tensor) -> Self:
        sample = keys[:: len(keys) // _SAMPLED + 1].float()
        return cls(math.log(len(keys)), sample.mean(0), sample.T.cov(correction=0) / 2)

    def logit(self, queries: Tensor) -> Tensor:
        """[..., 1]: of all the words together."""
        mean = (queries * self.mean).sum(-1, keepdim=True)
        spread = (linear_frozen(queries, self.half_covariance) * queries).sum(-1, keepdim=True)
        # A wider spread would count on logits that no word has.
        return mean + spread.clamp(max=self.log_count) + self.log_count
