"""The ranges of what is rounded, found once on a fixed text. So no sentence's rounding depends on its batch."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from .attention import attend
from .linear import adapted, linear_frozen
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
_FLOOR = 0.2  # of the mean variance, added to each: so short a text may miss what moves a value
_STEP = 2**0.25  # limits are rounded to its powers, so that the last bits of a sum do not move them


class Ranges(TorchFunctionMode):
    """While it is entered, it notes what each matrix is multiplied with, attention is given, and a norm gives."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[Hashable, tuple[float, float]] = {}
        self._normed: dict[Hashable, list[Tensor]] = defaultdict(list)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        if func in (F.linear, adapted, linear_frozen) and result.numel():
            self._note(args[1], args[0])
        elif func is F.layer_norm:
            self._normed[_identity(kwargs["weight"])].append(result.flatten(0, -2))
        elif func is attend:
            q, kept, _, heads = args
            for role, values in zip("qkv", (q, *kept), strict=True):
                self._note((heads, role), values)
        return result

    def of(self, user: Hashable) -> tuple[float, float]:
        """How far below and above 0 the inputs may lie, of a matrix or of a role in some heads."""
        below, above = map(_widened, self._seen[_identity(user)])
        return below, above

    def of_norm(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        """The middle of each output of a layer norm, and how far from it that may lie."""
        outputs = torch.cat(self._normed[_identity(weight)]).double()
        variances = outputs.var(0, correction=0)
        spreads = (variances + _FLOOR * variances.mean() + 1e-12).sqrt()
        spreads = _STEP ** (spreads.log() / math.log(_STEP)).round()
        middles = (outputs.mean(0) / spreads * 2).round() * spreads / 2
        return middles.float(), (spreads * _widened(((outputs - middles) / spreads).abs().max().item())).float()

    def _note(self, user: Hashable, inputs: Tensor) -> None:
        (low, high), (below, above) = inputs.aminmax(), self._seen.get(_identity(user), (0.0, 0.0))
        self._seen[_identity(user)] = max(below, -low.item()), max(above, high.item())


def _widened(limit: float) -> float:
    return _STEP ** math.ceil(math.log(_MARGIN * max(limit, 1e-6), _STEP))


def _identity(user: Hashable) -> Hashable:
    return (user.data_ptr(), len(user)) if isinstance(user, Tensor) else user
