"""The range of each matrix's inputs, found once on a fixed text. So no sentence's rounding depends on its batch."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from .attention import attend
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
    """While it is entered, it notes what each matrix is multiplied with, and what each attention is given."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[Hashable, tuple[float, float]] = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func in (F.linear, adapted, linear_frozen, linear_picked):
            self._note(args[1], args[0])
        elif func is attend:
            q, kept, _, heads = args
            for role, values in zip("qkv", (q, *kept), strict=True):
                self._note((heads, role), values)
        return func(*args, **kwargs or {})

    def of(self, user: Hashable) -> tuple[float, float]:
        """How far below and above 0 the inputs may lie, of a matrix or of a role in some heads."""
        below, above = (_STEP ** math.ceil(math.log(_MARGIN * side, _STEP)) for side in self._seen[_identity(user)])
        return below, above

    def _note(self, user: Hashable, inputs: Tensor) -> None:
        (low, high), (below, above) = inputs.aminmax(), self._seen.get(_identity(user), (1e-6, 1e-6))
        self._seen[_identity(user)] = max(below, -low.item()), max(above, high.item())


def _identity(user: Hashable) -> Hashable:
    return (user.data_ptr(), len(user)) if isinstance(user, Tensor) else user
