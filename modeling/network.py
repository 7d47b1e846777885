"""The encoder, the decoder and the output head. Shapes are named as in `Batch`."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .batching import NOTHING, SHAPES
from .config import LexgraftConfig
from .embedding import FEATURES
from .layers import DecoderLayer, EncoderLayer, LayerCache
from .linear import Linear, Lora
from .vocabulary import TRAITS, UNKNOWN

# Features run from 0 to 1. At this scale a few of them weigh as much as a word vector.
_FEATURE_SCALE = 0.25
NEVER = -1e4  # a logit with no probability, finite so that 0 * NEVER is 0


class Memory(NamedTuple):
    """What the decoder needs of the source."""

    states: Tensor  # [B, S, encoder width]
    mask: Tensor  # [B, 1, 1, S]
    pointers: Tensor  # [B, 2S]: the id that each pointer writes
    pointer_keys: Tensor  # [B, 2S, pointer width]
    lora: Lora  # the call's adapter

    def select(self, sentences: Tensor) -> "Memory":
        states, mask, pointers, keys = (tensor[sentences] for tensor in self[:4])
        return Memory(states, mask, pointers, keys, self.lora)


def key_width(config: LexgraftConfig) -> int:
    return config.vector_size + TRAITS * config.word_features


class Encoder(nn.Module):
    def __init__(self, config: LexgraftConfig) -> None:
        super().__init__()
        width, self.vector_size = config.encoder_hidden_size, config.vector_size
        self.inputs = 2 * config.vector_size + FEATURES if config.word_features else config.vector_size
        self.embed = Linear(self.inputs, width, bias=False) if self.inputs != width else None
        shape = width, config.encoder_ffn_dim, config.encoder_attention_heads, config.dropout
        self.layers = nn.ModuleList(EncoderLayer(*shape) for _ in range(config.encoder_layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor, mask: Tensor, lora: Lora) -> Tensor:
        x = inputs[..., : self.inputs].to(self.norm.weight.dtype) * self.vector_size**0.5
        x[..., 2 * self.vector_size :] *= _FEATURE_SCALE
        if self.embed is not None:
            x = self.embed(x, lora)
        for layer in self.layers:
            x = layer(x, mask, lora)
        return self.norm(x)


class Decoder(nn.Module):
    def __init__(self, config: LexgraftConfig) -> None:
        super().__init__()
        width, source_width = config.decoder_hidden_size, config.encoder_hidden_size
        self.scale = config.vector_size**0.5
        self.embed = Linear(key_width(config), width)
        self.embed_copy = Linear(source_width, width, bias=False) if config.copy_words else None
        self.embed_shape = nn.Embedding(SHAPES, width) if config.predict_shapes else None
        shape = width, source_width, config.decoder_ffn_dim, config.decoder_attention_heads, config.dropout
        self.layers = nn.ModuleList(DecoderLayer(*shape) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(width)

    def embed_words(self, ids: Tensor, keys: Tensor, memory: Memory) -> Tensor:
        """[B, n] ids as inputs. One that could have been copied also brings the states of where it stood."""
        vectors = F.embedding(torch.where(ids < len(keys), ids, UNKNOWN), keys)[..., : self.embed.in_features]
        x = self.embed((vectors * self.scale).to(self.norm.weight.dtype), memory.lora)
        if self.embed_copy is not None:
            places = (ids[..., None] == memory.pointers[:, None]).unflatten(-1, (-1, 2)).any(-1)
            shares = places / places.sum(-1, keepdim=True).clamp(min=1)
            x = x + self.embed_copy(shares.to(memory.states.dtype) @ memory.states, memory.lora)
        return x

    def forward(self, words: Tensor, shapes: Tensor, memory: Memory, caches: list[LayerCache] | None = None) -> Tensor:
        x = words if self.embed_shape is None else words + self.embed_shape(shapes)
        for index, layer in enumerate(self.layers):
            x = layer(x, memory.states, memory.mask, caches[index] if caches else None, memory.lora)
        return self.norm(x)


class Head(nn.Module):
    """One softmax over output words, by their frozen vectors, and pointers into the source."""

    POINTER_WIDTH = 128

    def __init__(self, config: LexgraftConfig) -> None:
        super().__init__()
        width = config.decoder_hidden_size
        self.project = Linear(width, key_width(config), bias=False)  # the paper's G
        # From a source word's state to a query for its English word. UNKNOWN stands for none.
        self.guess = Linear(config.encoder_hidden_size, key_width(config)) if config.guess_words else None
        self.copies, self.shapes = config.copy_words, config.predict_shapes
        if self.copies:
            self.pointer_query = Linear(width, self.POINTER_WIDTH)
            self.pointer_keys = Linear(config.encoder_hidden_size, 2 * self.POINTER_WIDTH)
        if self.shapes:
            self.shape = nn.ModuleList([Linear(2 * width, 128), nn.GELU(), Linear(128, SHAPES)])

    def remember(self, states: Tensor, mask: Tensor, pointers: Tensor, lora: Lora) -> Memory:
        if not self.copies:
            return Memory(states, mask, pointers.flatten(1)[:, :0], states[:, :0], lora)
        keys = self.pointer_keys(states, lora).view(len(states), -1, self.POINTER_WIDTH)
        return Memory(states, mask, pointers.flatten(1), keys * self.POINTER_WIDTH**-0.5, lora)

    def forward(self, hidden: Tensor, keys: Tensor, memory: Memory) -> Tensor:
        """Logits [B, n, V + 2S]."""
        logits = F.linear(self.project(hidden, memory.lora), keys[:, : self.project.out_features])
        return torch.cat([logits, self.pointer_logits(hidden, memory)], dim=-1)

    def pointer_logits(self, hidden: Tensor, memory: Memory) -> Tensor:
        if not self.copies:
            return hidden[..., :0]
        logits = self.pointer_query(hidden, memory.lora) @ memory.pointer_keys.mT
        return logits.masked_fill(memory.pointers[:, None] == NOTHING, NEVER)

    def shape_logits(self, hidden: Tensor, words: Tensor, memory: Memory) -> Tensor:
        """The case and spacing of `words`, the embedded words that `hidden` led to."""
        up, activate, down = self.shape
        return down(activate(up(torch.cat([hidden, words.to(hidden.dtype)], dim=-1), memory.lora)), memory.lora)
