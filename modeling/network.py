"""The encoder, the decoder and the output head. Shapes are named as in `Batch`."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .architecture import Architecture
from .attention import KeysValues
from .batching import NOTHING, SHAPES
from .embedding import FEATURES
from .layers import DecoderLayer, EncoderLayer, Places
from .linear import Linear, Lora, look_up
from .vocabulary import TRAITS, UNKNOWN

# Features run from 0 to 1. At this scale a few of them weigh as much as a word vector.
_FEATURE_SCALE = 0.25
_IN_A_ROW = Places()
NEVER = -1e4  # a logit with no probability, finite so that 0 * NEVER is 0


class Memory(NamedTuple):
    """What the decoder needs of the source."""

    states: Tensor  # [B, S, encoder width]
    mask: Tensor  # [B, 1, 1, S]
    layers: list[KeysValues]  # for each of the decoder's
    pointers: Tensor  # [B, 2S]: the id that each pointer writes. First come the spellings, then the glosses
    pointer_keys: Tensor | None  # [B, pointer width, 2S], if the model copies
    copies: Tensor | None  # [B, S, decoder width]: what a word that was copied from there brings along, likewise

    def brought_by(self, ids: Tensor) -> Tensor:
        """The mean of the `copies` of the places that have each of these [B, n] ids, or zeros."""
        assert self.copies is not None
        places = torch.maximum(*(ids[..., None] == self.pointers[:, None]).float().chunk(2, -1))
        shares = places / places.sum(-1, keepdim=True).clamp(min=1.0)
        return shares.to(self.copies.dtype) @ self.copies


def key_width(config: Architecture) -> int:
    return config.vector_size + TRAITS * config.word_features


class Encoder(nn.Module):
    def __init__(self, config: Architecture) -> None:
        super().__init__()
        width, self.vector_size = config.encoder_hidden_size, config.vector_size
        self.inputs = 2 * config.vector_size + FEATURES if config.word_features else config.vector_size
        self.embed = Linear(self.inputs, width, bias=False) if self.inputs != width else None
        shape = width, config.encoder_ffn_dim, config.encoder_attention_heads, config.dropout
        self.layers = nn.ModuleList(EncoderLayer(*shape) for _ in range(config.encoder_layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor, mask: Tensor, lora: Lora) -> Tensor:
        scales = torch.full([self.inputs], self.vector_size**0.5, device=self.norm.weight.device)
        scales[2 * self.vector_size :] *= _FEATURE_SCALE
        x = (inputs[..., : self.inputs].float() * scales).to(self.norm.weight.dtype)
        if self.embed is not None:
            x = self.embed(x, lora)
        for layer in self.layers:
            x = layer(x, Places(mask=mask), lora)
        return self.norm(x)


class Decoder(nn.Module):
    def __init__(self, config: Architecture) -> None:
        super().__init__()
        width, source_width = config.decoder_hidden_size, config.encoder_hidden_size
        self.scale = config.vector_size**0.5
        self.embed = Linear(key_width(config), width)
        self.embed_copy = Linear(source_width, width, bias=False) if config.copy_words else None
        self.embed_shape = nn.Embedding(SHAPES, width) if config.predict_shapes else None
        shape = width, source_width, config.decoder_ffn_dim, config.decoder_attention_heads, config.dropout
        self.layers = nn.ModuleList(DecoderLayer(*shape) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(width)

    def embed_words(self, ids: Tensor, keys: Tensor, memory: Memory, lora: Lora) -> Tensor:
        """[B, n] ids as inputs. One that could have been copied also brings the states of where it stood."""
        x = look_up(
            torch.where(ids < len(keys), ids, UNKNOWN),
            keys[:, : self.embed.in_features],
            lambda vectors: self.embed(vectors.to(self.norm.weight.dtype) * self.scale, lora),
        )
        return x if memory.copies is None else x + memory.brought_by(ids)

    def forward(
        self,
        words: Tensor,
        shapes: Tensor,
        memory: Memory,
        lora: Lora,
        places: Places = _IN_A_ROW,
        past: Sequence[KeysValues] = (),
    ) -> tuple[Tensor, list[KeysValues]]:
        """The states, and each layer's keys and values with those of these words added."""
        x, present = words if self.embed_shape is None else words + self.embed_shape(shapes), []
        for layer, source, earlier in zip_longest(self.layers, memory.layers, past):
            x, longer = layer(x, places, earlier, source, memory.mask, lora)
            present.append(longer)
        return self.norm(x), present


class Head(nn.Module):
    """One softmax over output words, by their frozen vectors, and pointers into the source."""

    POINTER_WIDTH = 128

    def __init__(self, config: Architecture) -> None:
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

    def remember(self, states: Tensor, lora: Lora) -> Tensor | None:
        """The keys of the pointers."""
        if not self.copies:
            return None
        return torch.cat(self.pointer_keys(states, lora).mT.chunk(2, 1), -1) * self.POINTER_WIDTH**-0.5

    def forward(self, hidden: Tensor, keys: Tensor, memory: Memory, lora: Lora) -> Tensor:
        """Logits [B, n, V + 2S]."""
        logits = F.linear(self.project(hidden, lora), keys[:, : self.project.out_features])
        return torch.cat([logits, self.pointer_logits(hidden, memory, lora)], -1)

    def pointer_logits(self, hidden: Tensor, memory: Memory, lora: Lora) -> Tensor:
        if memory.pointer_keys is None:
            return hidden[..., :0]
        logits = self.pointer_query(hidden, lora) @ memory.pointer_keys
        return logits + (memory.pointers[:, None] == NOTHING).to(logits.dtype) * NEVER

    def shape_logits(self, hidden: Tensor, words: Tensor, lora: Lora) -> Tensor:
        """The case and spacing of `words`, the embedded words that `hidden` led to."""
        up, activate, down = self.shape
        return down(activate(up(torch.cat([hidden, words.to(hidden.dtype)], -1), lora)), lora)


class Network(NamedTuple):
    encoder: Encoder
    decoder: Decoder
    head: Head

    def read(self, inputs: Tensor, mask: Tensor, pointers: Tensor, lora: Lora) -> Memory:
        return self.remember(self.encoder(inputs, mask, lora), mask, pointers, lora)

    def remember(self, states: Tensor, mask: Tensor, pointers: Tensor, lora: Lora) -> Memory:
        layers = [cast(DecoderLayer, layer).cross.remember(states, lora) for layer in self.decoder.layers]
        copies = None if self.decoder.embed_copy is None else self.decoder.embed_copy(states, lora)
        return Memory(states, mask, layers, pointers, self.head.remember(states, lora), copies)
