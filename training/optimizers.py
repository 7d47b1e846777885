"""Optimisers, and the schedule of their rate."""

import math
from collections.abc import Callable
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from .muon import Muon
from .recipe import TrainingSettings

_BETAS = 0.9, 0.98


def rate_factor(step: int, done: float, warmup: int, cooldown: float | None) -> float:
    """
    Linear warm-up. Then a plateau, and a linear fall to 0 over the last `cooldown` of the run, of which the share
    `done` is past; or with no cooldown, the papers' inverse square root.
    """
    warm = (step + 1) / max(warmup, 1)
    return min(warm, 1 / math.sqrt(warm)) if cooldown is None else min(1, warm, (1 - done) / max(cooldown, 1e-9))


def plain_adam(weights: list[Tensor]) -> Callable[[float], None]:
    """Takes a step at a given rate. `torch.optim`'s classes import PyTorch's compiler, which takes over a second."""
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counts = [weight.new_zeros(()) for weight in weights]
    step = partial(adamw, beta1=_BETAS[0], beta2=_BETAS[1], eps=1e-8, weight_decay=0, amsgrad=False, maximize=False)

    @torch.no_grad()
    def update(rate: float) -> None:
        gradients = [cast(Tensor, weight.grad) for weight in weights]
        step(weights, gradients, means, squares, [], counts, fused=True, lr=rate)

    return update


def make_optimizers(model: nn.Module, settings: TrainingSettings) -> list[torch.optim.Optimizer]:
    """AdamW, or Muon for the layers' matrices, which it trains in far fewer steps, and AdamW for the rest."""
    rate, decay, weights = settings.learning_rate, settings.weight_decay, dict(model.named_parameters())
    if settings.optimizer == "adam":
        return [torch.optim.AdamW(weights.values(), lr=rate, betas=_BETAS, weight_decay=decay, fused=True)]
    hidden = {name: weight for name, weight in weights.items() if ".layers." in name and weight.ndim == 2}
    others = [weight for name, weight in weights.items() if name not in hidden]
    return [
        Muon(list(hidden.values()), rate, decay),
        torch.optim.AdamW(others, lr=rate, betas=_BETAS, weight_decay=0.01, fused=True),
    ]
