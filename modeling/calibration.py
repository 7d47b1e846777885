"""The range of each matrix's inputs, found once on a fixed text. So no sentence's rounding depends on its batch."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from .linear import adapted, linear_frozen, linear_picked
from .words import split

# Any base reads English. These have names, numbers, marks, and words that no lexicon knows.
PROBE = [
    split(text)
    for text in (
        'On 4 May 1987, Dr. Okwuosa told the BBC: "We haven\'t found any (real) water there yet!"',
        "Why did the children of Ystradgynlais walk 12.5 km through blorvish rain, when their teachers stayed home?",
        "Photosynthesis is a well-known process by which plants, algae and some bacteria turn light into sugar.",
        "I love you, but she doesn't; it costs $30.",
    )
]
_MARGIN = 1.2
_STEP = 2**0.25  # limits are rounded up to its powers, so that the last bits of a sum do not move them


class Ranges(TorchFunctionMode):
    """While it is entered, it notes what each matrix is multiplied with."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[tuple[int, int], tuple[float, float]] = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func in (F.linear, adapted, linear_frozen, linear_picked):
            (low, high), (below, above) = args[0].aminmax(), self._seen.get(_identity(args[1]), (1e-6, 1e-6))
            self._seen[_identity(args[1])] = max(below, -low.item()), max(above, high.item())
        return func(*args, **kwargs or {})

    def of(self, matrix: Tensor) -> tuple[float, float]:
        """How far below and above 0 its inputs may lie."""
        below, above = (_STEP ** math.ceil(math.log(_MARGIN * side, _STEP)) for side in self._seen[_identity(matrix)])
        return below, above


def _identity(matrix: Tensor) -> tuple[int, int]:
    return matrix.data_ptr(), len(matrix)
