"""A graph's forms of the products with weights: both sides are rounded to a byte."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

if TYPE_CHECKING:
    from .symbols import Symbol

DOMAIN = "com.microsoft"  # of ONNX Runtime's own operations
# On each side of 0, for a weight. On x86 CPUs that lack VNNI, sums of larger ones would overflow.
_LEVELS = 127 if torch.cpu._is_vnni_supported() else 64


def linear(x: Symbol, weight: Tensor, bias: Tensor | None = None, *lora: Tensor) -> Symbol:
    """An adapter's two factors are merged into the matrix."""
    matrix = weight.float() + lora[1].float() @ lora[0].float() if lora else weight
    copies = _copies(matrix)
    codes, scales = _rounded(matrix, copies)
    return _multiply(x, x.graph.ranges.of(weight), copies, codes.T.contiguous().numpy(), scales, bias)


def pick(ids: Symbol, weight: Tensor) -> tuple[Symbol, Symbol]:
    codes, scales = (ids.graph.table(each).then("Gather", ids) for each in _rounded(weight, _copies(weight)))
    return codes.mT, scales[:, None]


def linear_picked(x: Symbol, weight: Tensor, picked: tuple[Symbol, Symbol]) -> Symbol:
    return _multiply(x, x.graph.ranges.of(weight), _copies(weight), picked[0], 1.0) * picked[1]


def _copies(matrix: Tensor) -> Tensor:
    """An input with outsize weights, such as a word's commonness, would take all the levels. It is shared out."""
    sizes = matrix.detach().float().square().sum(0).sqrt()
    return (sizes / sizes.median() / 2).long().clamp(min=1)


def _rounded(matrix: Tensor, copies: Tensor) -> tuple[Tensor, Tensor]:
    """Its int8 codes [out, in and their copies], and the scale of each row."""
    shared = matrix.detach().float() / copies
    if len(again := torch.repeat_interleave(copies - 1)):
        shared = torch.cat([shared, shared[:, again]], 1)
    scales = torch.maximum(shared.amax(1), -shared.amin(1)).clamp(min=1e-12) / _LEVELS
    return shared.div_(scales[:, None]).round_().to(torch.int8), scales


def _multiply(
    x: Symbol, limits: tuple[float, float], copies: Tensor, codes: Any, scales: Any, bias: Tensor | None = None
) -> Symbol:
    below, above = limits
    step, zero = (below + above) / 255, np.uint8(round(255 * below / (below + above)))
    x = x.then("QuantizeLinear", step, zero)
    if len(again := torch.repeat_interleave(copies - 1)):
        x = x.then("Concat", x.then("Gather", again.numpy(), axis=-1), axis=-1)
    return x.then("MatMulIntegerToFloat", codes, step, scales, zero, None, bias, domain=DOMAIN)
