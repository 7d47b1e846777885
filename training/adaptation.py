"""Learning a LoRA adapter, and how much of it held-out pairs bear out. The base is left as it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain, count
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lexgraft.modeling.adapters import Adapter
from lexgraft.modeling.batching import Batch, Sentences
from lexgraft.modeling.core import Core
from lexgraft.modeling.devices import side_by_side
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.linear import NO_LORA, Linear, Lora
from lexgraft.modeling.words import Word

from .data.sampling import sampled_batches
from .optimizers import plain_adam, rate_factor

_BATCH = 2048  # tokens at a time, in a step that has more
# Held-out pairs resemble the others, so they may ask for more than a third. On other text, more does harm.
_STRENGTHS = 1 / 6, 1 / 3
_WORTH = 0.01  # the least fall in loss, in nats a word, for which an adapter is made stronger


class Example(NamedTuple):
    reader: Reader
    source: list[Word]
    target: list[Word]


@dataclass(frozen=True)
class AdapterSettings:
    steps: int
    step_tokens: int  # padding included. If all the examples have fewer, each step is on them all
    learning_rate: float
    warmup: int
    cooldown: float | None = 0.5  # see `rate_factor`
    rank: int = 5
    layers: tuple[str, ...] = ("encoder",)  # how the names of the adapted layers begin
    common_words: int = 1 << 30  # the English words that are scored, beside the examples' own
    train_projection: bool = False  # train G too, and then discard its update: it absorbs what would be overfitted

    @property
    def batch_tokens(self) -> int:
        """A step has two batches at least, to run side by side."""
        return min(self.step_tokens // 2, _BATCH)


FEW_SHOT = AdapterSettings(steps=64, step_tokens=512, learning_rate=1e-2, warmup=8, common_words=4096)
PAPER = AdapterSettings(200, 102_400, learning_rate=5e-3, warmup=100, cooldown=None, train_projection=True)


def batches_of(model: Core, examples: Sequence[Example], settings: AdapterSettings) -> list[Batch]:
    """Into English."""
    sentences = Sentences([each[:2] for each in examples], model.english_words, [each.target for each in examples])
    return sampled_batches(
        sentences, settings.batch_tokens, range(min(settings.common_words, len(model.english_words)))
    )


def learn(model: Core, batches: Sequence[Batch], settings: AdapterSettings) -> Adapter:
    kept = _blank(model, settings)
    weights, lora = [weight.requires_grad_() for pair in kept.values() for weight in pair], dict(kept)
    if settings.train_projection:  # as an update of full rank
        change = torch.zeros_like(model.head.project.weight, dtype=torch.float32, requires_grad=True)
        lora[model.head.project.name] = torch.eye(change.shape[1], device=model.device), change
        weights.append(change)
    update = plain_adam(weights)

    def gradients(batch: Batch) -> Sequence[Tensor]:
        return torch.autograd.grad(_loss(model, batch, lora) / settings.batch_tokens, weights, materialize_grads=True)

    for step, drawn in zip(range(settings.steps), _steps(batches, settings), strict=False):
        for weight, *parts in zip(weights, *side_by_side(gradients, drawn, model.device), strict=True):
            weight.grad = torch.stack(parts).mean(0)
        nn.utils.clip_grad_norm_(weights, 1.0)
        update(settings.learning_rate * rate_factor(step, step / settings.steps, settings.warmup, settings.cooldown))
    return Adapter(
        {
            name: (a.detach().to("cpu", torch.bfloat16), b.detach().to("cpu", torch.bfloat16))
            for name, (a, b) in kept.items()
        }
    )


def strength_of(model: Core, adapter: Adapter, checks: Sequence[Sequence[Batch]]) -> float:
    """How much of the adapter to keep: it grows for as long as the loss falls on every check."""
    kept, best = 0.0, [math.inf] * len(checks)
    for strength in (0.0, *_STRENGTHS):
        losses = [_mean_loss(model, adapter.scaled(strength) if strength else None, batches) for batches in checks]
        if not all(loss < before - _WORTH for loss, before in zip(losses, best, strict=True)):
            break
        kept, best = strength, losses
    return kept


def _mean_loss(model: Core, adapter: Adapter | None, batches: Sequence[Batch]) -> float:
    lora = adapter.on(model.device, model.dtype) if adapter else NO_LORA

    @torch.no_grad()
    def loss(batch: Batch) -> float:
        return _loss(model, batch, lora).item()

    return sum(side_by_side(loss, batches, model.device)) / sum(int(batch.words) for batch in batches)


def _loss(model: Core, batch: Batch, lora: Lora) -> Tensor:
    batch = batch.to(model.device)
    return model.score(batch, model.encode(batch, lora), lora)[0].sum()


def _steps(batches: Sequence[Batch], settings: AdapterSettings) -> Iterator[Sequence[Batch]]:
    """Each is full, also at the end of a pass. A batch on its own would take all threads, and round differently."""
    random, size = Random(0), min(settings.step_tokens // settings.batch_tokens, len(batches))
    return batched(chain.from_iterable(random.sample(batches, len(batches)) for _ in count()), size, strict=True)


def _blank(model: Core, settings: AdapterSettings) -> Lora:
    """Factors that change nothing yet. They are float32, since small updates would vanish in bfloat16."""
    generator, factors = torch.Generator().manual_seed(0), {}
    for layer in model.modules():
        if isinstance(layer, Linear) and layer.name.startswith(settings.layers):
            a = torch.randn(settings.rank, layer.in_features, generator=generator) / math.sqrt(3 * layer.in_features)
            factors[layer.name] = (
                a.to(model.device),
                torch.zeros(layer.out_features, settings.rank, device=model.device),
            )
    return factors
