"""A LoRA adapter for the encoder, learnt from a few pairs and kept only as far as others bear it out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import torch
from torch import nn

from lexgraft.modeling import LexgraftForTranslation
from lexgraft.modeling.adapters import Adapter, attach, without_adapters
from lexgraft.modeling.batching import Batch, Sentences, by_length
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.words import Word

from .optimizers import rate_factor

_NAME = "learning"
_BATCH = 2048  # tokens at a time, in a step that has more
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
    step_tokens: int = 512  # padding included. If all the examples have fewer, each step is on them all
    learning_rate: float = 1e-2
    warmup: int = 8
    cooldown: float | None = 0.5  # see `rate_factor`
    train_projection: bool = False  # train G too, and then discard its update: it absorbs what would be overfitted


PAPER = AdapterSettings(5, 200, 102_400, 5e-3, warmup=100, cooldown=None, train_projection=True)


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
        settings, projection = self.settings, self.model.head.project
        weights, original = list(self.weights.values()), projection.weight.data
        if settings.train_projection:
            projection.weight.data = original.to(torch.float32, copy=True)
            weights.append(projection.weight)
        optimizer = torch.optim.AdamW(
            [weight.requires_grad_() for weight in weights], betas=(0.9, 0.98), weight_decay=0
        )
        for step, batches in zip(range(settings.steps), self._steps(examples), strict=False):
            factor = rate_factor(step, step / settings.steps, settings.warmup, settings.cooldown)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * factor
            for batch in batches:
                with torch.autocast(self.model.device.type, original.dtype, original.dtype != projection.weight.dtype):
                    loss = self._loss(batch)
                (loss / (len(batches) * min(settings.step_tokens, _BATCH))).backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
        projection.weight.requires_grad_(False).data = original

    def _steps(self, examples: Sequence[Example]) -> Iterator[list[Batch]]:
        batches, random = self._batches(examples), Random(0)
        size = max(self.settings.step_tokens // _BATCH, 1)
        while True:
            shuffled = random.sample(batches, len(batches))
            yield from (shuffled[start : start + size] for start in range(0, len(shuffled), size))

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
        groups = by_length(sentences.lengths, min(self.settings.step_tokens, _BATCH))
        return [sentences.batch(group, keys) for group in groups]

    def _loss(self, batch: Batch) -> torch.Tensor:
        batch = batch.to(self.model.device)
        return self.model.score(batch, self.model.encode(batch, _NAME))[0].sum()

    def _mean_loss(self, batches: list[Batch]) -> float:
        words = sum(int(batch.words) for batch in batches)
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
