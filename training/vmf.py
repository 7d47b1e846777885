"""Von Mises-Fisher noise: the normal distribution of unit vectors. It prepares a base for badly mapped words."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lexgraft.modeling.batching import NOTHING, Batch
from lexgraft.modeling.lexicon import Lexicon

from .lexicons.mapped import by_frequency
from .lexicons.rcsls import procrustes


def sample_vmf(means: Tensor, kappa: float, random: np.random.Generator) -> Tensor:
    """One draw around each of the unit vectors `means` [n, d]. Zero vectors stay zero."""
    cosines = torch.from_numpy(_cosines(len(means), means.shape[1], kappa, random)).to(means)[:, None]
    generator = torch.Generator(means.device).manual_seed(int(random.integers(1 << 62)))
    noise = torch.randn(means.shape, generator=generator, device=means.device, dtype=means.dtype)
    aside = F.normalize(noise - (noise * means).sum(1, keepdim=True) * means)
    return cosines * means + (1 - cosines**2).sqrt() * aside * means.any(1, keepdim=True)


def with_noise(batch: Batch, width: int, kappa: float, random: np.random.Generator) -> Batch:
    """The batch with a fresh draw for the vector of each source word, wherever it stands."""
    is_word = batch.source != NOTHING
    table = batch.table[batch.source[is_word]].float()
    table[:, :width] = sample_vmf(F.normalize(table[:, :width]), kappa, random)
    places = is_word.flatten().cumsum(0).view_as(is_word) - 1
    return replace(batch, table=table, source=places.masked_fill(~is_word, NOTHING))


def estimate_kappa(first: Lexicon, second: Lexicon) -> float:
    """From two spaces of one language: how closely each word's two vectors agree once the spaces are aligned."""
    _, *places = np.intersect1d(first.words.hashes, second.words.hashes, return_indices=True)
    if len(places[0]) <= first.width:
        raise ValueError(f"The two spaces share {len(places[0])} words, and so few can be aligned in any way.")
    (source, source_rows), (target, target_rows) = map(by_frequency, (first, second), places, strict=True)
    pairs = torch.tensor(np.stack([source_rows[places[0]], target_rows[places[1]]], axis=1), device=source.device)
    cosine = float((source[pairs[:, 0]] @ procrustes(source, target, pairs) * target[pairs[:, 1]]).sum(1).mean())
    return cosine * (target.shape[1] - cosine**2) / max(1 - cosine**2, 1e-9)  # Banerjee et al., 2005


def _cosines(count: int, width: int, kappa: float, random: np.random.Generator) -> np.ndarray:
    """Of the angles to the mean, by Wood's rejection sampling (1994)."""
    free = width - 1
    b = free / (2 * kappa + np.sqrt(4 * kappa**2 + free**2))
    mode = (1 - b) / (1 + b)
    cosines = np.zeros(0)
    while len(cosines) < count:
        z = random.beta(free / 2, free / 2, count)
        w = (1 - (1 + b) * z) / (1 - (1 - b) * z)
        odds = kappa * (w - mode) + free * np.log((1 - mode * w) / (1 - mode**2))
        cosines = np.concatenate([cosines, w[odds >= np.log(random.random(count))]])
    return cosines[:count]
