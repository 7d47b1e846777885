"""RCSLS against the NumPy oracle, and its memory at full size."""

import resource
import time
from pathlib import Path

import numpy as np
import torch

from lexgraft.training.lexicons.neighbours import nn_accuracy
from lexgraft.training.lexicons.rcsls import rcsls

from . import oracle

_STEPS, _TESTED = 4, 2000


def run(data: Path) -> None:
    source, target = oracle.spaces(50_000, 300, noise=2.5)
    pairs = np.arange(20_000 + _TESTED)[:, None].repeat(2, axis=1)
    x, y, known, tested = map(torch.from_numpy, (source, target, pairs[:-_TESTED], pairs[-_TESTED:]))
    print(f"| 20,000 pairs, 50,000 words, {_STEPS} steps | Seconds | Held-out accuracy |\n|---|---|---|")
    for name, fit in [
        ("lexgraft", lambda: rcsls(x, y, known, _STEPS, rate=1)),
        ("NumPy", lambda: torch.from_numpy(oracle.rcsls(source, target, known.numpy(), _STEPS, rate=1))),
    ]:
        start, matrix = time.perf_counter(), fit()
        print(f"| {name} | {time.perf_counter() - start:.1f} | {nn_accuracy(x @ matrix, y, tested):.1%} |", flush=True)


def run_full_size(data: Path) -> None:
    source, target = (torch.nn.functional.normalize(torch.randn(200_000, 300)) for _ in range(2))
    start = time.perf_counter()
    rcsls(source, target, torch.arange(50_000)[:, None].expand(-1, 2), steps=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"One step at 50,000 pairs and 200,000 words a side: {time.perf_counter() - start:.0f} s, {peak:.1f} GB")
