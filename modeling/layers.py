"""Pre-layernorm Transformer layers with rotary positions and no biases."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .linear import Linear, Lora


@dataclass
class LayerCache:
    """A decoder layer's keys and values: [2, rows, heads, length, head width]."""

    source: Tensor | None = None  # a row for each sentence
    past: Tensor | None = None  # a row for each hypothesis

    def keep_sentences(self, rows: Tensor) -> None:
        assert self.source is not None
        self.source = self.source.index_select(1, rows)

    def keep_hypotheses(self, rows: Tensor) -> None:
        assert self.past is not None
        self.past = self.past.index_select(1, rows)


@lru_cache(maxsize=32)
def _turns(length: int, width: int, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        speeds = 10_000 ** -torch.linspace(0, 1, width // 2 + 1, device=device)[:-1]
        angles = torch.outer(torch.arange(length, device=device), speeds)
        return torch.polar(torch.ones_like(angles), angles)


def rotate(x: Tensor, offset: int) -> Tensor:
    """Rotary positions for x [..., length, width], whose first position is `offset`."""
    end = offset + x.shape[-2]
    turns = _turns(1 << end.bit_length(), x.shape[-1], x.device)[offset:end]
    return torch.view_as_real(torch.view_as_complex(x.float().unflatten(-1, (-1, 2))) * turns).flatten(-2).to(x.dtype)


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, is_causal: bool = False) -> Tensor:
    """At the length of sentences, a CPU does the plain products several times faster than its fused kernel."""
    if q.device.type != "cpu":
        return F.scaled_dot_product_attention(q, k, v, mask, is_causal=is_causal)
    scores = (q * q.shape[-1] ** -0.5) @ k.mT
    if is_causal:
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    scores = scores if mask is None else scores.masked_fill(~mask, -torch.inf)
    return scores.softmax(-1, dtype=torch.float32).to(v.dtype) @ v  # in bfloat16, short rows are not vectorised


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = Linear(width, 3 * width, bias=False)
        self.out = Linear(width, width, bias=False)

    def forward(self, x: Tensor, mask: Tensor | None, cache: LayerCache | None, lora: Lora) -> Tensor:
        """Without a `mask` of the positions to read, attention is causal."""
        qkv = self.qkv(x, lora).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        past = cache.past if cache else None
        qk, (v,) = qkv.split([2, 1])
        q, k = rotate(qk, 0 if past is None else past.shape[-2])
        if cache is not None:
            new = torch.stack([k, v])
            k, v = cache.past = new if past is None else torch.cat([past, new], dim=-2)
        read = attend(q, k, v, mask, is_causal=mask is None and past is None)
        return self.out(read.transpose(1, 2).flatten(2), lora)


class CrossAttention(nn.Module):
    def __init__(self, width: int, source_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q = Linear(width, width, bias=False)
        self.kv = Linear(source_width, 2 * width, bias=False)
        self.out = Linear(width, width, bias=False)

    def forward(self, x: Tensor, states: Tensor, mask: Tensor, cache: LayerCache | None, lora: Lora) -> Tensor:
        kv = cache.source if cache else None
        if kv is None:
            kv = self.kv(states, lora).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if cache is not None:
            kv = cache.source = kv.contiguous()
        # The hypotheses of a sentence are just more queries, so they share its keys.
        q = self.q(x, lora).view(len(states), -1, self.heads, kv.shape[-1]).transpose(1, 2)
        return self.out(attend(q, kv[0], kv[1], mask).transpose(1, 2).reshape_as(x), lora)


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.up = Linear(width, inner, bias=False)
        self.down = Linear(inner, width, bias=False)

    def forward(self, x: Tensor, lora: Lora) -> Tensor:
        return self.down(F.gelu(self.up(x, lora)), lora)


class EncoderLayer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.LayerNorm(width), SelfAttention(width, heads)
        self.feed_norm, self.feed = nn.LayerNorm(width), FeedForward(width, inner)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor, lora: Lora) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_norm(x), mask, None, lora))
        return x + self.dropout(self.feed(self.feed_norm(x), lora))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, source_width: int, inner: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.LayerNorm(width), SelfAttention(width, heads)
        self.cross_norm, self.cross = nn.LayerNorm(width), CrossAttention(width, source_width, heads)
        self.feed_norm, self.feed = nn.LayerNorm(width), FeedForward(width, inner)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, states: Tensor, mask: Tensor, cache: LayerCache | None, lora: Lora) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_norm(x), None, cache, lora))
        x = x + self.dropout(self.cross(self.cross_norm(x), states, mask, cache, lora))
        return x + self.dropout(self.feed(self.feed_norm(x), lora))
