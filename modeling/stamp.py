"""Tells whether weights have changed, cheaply enough to ask for every sentence."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

_STEP = 307  # a prime, and less than a row of a usual matrix


class Stamp:
    """PyTorch counts changes, but not those of fused optimisers or through `.data`. A sample of values shows these."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        # As whole numbers, since NumPy has no bfloat16. It reads the views several times as fast as PyTorch.
        raw = (np.from_dlpack(weight.detach().view(-1).view(torch.uint8)) for weight in weights)
        self._views = [each.view(f"u{weight.itemsize}")[::_STEP] for each, weight in zip(raw, weights, strict=True)]
        self._counts, self._sample = _counts(weights), np.concatenate(self._views)

    def holds(self, weights: Sequence[Tensor]) -> bool:
        return _counts(weights) == self._counts and np.array_equal(np.concatenate(self._views), self._sample)


def _counts(weights: Sequence[Tensor]) -> list[tuple[int, int]]:
    return [(weight.data_ptr(), weight.is_inference() or weight._version) for weight in weights]
