"""Optimisers, and the schedule of their rate."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.overrides import TorchFunctionMode

from lexgraft.modeling.devices import best_dtype

from .recipe import TrainingSettings

_BETAS = 0.9, 0.98


class Muon(torch.optim.Muon):
    """PyTorch's always orthogonalises in bfloat16, which takes most of a step where that is emulated."""

    def step(self, closure: Any = None) -> Any:
        with _InBestPrecision():
            return super().step(closure)


class _InBestPrecision(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func is torch.Tensor.to and kwargs and kwargs.get("dtype") == torch.bfloat16:
            kwargs = kwargs | {"dtype": best_dtype(args[0].device)}
        return func(*args, **kwargs or {})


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
        Muon(list(hidden.values()), lr=rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=rate, betas=_BETAS, weight_decay=0.01, fused=True),
    ]
