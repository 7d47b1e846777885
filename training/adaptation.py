"""A LoRA adapter for the encoder, learnt from a few pairs and kept only as far as others bear it out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import torch
from torch import nn

from lexgraft.modeling import LexgraftForTranslation
from lexgraft.modeling.adapters import Adapter, attach, without_adapters
from lexgraft.modeling.batching import NOTHING, Batch, Sentences, by_length
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.words import Word

_NAME = "learning"
# Held-out pairs resemble the others, so they may ask for more than half. On other text, more does harm.
_STRENGTHS = 0.25, 0.5
_WORTH = 0.01  # the least fall in loss, in nats a word, for which an adapter is made stronger


class Example(NamedTuple):
    reader: Reader
    source: list[Word]
    english: list[Word]


@dataclass(frozen=True)
class AdapterSettings:
    rank: int = 5
    steps: int = 80
    batch_tokens: int = 512
    learning_rate: float = 1e-2


class Adaptation:
    """Works on its own copy of a base, so the caller's stays as it was."""

    def __init__(self, base: LexgraftForTranslation, settings: AdapterSettings) -> None:
        self.settings = settings
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self.model = LexgraftForTranslation(base.config, base.english)
            self.model.load_state_dict(without_adapters(base.state_dict()))
            self.model.to(base.device, base.dtype).eval().requires_grad_(False)
            self.weights = attach(self.model, _blank(self.model, settings.rank), _NAME)
        for weight in self.weights.values():
            weight.data = weight.data.float()  # small updates would vanish in bfloat16
        self.english = base.english_words

    def learn(self, examples: Sequence[Example]) -> None:
        settings, random = self.settings, Random(0)
        weights = [weight.requires_grad_() for weight in self.weights.values()]
        optimizer = torch.optim.AdamW(weights, settings.learning_rate, betas=(0.9, 0.98), weight_decay=0)
        batches, waiting = self._batches(examples), list[Batch]()
        for step in range(settings.steps):
            waiting = waiting or random.sample(batches, len(batches))
            rate = min((step + 1) / (0.1 * settings.steps), 1, 2 - 2 * step / settings.steps)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
            (self._loss(waiting.pop()) / settings.batch_tokens).backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()

    @torch.no_grad()
    def strength(self, *checks: Sequence[Example]) -> float:
        """How much of the adapter to keep: it grows for as long as the loss falls on every check."""
        learnt, sets = self.adapter(), [self._batches(examples) for examples in checks]
        kept, best = 0.0, [math.inf] * len(sets)
        for strength in (0.0, *_STRENGTHS):
            self._load(_scaled(learnt, strength))
            losses = [self._mean_loss(batches) for batches in sets]
            if not all(loss < before - _WORTH for loss, before in zip(losses, best, strict=True)):
                break
            kept, best = strength, losses
        self._load(learnt)
        return kept

    def adapter(self, strength: float = 1.0) -> Adapter:
        weights = {key: weight.detach().to("cpu", torch.bfloat16, copy=True) for key, weight in self.weights.items()}
        return _scaled(Adapter(self.settings.rank, self.settings.rank, weights), strength)

    def _load(self, adapter: Adapter) -> None:
        for key, weight in adapter.weights.items():
            self.weights[key].data.copy_(weight)

    def _batches(self, examples: Sequence[Example]) -> list[Batch]:
        sentences = Sentences([each[:2] for each in examples], self.english, [each.english for each in examples])
        keys = self.english.keys(self.model.device, self.model.dtype)
        return [sentences.batch(group, keys) for group in by_length(sentences.lengths, self.settings.batch_tokens)]

    def _loss(self, batch: Batch) -> torch.Tensor:
        batch = batch.to(self.model.device)
        return self.model.score(batch, self.model.encode(batch, _NAME))[0].sum()

    def _mean_loss(self, batches: list[Batch]) -> float:
        words = sum(int((batch.target != NOTHING).sum()) for batch in batches)
        return sum(self._loss(batch).item() for batch in batches) / words


def _blank(model: LexgraftForTranslation, rank: int) -> Adapter:
    """An adapter on every matrix of the encoder that changes nothing yet."""
    weights = {}
    for name, layer in model.encoder.named_modules(prefix="encoder"):
        if isinstance(layer, nn.Linear):
            weights[f"{name}.lora_A.weight"] = torch.randn(rank, layer.in_features) / math.sqrt(3 * layer.in_features)
            weights[f"{name}.lora_B.weight"] = torch.zeros(layer.out_features, rank)
    return Adapter(rank, rank, weights)


def _scaled(adapter: Adapter, strength: float) -> Adapter:
    weights = {key: weight * (strength if ".lora_B." in key else 1) for key, weight in adapter.weights.items()}
    return replace(adapter, weights=weights)
