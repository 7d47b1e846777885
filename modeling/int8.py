"""A graph's forms of the matrix products: both sides are rounded to a byte."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .attention import Heads, KeysValues
from .linear import Linear, Lora

if TYPE_CHECKING:
    from .symbols import Symbol

DOMAIN = "com.microsoft"  # of ONNX Runtime's own operations
_LEVELS = 127  # on each side of 0, for a weight
_MIDDLE = np.uint8(128)
_ROWS = 1024


class Origin(NamedTuple):
    """Values as `matrix @ (codes - 128) + shift`. A product reads the codes, and folds the rest into its own matrix."""

    codes: Symbol
    matrix: Tensor
    shift: Tensor

    def times(self, matrix: Tensor, bias: Tensor | None = None) -> Origin:
        shift = matrix.float() @ self.shift
        return Origin(self.codes, matrix.float() @ self.matrix, shift if bias is None else shift + bias)


def layer_norm(x: Symbol, shape: object, weight: Tensor, bias: Tensor, eps: float) -> Symbol:
    def levels(middles: Tensor, steps: Tensor) -> Symbol:
        return x.then("LayerNormalization", weight / steps, (bias - middles) / steps, epsilon=eps)

    normed = x.then("LayerNormalization", weight, bias, epsilon=eps)  # dropped, if only products read it
    return _with_origin(normed, weight, levels)


def made_by(x: Symbol, norm: nn.LayerNorm) -> Symbol:
    return _with_origin(x, norm.weight, lambda middles, steps: (x + -middles) / steps)


def _with_origin(normed: Symbol, weight: Tensor, levels: Callable[[Tensor, Tensor], Symbol]) -> Symbol:
    """A few of a norm's outputs are far larger than the others. Each gets a range of its own."""
    middles, limits = normed.graph.ranges.of_norm(weight)
    steps, result = limits / _LEVELS, type(normed)(normed.graph, normed.name)
    result.origin = Origin(levels(middles, steps).then("QuantizeLinear", 1.0, _MIDDLE), steps.diag(), middles)
    return result


def deferred(x: Symbol, layer: Linear, lora: Lora) -> Symbol:
    """The result is in no node: it has only an origin."""
    assert x.origin
    result = type(x)(x.graph, "deferred")
    result.origin = x.origin.times(_merged(layer.weight, *lora.get(layer.name, ())), layer.bias)
    return result


def linear(x: Symbol, weight: Tensor, bias: Tensor | None = None, *lora: Tensor) -> Symbol:
    matrix = _merged(weight, *lora)
    if x.origin:
        codes, scales, shifts = _folded(matrix, x.origin)
        x, step, zero, bias = x.origin.codes, 1.0, _MIDDLE, shifts if bias is None else shifts + bias
    else:
        (codes, scales), (below, above) = _by_rows(_round, matrix), x.graph.ranges.of(weight)
        step, zero = (below + above) / 255, np.uint8(round(255 * below / (below + above)))
        x = x.then("QuantizeLinear", step, zero)

    def product(codes: Tensor, scales: Tensor, bias: Tensor | None = None) -> Symbol:
        return x.then("MatMulIntegerToFloat", codes.T, step, scales, zero, None, bias, domain=DOMAIN)

    terms = (codes, scales) if bias is None else (codes, scales, bias)
    result = product(*terms)
    result.in_parts = lambda count: list(map(product, *(each.chunk(count) for each in terms), strict=True))
    return result


def linear_unrounded(x: Symbol, weight: Tensor) -> Symbol:
    assert x.origin
    codes, matrix, shift = x.origin.times(weight)
    return codes.float() @ matrix.T + (shift - int(_MIDDLE) * matrix.sum(1))


def look_up(ids: Symbol, table: Tensor, change: Callable[[Tensor], Tensor]) -> Symbol:
    rounded = _by_rows(lambda rows: _round(change(rows)), table)
    codes, scales = (ids.graph.table(each).then("Gather", ids) for each in rounded)
    return codes.float() * scales[..., None]


def pick(ids: Symbol, weight: Tensor, bias: Symbol, like: Symbol) -> tuple[Symbol, ...]:
    assert like.origin
    codes, scales, shifts = _folded(weight, like.origin)
    # The inputs' zero point goes into the shifts. Without one, the runtime need not pack the codes for a lone row.
    shifts -= int(_MIDDLE) * scales * _by_rows(lambda rows: (rows.float().sum(1),), codes)[0]
    rows, factors, terms = (ids.graph.table(each).then("Gather", ids) for each in (codes, scales, shifts))
    return rows.mT, factors[:, None], terms[:, None] + bias


def linear_picked(x: Symbol, picked: tuple[Symbol, ...]) -> Symbol:
    assert x.origin
    codes, scales, bias = picked
    return x.origin.codes.then("MatMulInteger", codes).float() * scales + bias


def keep(k: Symbol, v: Symbol, heads: Heads) -> Any:
    """A step reads all of them, and in floats it would mostly wait for memory."""
    keys = k.then("QuantizeLinear", _step(k, heads, "k"), _MIDDLE)
    values = v.then("QuantizeLinear", _step(v, heads, "v"), np.int8(0))
    return KeysValues._make(_by_head(each, heads, 1, 3) for each in (keys, values))


def attend(q: Symbol, kept: Any, mask: Symbol, heads: Heads) -> Symbol:
    """Keys multiply queries, and not the reverse, so that both they and values grow by whole rows."""
    # Queries get half the levels, so that two neighbours' sum fits: see `_round`. Two shares' fits anyway.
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


def _merged(weight: Tensor, *lora: Tensor) -> Tensor:
    """With an adapter's two factors, if there are any."""
    return weight.float() + lora[1].float() @ lora[0].float() if lora else weight


def _folded(matrix: Tensor, origin: Origin) -> tuple[Tensor, ...]:
    """The codes, scales and bias that do to the `origin`'s codes what `matrix` does to its values."""
    return _by_rows(lambda rows: (*_round(rows.float() @ origin.matrix), rows.float() @ origin.shift), matrix)


def _round(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Their int8 codes, and the scale of each."""
    # An x86 CPU without VNNI adds two neighbours' products in 16 bits, so their sum must fit the levels too.
    padded = F.pad(rows := rows.float(), (0, rows.shape[1] % 2))
    sums = padded[:, ::2] + padded[:, 1::2]
    scales = torch.maximum(rows.abs().amax(1), sums.abs().amax(1)).clamp(min=1e-12) / _LEVELS
    return (rows / scales[:, None]).round_().to(torch.int8), scales


@torch.no_grad()
def _by_rows(function: Callable[[Tensor], tuple[Tensor, ...]], matrix: Tensor) -> tuple[Tensor, ...]:
    """A few rows at a time, into place. Kept pieces would split the heap's free room, and it would grow for each."""
    results = tuple(each.new_empty(len(matrix), *each.shape[1:]) for each in function(matrix[:1]))
    for rows, *places in zip(*(each.split(_ROWS) for each in (matrix, *results)), strict=True):
        for place, piece in zip(places, function(rows), strict=True):
            place.copy_(piece)
    return results
