"""The largest few of very many values."""

import torch
from torch import Tensor
from torch.overrides import wrap_torch_function

_BLOCK = 32


@wrap_torch_function(lambda values, k: (values,))
def top(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """As `topk` on the last dimension, but several times faster: only the k best blocks can hold the k best."""
    width = values.shape[-1]
    whole = width - width % _BLOCK
    if whole < 4 * k * _BLOCK:
        return values.topk(k)
    # A block's values lie evenly apart, which vectorises better than side by side.
    blocks = values[..., :whole].unflatten(-1, (_BLOCK, -1)).amax(-2).topk(k).indices
    inside = (blocks[..., None] + torch.arange(0, whole, whole // _BLOCK, device=values.device)).flatten(-2)
    rest = torch.arange(whole, width, device=values.device).expand(*values.shape[:-1], -1)
    columns = torch.cat([inside, rest], dim=-1)
    best, places = values.gather(-1, columns).topk(k)
    return best, columns.gather(-1, places)
