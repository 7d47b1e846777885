"""What a search asks of the network, as functions of tensors alone. Each of B sentences has n hypotheses."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from .attention import KeysValues
from .layers import Places
from .linear import NO_LORA, Lora, deferred, linear_frozen, linear_picked, linear_unrounded, made_by, pick
from .network import NEVER, Memory, Network
from .rest import Rest
from .shortlist import GUESSABLE, NEAR, Near, Sketch
from .topk import top
from .vocabulary import END, START

Array = Any  # NumPy's to the search, and a tensor to the network
_COMMONEST = 32  # words. Rounding the key of one like "the" would tilt every sentence the same way


class Columns(NamedTuple):
    """A step scores F common words, then C that are listed for the sentence, the rest as one, and its 2S pointers."""

    listed: Array  # [B, C]: rows of the keys
    bias: Array  # [B, 1, C]: NEVER for padding, and for words that can only be copied
    pointers: Array  # [B, 1, 2S]: the column of the word that each pointer writes
    weights: Array  # [B, 1, F + C + 1 + 2S]: factors on the probabilities, 0 for what is no word to write


class Copies(NamedTuple):
    """`Memory.brought_by`, for all that can be copied. So a step reads one row, and not the whole source."""

    ids: Tensor  # [B, 1, 1 + 2S]: START, which brings nothing and stands for all other words, and the pointers'
    brought: Tensor  # [B, 1 + 2S, width]

    @classmethod
    def of(cls, memory: Memory) -> Self:
        ids = torch.cat([memory.pointers[:, :1] * 0 + START, memory.pointers], -1)
        return cls(ids[:, None], memory.brought_by(ids))

    def brought_by(self, ids: Tensor) -> Tensor:
        return torch.take_along_dim(self.brought, (ids[..., None] == self.ids).float().argmax(-1, keepdim=True), 1)


class Source(NamedTuple):
    memory: Memory  # without its states and copies
    copies: Copies | None
    pointers: Tensor  # these two as in `Columns`
    weights: Tensor
    keys: tuple[Tensor, ...]  # of the listed words, as `pick` gives them


class Past(NamedTuple):
    """The words of all a sentence's hypotheses share one cache, which therefore needs no reordering."""

    hidden: Array  # [B, n, width]: the states that led to the last words
    layers: list[KeysValues]


class Last(NamedTuple):
    ids: Array  # [B, n]: each hypothesis's last word
    positions: Array  # [B, n]
    reads: Array  # [B, 1, n, places]: each one's own words, among the cache's and these
    blocked: Array  # [B, n, any]: columns that must not come next


class Found(NamedTuple):
    shapes: Array  # [B, n]: of the last words
    probs: Array  # [B, n, k + 1]: of the likeliest next words, and then of the end
    columns: Array  # [B, n, k + 1]: theirs


@dataclass(frozen=True, eq=False)
class Steps:
    network: Network
    keys: Tensor  # [V, key width]: of all output words
    common: int  # F
    choices: int  # k
    rest: Rest | None  # of the words beyond F, if there are any

    @property
    def dtype(self) -> torch.dtype:
        return self.network.decoder.norm.weight.dtype

    @property
    def head_keys(self) -> Tensor:
        return self.keys[:, : self.network.head.project.out_features]

    def near(self, queries: Tensor, meanings: Tensor, sketch: Sketch) -> Near:
        """The words nearest to each query. Both inputs are [words, key width]."""
        scores = linear_frozen(linear_frozen(queries.to(self.dtype), sketch.basis), sketch.keys)
        ids = top(scores, min(NEAR, len(sketch.keys)))[1]
        return Near(ids, (F.embedding(ids, self.keys).float() * meanings[:, None]).sum(-1, keepdim=False))

    def encode(self, inputs: Tensor, mask: Tensor, lora: Lora) -> Tensor:
        return self.network.encoder(inputs, mask, lora).float()

    def guess(self, states: Tensor) -> Tensor:
        """From some source words' states [words, width], the likeliest English of each beyond the common words."""
        (encoder, _, head), keys = self.network, self.head_keys[self.common : GUESSABLE]
        assert head.guess is not None
        scores = linear_frozen(deferred(made_by(states, encoder.norm), head.guess, NO_LORA), keys)
        return top(scores, min(NEAR, len(keys)))[1] + self.common

    def begin(
        self, states: Tensor, mask: Tensor, pointers: Tensor, columns: Columns, lora: Lora
    ) -> tuple[Source, Past]:
        memory = self.network.remember(made_by(states, self.network.encoder.norm), mask, pointers, lora)
        # No state leads to the start, so any values will do.
        hidden = memory.states[:, :1][..., :1] * self.network.decoder.norm.weight
        like = deferred(self.network.decoder.norm(hidden[:, :0]), self.network.head.project, lora)
        keys = pick(columns.listed, self.head_keys, columns.bias, like)
        empty = [KeysValues(*(each[:, :, :0] for each in layer)) for layer in memory.layers]
        copies = None if memory.copies is None else Copies.of(memory)
        memory = memory._replace(states=memory.states[:, :0], copies=None)
        return Source(memory, copies, columns.pointers, columns.weights, keys), Past(hidden, empty)

    def step(self, source: Source, past: Past, last: Last, lora: Lora) -> tuple[Found, Past]:
        (_, decoder, head), (memory, copies, pointers, weights, listed_keys) = self.network, source
        words = decoder.embed_words(last.ids, self.keys, memory, lora)
        words = words + copies.brought_by(last.ids) if copies else words
        shapes = head.shape_logits(past.hidden, words, lora).argmax(-1) if head.shapes else last.ids * 0
        shapes = torch.where(last.ids == START, 0, shapes)
        hidden, layers = decoder(words, shapes, memory, lora, Places(last.positions, last.reads), past.layers)

        queries = deferred(hidden, head.project, lora)
        few = min(_COMMONEST, self.common // 2)
        commonest = linear_unrounded(queries, self.head_keys[:few])
        common = linear_frozen(queries, self.head_keys[few : self.common])
        listed = linear_picked(queries, listed_keys)
        rest = self.rest.logit(queries) if self.rest else hidden[..., :1] * 0.0 + NEVER
        logits = torch.cat([commonest, common, listed, rest, head.pointer_logits(hidden, memory, lora)], -1)
        probs = logits.softmax(-1, torch.float32)
        ending = probs[..., END : END + 1].clone()
        if head.copies:  # a word's probability is that of its column and of its pointers together
            pointing = probs[..., -pointers.size(-1) :].clone()
            probs = probs.scatter_add_(-1, pointers.expand_as(pointing), pointing)
        best, chosen = top(probs.mul_(weights).scatter_(-1, last.blocked, 0), self.choices)
        found = Found(shapes, torch.cat([best, ending + 1e-30], -1), F.pad(chosen, (0, 1), value=END))
        return found, Past(hidden, layers)
