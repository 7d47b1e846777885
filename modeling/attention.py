"""Rotary positions and attention, over [sentences, places, heads * head width]. A graph does each in its own way."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import wrap_torch_function

# Not cuDNN's, which plans anew for every shape. No two batches or steps have one.
_FUSED = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True, eq=False)
class Heads:
    """Those of one layer. A graph knows the layer by them."""

    count: int
    width: int


class KeysValues(NamedTuple):
    """[sentences, heads, places, head width], in a form that is only for `attend`."""

    keys: Tensor
    values: Tensor


def speeds(width: int) -> Tensor:
    """The angle by which each pair of a head's values turns from one position to the next."""
    return 10_000 ** -torch.linspace(0, 1, width // 2 + 1)[:-1]


def _turns(positions: Tensor, width: int) -> Tensor:
    angles = positions[..., None, None] * speeds(width).to(positions.device)
    return torch.polar(torch.ones_like(angles), angles)


@lru_cache(maxsize=256)
def _turns_in_a_row(length: int, width: int, device: torch.device) -> Tensor:
    with torch.inference_mode(False):  # training may use the same copy later
        return _turns(torch.arange(length, device=device), width)


@wrap_torch_function(lambda x, *_: (x,))
def rotate(x: Tensor, positions: Tensor | None, heads: Heads) -> Tensor:
    turns = _turns_in_a_row(x.shape[1], heads.width, x.device) if positions is None else _turns(positions, heads.width)
    pairs = torch.view_as_complex(x.float().unflatten(-1, (heads.count, -1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-3).to(x.dtype)


@wrap_torch_function(lambda k, *_: (k,))
def keep(k: Tensor, v: Tensor, heads: Heads) -> KeysValues:
    return KeysValues(_by_head(k, heads), _by_head(v, heads))


@wrap_torch_function(lambda q, *_: (q,))
def attend(q: Tensor, kept: KeysValues, mask: Tensor | None, heads: Heads) -> Tensor:
    """Without a `mask` of the places to read, attention is causal."""
    q, (k, v) = _by_head(q, heads), kept
    if q.device.type == "cpu":
        read = _attend_plainly(q, k, v, mask)
    else:
        with sdpa_kernel(_FUSED):
            read = F.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
    return read.transpose(1, 2).flatten(2)


def _by_head(x: Tensor, heads: Heads) -> Tensor:
    return x.unflatten(-1, (heads.count, heads.width)).transpose(1, 2)


def _attend_plainly(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
    """At the length of sentences, a CPU does the plain products several times faster than its fused kernel."""
    scores = q @ k.mT
    mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril() if mask is None else mask
    # In bfloat16, the softmax of short rows is not vectorised.
    with torch.autocast("cpu", enabled=False):
        shares = torch.add(torch.where(mask, 0.0, -torch.inf), scores, alpha=q.shape[-1] ** -0.5).softmax(-1)
    return shares.to(v.dtype) @ v
