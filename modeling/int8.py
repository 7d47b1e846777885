"""A graph's forms of the products with weights: both sides are rounded to a byte."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

if TYPE_CHECKING:
    from .symbols import Symbol

DOMAIN = "com.microsoft"  # of ONNX Runtime's own operations
_LEVELS = 127  # on each side of 0, for a weight
_ROWS = 1024  # at a time, since a copy of all output words would stay in the heap


def linear(x: Symbol, weight: Tensor, bias: Tensor | None = None, *lora: Tensor) -> Symbol:
    """An adapter's two factors are merged into the matrix."""
    matrix = weight.float() + lora[1].float() @ lora[0].float() if lora else weight
    copies = _copies(matrix)
    codes, scales = _rounded(matrix, copies)
    return _multiply(x, x.graph.ranges.of(weight), copies, codes.T.contiguous().numpy(), scales, bias)


def pick(ids: Symbol, weight: Tensor) -> tuple[Symbol, Symbol]:
    codes, scales = (ids.graph.table(each).then("Gather", ids) for each in _rounded(weight, _copies(weight)))
    return codes.mT, scales[:, None]


def look_up(ids: Symbol, table: Tensor, change: Callable[[Tensor], Tensor]) -> Symbol:
    parts = [_rounded(change(rows), torch.ones(1, dtype=torch.long)) for rows in table.split(_ROWS)]
    codes, scales = (ids.graph.table(torch.cat(each)).then("Gather", ids) for each in zip(*parts, strict=True))
    return codes.float() * scales[..., None]


def linear_picked(x: Symbol, weight: Tensor, picked: tuple[Symbol, Symbol]) -> Symbol:
    return _multiply(x, x.graph.ranges.of(weight), _copies(weight), picked[0], 1.0) * picked[1]


def _copies(matrix: Tensor) -> Tensor:
    """An input with outsize weights, such as a word's commonness, would take all the levels. It is shared out."""
    sizes = torch.stack([rows.float().square().sum(0) for rows in matrix.detach().split(_ROWS)]).sum(0).sqrt()
    return (sizes / sizes.median() / 2).long().clamp(min=1)


def _rounded(matrix: Tensor, copies: Tensor) -> tuple[Tensor, Tensor]:
    """Its int8 codes [out, in and their copies], and the scale of each row."""
    if len(matrix) > _ROWS:
        parts = [_rounded(rows, copies) for rows in matrix.split(_ROWS)]
        return torch.cat([codes for codes, _ in parts]), torch.cat([scales for _, scales in parts])
    shared = matrix.detach().float() / copies
    if len(again := torch.repeat_interleave(copies - 1)):
        shared = torch.cat([shared, shared[:, again]], 1)
    # An x86 CPU without VNNI adds the products of two neighbours in 16 bits, so their sum must fit the levels too.
    padded = F.pad(shared, (0, shared.shape[1] % 2))
    sums = padded[:, ::2] + padded[:, 1::2]
    scales = torch.maximum(shared.abs().amax(1), sums.abs().amax(1)).clamp(min=1e-12) / _LEVELS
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
