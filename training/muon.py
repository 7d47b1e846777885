"""Muon, for hardware with bfloat16 and without."""

from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from lexgraft.modeling.devices import best_dtype, side_by_side


class Muon(torch.optim.Muon):
    """PyTorch's orthogonalises in bfloat16, which takes most of a step where that is emulated."""

    def __init__(self, weights: list[Tensor], rate: float, decay: float) -> None:
        super().__init__(weights, lr=rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        weights = [weight for weight in group["params"] if weight.grad is not None]
        device = group["params"][0].device
        if best_dtype(device) == torch.bfloat16:
            super().step()
        else:
            list(side_by_side(partial(self._update, group), weights, device))

    @torch.no_grad()
    def _update(self, group: dict[str, Any], weight: Tensor) -> None:
        gradient, rate = cast(Tensor, weight.grad), group["lr"]
        mean = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(gradient))
        mean.lerp_(gradient, 1 - group["momentum"])
        ahead = gradient.lerp(mean, group["momentum"])
        update = orthogonalised(
            ahead / ahead.norm().clamp(min=group["eps"]), group["ns_coefficients"], group["ns_steps"]
        )
        weight.mul_(1 - rate * group["weight_decay"]).sub_(update, alpha=rate * 0.2 * max(weight.shape) ** 0.5)


def orthogonalised(matrix: Tensor, coefficients: tuple[float, float, float], steps: int) -> Tensor:
    """
    Newton-Schulz steps on a matrix of norm 1. They change only its singular values, so they are taken on those,
    in half the time of the products.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T, coefficients, steps).T
    gram = (matrix @ matrix.T).nan_to_num_()  # the run's own check names a loss that is not finite
    gram.diagonal().add_(shift := 1 / len(gram))  # the solver can fail on a singular matrix
    values, vectors = torch.linalg.eigh(gram)
    (a, b, c), gains = coefficients, torch.ones_like(values)
    for _ in range(steps):
        squares = (values - shift) * gains**2
        gains *= a + b * squares + c * squares**2
    return (vectors * gains) @ vectors.T @ matrix
