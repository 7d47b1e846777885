"""Semi-supervised dictionary induction, after vecmap (Artetxe et al., 2018). Shapes are as in `rcsls`."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from .neighbours import csls
from .rcsls import procrustes

_CANDIDATES = 32
_FIRST_KEPT = 0.1  # the share of candidates that are not dropped. It doubles whenever learning stalls
_PROGRESS = 1e-4


def induce(source: Tensor, target: Tensor, seed: Tensor, words: int = 20_000, patience: int = 2) -> Tensor:
    """
    The `seed` pairs, and those found among the most frequent `words` by mapping and matching in turn.
    vecmap waits 50 rounds before it calls a stall, which a search that starts from a dictionary does not need.
    """
    source, target = (F.normalize(side - side.mean(0)) for side in (source, target))
    generator = torch.Generator().manual_seed(0)
    pairs, kept, best, stalled = seed, _FIRST_KEPT, -math.inf, 0
    while True:
        mapped, english = source[:words] @ procrustes(source, target, pairs), target[:words]
        forward, backward = csls(mapped, english, _CANDIDATES), csls(english, mapped, _CANDIDATES)
        fit = float((mapped * english[forward[:, 0]]).sum(1).mean() + (english * mapped[backward[:, 0]]).sum(1).mean())
        best, stalled = (fit, 0) if fit > best + _PROGRESS else (best, stalled + 1)
        if stalled >= patience and kept == 1:
            # Only words that choose each other are sure enough to be handed on.
            found = _survivors(forward, 1, generator)
            mutual = found[backward[found[:, 1], 0] == found[:, 0]]
            return torch.cat([seed, mutual]).unique(dim=0)
        if stalled >= patience:
            kept, stalled = min(2 * kept, 1), 0
        pairs = torch.cat([seed, _survivors(forward, kept, generator), _survivors(backward, kept, generator).flip(1)])


def _survivors(ranked: Tensor, kept: float, generator: torch.Generator) -> Tensor:
    """[n, 2]: each word with its best candidate that is not dropped."""
    first = (torch.rand(ranked.shape, generator=generator) < kept).byte().argmax(1).to(ranked.device)
    rows = torch.arange(len(ranked), device=ranked.device)
    return torch.stack([rows, ranked[rows, first]], dim=1)
