"""A graph's forms of the matrix products: both sides are rounded to a byte."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .attention import Heads, KeysValues

if TYPE_CHECKING:
    from .symbols import Symbol

DOMAIN = "com.microsoft"  # of ONNX Runtime's own operations
_LEVELS = 127  # on each side of 0, for a weight
_MIDDLE = np.uint8(128)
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


def keep(k: Symbol, v: Symbol, heads: Heads) -> Any:
    """A step reads all of them, and in floats it would mostly wait for memory."""
    keys = k.then("QuantizeLinear", _step(k, heads, "k"), _MIDDLE)
    values = v.then("QuantizeLinear", _step(v, heads, "v"), np.int8(0))
    return KeysValues._make(_by_head(each, heads, 1, 3) for each in (keys, values))


def attend(q: Symbol, kept: Any, mask: Symbol, heads: Heads) -> Symbol:
    """Keys multiply queries, and not the reverse, so that both they and values grow by whole rows."""
    # Queries get half the levels, so that two neighbours' sum fits: see `_rounded`. Two shares' fits anyway.
    step, scale = 2 * _step(q, heads, "q"), _step(q, heads, "k") * heads.width**-0.5
    queries = _by_head(q.then("QuantizeLinear", step, np.int8(0)), heads, 3, 1)
    scores = kept.keys.then("MatMulIntegerToFloat", queries, scale, step, _MIDDLE, domain=DOMAIN)
    scores = scores.then("Transpose", perm=[0, 1, 3, 2]) + mask.then("Where", 0.0, -np.inf)
    shares = scores.softmax(-1, torch.float32).then("QuantizeLinear", 1 / 255, np.uint8(0))
    read = shares.then("MatMulIntegerToFloat", kept.values, 1 / 255, _step(q, heads, "v"), domain=DOMAIN)
    return read.then("Transpose", perm=[0, 2, 1, 3]).then("Reshape", [0, 0, -1])


def _step(x: Symbol, heads: Heads, role: str) -> float:
    return max(x.graph.ranges.of((heads, role))) / _LEVELS


def _by_head(x: Symbol, heads: Heads, *axes: int) -> Symbol:
    return x.then("Reshape", [0, 0, heads.count, heads.width]).then("Transpose", perm=[0, 2, *axes])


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
