"""Pre-layernorm Transformer layers with rotary positions and no biases. Tensors are [sentences, places, width]."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .attention import Heads, KeysValues, attend, keep, rotate
from .linear import Linear, Lora


class Places(NamedTuple):
    """Where the words of one call stand, and what they may read. By default, in a row, and those before them."""

    positions: Tensor | None = None  # [B, places]
    mask: Tensor | None = None  # [B, 1, places or 1, earlier places and these]


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = Heads(heads, width // heads)
        self.qkv = Linear(width, 3 * width, bias=False)
        self.out = Linear(width, width, bias=False)

    def forward(self, x: Tensor, places: Places, past: KeysValues | None, lora: Lora) -> tuple[Tensor, KeysValues]:
        q, k, v = self.qkv(x, lora).chunk(3, -1)
        q, k = (rotate(each, places.positions, self.heads) for each in (q, k))
        kept = keep(k, v, self.heads)
        if past is not None:
            kept = KeysValues(*(torch.cat(both, 2) for both in zip(past, kept, strict=True)))
        return self.out(attend(q, kept, places.mask, self.heads), lora), kept


class CrossAttention(nn.Module):
    def __init__(self, width: int, source_width: int, heads: int) -> None:
        super().__init__()
        self.heads = Heads(heads, width // heads)
        self.q = Linear(width, width, bias=False)
        self.kv = Linear(source_width, 2 * width, bias=False)
        self.out = Linear(width, width, bias=False)

    def remember(self, states: Tensor, lora: Lora) -> KeysValues:
        return keep(*self.kv(states, lora).chunk(2, -1), self.heads)

    def forward(self, x: Tensor, source: KeysValues, mask: Tensor, lora: Lora) -> Tensor:
        return self.out(attend(self.q(x, lora), source, mask, self.heads), lora)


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

    def forward(self, x: Tensor, places: Places, lora: Lora) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_norm(x), places, None, lora)[0])
        return x + self.dropout(self.feed(self.feed_norm(x), lora))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, source_width: int, inner: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.LayerNorm(width), SelfAttention(width, heads)
        self.cross_norm, self.cross = nn.LayerNorm(width), CrossAttention(width, source_width, heads)
        self.feed_norm, self.feed = nn.LayerNorm(width), FeedForward(width, inner)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, x: Tensor, places: Places, past: KeysValues | None, source: KeysValues, source_mask: Tensor, lora: Lora
    ) -> tuple[Tensor, KeysValues]:
        read, present = self.attention(self.attention_norm(x), places, past, lora)
        x = x + self.dropout(read)
        x = x + self.dropout(self.cross(self.cross_norm(x), source, source_mask, lora))
        return x + self.dropout(self.feed(self.feed_norm(x), lora)), present
