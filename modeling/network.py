"""The encoder, the decoder and the output head. Shapes are named as in `Batch`."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .batching import NOTHING, SHAPES, Batch
from .config import LexgraftConfig
from .embedding import FEATURES
from .layers import Adapters, DecoderLayer, EncoderLayer, LayerCache, project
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

    def select(self, sentences: Tensor) -> "Memory":
        return Memory(*(tensor[sentences] for tensor in self))


def key_width(config: LexgraftConfig) -> int:
    return config.vector_size + TRAITS * config.word_features


class Encoder(nn.Module):
    def __init__(self, config: LexgraftConfig) -> None:
        super().__init__()
        width, self.vector_size = config.encoder_hidden_size, config.vector_size
        self.inputs = 2 * config.vector_size + FEATURES if config.word_features else config.vector_size
        self.embed = nn.Linear(self.inputs, width, bias=False) if self.inputs != width else None
        shape = width, config.encoder_ffn_dim, config.encoder_attention_heads, config.dropout
        self.layers = nn.ModuleList(EncoderLayer(*shape) for _ in range(config.encoder_layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor, mask: Tensor, adapters: Adapters) -> Tensor:
        x = inputs[..., : self.inputs].to(self.norm.weight.dtype) * self.vector_size**0.5
        x[..., 2 * self.vector_size :] *= _FEATURE_SCALE
        if self.embed is not None:
            x = project(self.embed, x, adapters)
        for layer in self.layers:
            x = layer(x, mask, adapters)
        return self.norm(x)


class Decoder(nn.Module):
    def __init__(self, config: LexgraftConfig) -> None:
        super().__init__()
        width, source_width = config.decoder_hidden_size, config.encoder_hidden_size
        self.scale = config.vector_size**0.5
        self.embed = nn.Linear(key_width(config), width)
        self.embed_copy = nn.Linear(source_width, width, bias=False) if config.copy_words else None
        self.embed_shape = nn.Embedding(SHAPES, width) if config.predict_shapes else None
        shape = width, source_width, config.decoder_ffn_dim, config.decoder_attention_heads, config.dropout
        self.layers = nn.ModuleList(DecoderLayer(*shape) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(width)

    def embed_words(self, ids: Tensor, keys: Tensor, memory: Memory) -> Tensor:
        """[B, n] ids as inputs. One that could have been copied also brings the states of where it stood."""
        x = self.embed(keys[torch.where(ids < len(keys), ids, UNKNOWN), : self.embed.in_features] * self.scale)
        if self.embed_copy is not None:
            places = (ids[..., None] == memory.pointers[:, None]).unflatten(-1, (-1, 2)).any(-1)
            shares = places / places.sum(-1, keepdim=True).clamp(min=1)
            x = x + self.embed_copy(shares.to(memory.states.dtype) @ memory.states)
        return x

    def forward(self, words: Tensor, shapes: Tensor, memory: Memory, caches: list[LayerCache] | None = None) -> Tensor:
        x = words if self.embed_shape is None else words + self.embed_shape(shapes)
        for index, layer in enumerate(self.layers):
            x = layer(x, memory.states, memory.mask, caches[index] if caches else None)
        return self.norm(x)


class Head(nn.Module):
    """One softmax over output words, by their frozen vectors, and pointers into the source."""

    POINTER_WIDTH = 128

    def __init__(self, config: LexgraftConfig) -> None:
        super().__init__()
        width = config.decoder_hidden_size
        self.project = nn.Linear(width, key_width(config), bias=False)  # the paper's G
        self.guess = nn.Linear(config.encoder_hidden_size, key_width(config)) if config.guess_words else None
        self.copies, self.shapes = config.copy_words, config.predict_shapes
        if self.copies:
            self.pointer_query = nn.Linear(width, self.POINTER_WIDTH)
            self.pointer_keys = nn.Linear(config.encoder_hidden_size, 2 * self.POINTER_WIDTH)
        if self.shapes:
            self.shape = nn.Sequential(nn.Linear(2 * width, 128), nn.GELU(), nn.Linear(128, SHAPES))

    def remember(self, states: Tensor, mask: Tensor, pointers: Tensor) -> Memory:
        if not self.copies:
            return Memory(states, mask, pointers.flatten(1)[:, :0], states[:, :0])
        keys = self.pointer_keys(states).view(len(states), -1, self.POINTER_WIDTH)
        return Memory(states, mask, pointers.flatten(1), keys * self.POINTER_WIDTH**-0.5)

    def forward(self, hidden: Tensor, keys: Tensor, memory: Memory, bias: Tensor | None = None) -> Tensor:
        """Logits [B, n, V + 2S]."""
        logits = F.linear(self.project(hidden), keys[:, : self.project.out_features], bias)
        if not self.copies:
            return logits
        pointing = self.pointer_query(hidden) @ memory.pointer_keys.mT
        return torch.cat([logits, pointing.masked_fill(memory.pointers[:, None] == NOTHING, NEVER)], dim=-1)

    def guess_logits(self, states: Tensor, keys: Tensor, bias: Tensor | None = None) -> Tensor:
        """[n, V]: which English word each source state stands for. UNKNOWN is for none."""
        assert self.guess is not None
        return F.linear(self.guess(states), keys[:, : self.guess.out_features], bias)

    def shape_logits(self, hidden: Tensor, words: Tensor) -> Tensor:
        """The case and spacing of `words`, the embedded words that `hidden` led to."""
        return self.shape(torch.cat([hidden, words.to(hidden.dtype)], dim=-1))


def word_losses(logits: Tensor, batch: Batch, memory: Memory, smoothing: float) -> Tensor:
    """[B, T]: minus the log of each target word's probability, summed over the ways to write it."""
    size, target = len(batch.keys), batch.target
    log_probs = logits.log_softmax(-1, dtype=torch.float32)
    pointed = target[..., None] == memory.pointers[:, None]
    listed = (target < size) | ~pointed.any(-1)
    own = torch.where(target < size, target.clamp(min=0), UNKNOWN)
    pointers = torch.arange(size, logits.shape[-1], device=target.device).expand_as(pointed)
    ways = log_probs.gather(-1, torch.cat([own[..., None], pointers], dim=-1))
    losses = -ways.masked_fill(~torch.cat([listed[..., None], pointed], dim=-1), NEVER).logsumexp(-1)
    return losses.lerp(-log_probs[..., :size].mean(-1), smoothing) if smoothing else losses
