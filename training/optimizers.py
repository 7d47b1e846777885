"""Optimisers, and the schedule of their rate."""

import math

import torch
from torch import nn

from .recipe import TrainingSettings


def rate_factor(step: int, done: float, warmup: int, cooldown: float | None) -> float:
    """
    Linear warm-up. Then a plateau, and a linear fall to 0 over the last `cooldown` of the run, of which the share
    `done` is past; or with no cooldown, the papers' inverse square root.
    """
    warm = (step + 1) / max(warmup, 1)
    return min(warm, 1 / math.sqrt(warm)) if cooldown is None else min(1, warm, (1 - done) / max(cooldown, 1e-9))


def make_optimizers(model: nn.Module, settings: TrainingSettings) -> list[torch.optim.Optimizer]:
    """AdamW, or Muon for the layers' matrices, which it trains in far fewer steps, and AdamW for the rest."""
    rate, decay, weights = settings.learning_rate, settings.weight_decay, dict(model.named_parameters())
    if settings.optimizer == "adam":
        return [torch.optim.AdamW(weights.values(), lr=rate, betas=(0.9, 0.98), weight_decay=decay, fused=True)]
    hidden = {name: weight for name, weight in weights.items() if ".layers." in name and weight.ndim == 2}
    others = [weight for name, weight in weights.items() if name not in hidden]
    return [
        torch.optim.Muon(list(hidden.values()), lr=rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]
