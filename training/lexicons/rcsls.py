"""
Linear maps between word-vector spaces: Procrustes, and RCSLS (Joulin et al., 2018).

`source` [n, d] and `target` [m, e] are unit vectors, the most frequent words first. `pairs` [p, 2] indexes them.
A map is [d, e], and multiplies from the right.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from .neighbours import nearest

_SLOWEST = 1e-4


def procrustes(source: Tensor, target: Tensor, pairs: Tensor) -> Tensor:
    """The orthogonal map that brings the pairs closest."""
    u, _, vh = torch.linalg.svd(source[pairs[:, 0]].T @ target[pairs[:, 1]], full_matrices=False)
    return u @ vh


def rcsls(
    source: Tensor,
    target: Tensor,
    pairs: Tensor,
    steps: int = 10,
    rate: float = 25.0,
    k: int = 10,
    negatives: int = 200_000,
) -> Tensor:
    """Full-batch gradient descent from Procrustes. A step that raises the loss is undone, and the rate halved."""
    matrix = procrustes(source, target, pairs)
    loss, gradient = rcsls_loss(matrix, source, target, pairs, k, negatives)
    for _ in range(steps):
        tried = matrix - rate * gradient
        new_loss, new_gradient = rcsls_loss(tried, source, target, pairs, k, negatives)
        if new_loss <= loss:
            matrix, loss, gradient = tried, new_loss, new_gradient
        elif (rate := rate / 2) < _SLOWEST:
            break
    return matrix


def rcsls_loss(
    matrix: Tensor, source: Tensor, target: Tensor, pairs: Tensor, k: int = 10, negatives: int = 200_000
) -> tuple[float, Tensor]:
    """Minus the mean CSLS of the pairs, and its gradient."""
    # A word with several translations has the same neighbours each time, so they are found once.
    (words, word_uses), (glosses, gloss_uses) = (side.unique(return_counts=True) for side in pairs.T)
    x, y = source[words], target[glosses]
    near_x = _mean_of_nearest(x @ matrix, target[:negatives], k) * word_uses[:, None]
    near_y = _mean_of_nearest(y @ matrix.T, source[:negatives], k) * gloss_uses[:, None]
    gradient = (x.T @ near_x + near_y.T @ y - 2 * source[pairs[:, 0]].T @ target[pairs[:, 1]]) / len(pairs)
    return float((gradient * matrix).sum()), gradient  # with the neighbours fixed, the loss is linear


def _mean_of_nearest(queries: Tensor, keys: Tensor, k: int) -> Tensor:
    return F.embedding_bag(nearest(queries, keys, k)[1], keys, mode="mean")
