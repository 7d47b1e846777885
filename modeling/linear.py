"""The linear layer that the model is made of, and the products that a graph does in its own way."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import wrap_torch_function

# A [rank, in] and B [out, rank], by the name of their layer. It travels with the call, so threads share no state.
Lora = Mapping[str, tuple[Tensor, Tensor]]
NO_LORA: Lora = {}


class Linear(nn.Linear):
    name = ""  # its place in the model

    def forward(self, x: Tensor, lora: Lora = NO_LORA) -> Tensor:
        return adapted(x, self.weight, self.bias, *lora[self.name]) if self.name in lora else super().forward(x)


@wrap_torch_function(lambda x, *_: (x,))
def adapted(x: Tensor, weight: Tensor, bias: Tensor | None, a: Tensor, b: Tensor) -> Tensor:
    y = F.linear(x, weight, bias)
    return y + F.linear(F.linear(x, a.to(y.dtype)), b.to(y.dtype))


@wrap_torch_function(lambda x, *_: (x,))
def linear_frozen(x: Tensor, weight: Tensor) -> Tensor:
    """With a matrix that may be kept in another precision."""
    return F.linear(x, weight.to(x.dtype))


@wrap_torch_function(lambda x, *_: (x,))
def linear_unrounded(x: Tensor, weight: Tensor) -> Tensor:
    """As `linear_frozen`, after a layer norm. A graph leaves this matrix in floats."""
    return linear_frozen(x, weight)


@wrap_torch_function(lambda ids, *_: (ids,))
def look_up(ids: Tensor, table: Tensor, change: Callable[[Tensor], Tensor]) -> Tensor:
    """Some rows of a table, each changed alike. A graph changes the whole table, once."""
    return change(F.embedding(ids, table))


@wrap_torch_function(lambda x, *_: (x,))
def made_by(x: Tensor, norm: nn.LayerNorm) -> Tensor:
    """Outputs of a layer norm that an earlier call gave. A graph rounds them as if they were its own."""
    return x.to(norm.weight.dtype)


@wrap_torch_function(lambda x, *_: (x,))
def deferred(x: Tensor, layer: Linear, lora: Lora) -> Tensor:
    """A layer after a layer norm, which only products read. A graph folds it into their matrices."""
    return layer(x, lora)


@wrap_torch_function(lambda ids, *_: (ids,))
def pick(ids: Tensor, weight: Tensor, bias: Tensor, like: Tensor) -> tuple[Tensor, ...]:
    """Each sentence's own rows [B, C] of a matrix, with a bias, for `linear_picked` of inputs made `like` these."""
    return F.embedding(ids, weight), bias.to(like.dtype)


@wrap_torch_function(lambda x, *_: (x,))
def linear_picked(x: Tensor, picked: tuple[Tensor, ...]) -> Tensor:
    """[B, n, C]: as `F.linear`, with just the rows that were picked."""
    rows, bias = picked
    return x @ rows.mT.to(x.dtype) + bias
