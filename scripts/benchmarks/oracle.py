"""RCSLS in plain NumPy, straight from its definition: what ours is tested and timed against."""

import numpy as np

_ROWS = 2000


def rcsls(source: np.ndarray, target: np.ndarray, pairs: np.ndarray, steps: int = 10, rate: float = 25.0) -> np.ndarray:
    u, _, vh = np.linalg.svd(source[pairs[:, 0]].T @ target[pairs[:, 1]])
    matrix = u @ vh
    loss, gradient = rcsls_loss(matrix, source, target, pairs)
    for _ in range(steps):
        new_loss, new_gradient = rcsls_loss(matrix - rate * gradient, source, target, pairs)
        if new_loss > loss:
            rate /= 2
        else:
            matrix, loss, gradient = matrix - rate * gradient, new_loss, new_gradient
    return matrix


def rcsls_loss(
    matrix: np.ndarray, source: np.ndarray, target: np.ndarray, pairs: np.ndarray, k: int = 10
) -> tuple[float, np.ndarray]:
    mapped, loss, gradient = source @ matrix, 0.0, np.zeros_like(matrix)
    for start in range(0, len(pairs), _ROWS):
        words, glosses = pairs[start : start + _ROWS].T
        x, y = source[words], target[glosses]
        near_x = np.argpartition(mapped[words] @ target.T, -k)[:, -k:]
        near_y = np.argpartition(y @ mapped.T, -k)[:, -k:]
        loss += float((mapped[words] * (target[near_x].mean(1) - 2 * y) + mapped[near_y].mean(1) * y).sum())
        gradient += x.T @ (target[near_x].mean(1) - 2 * y) + source[near_y].mean(1).T @ y
    return loss / len(pairs), gradient / len(pairs)


def spaces(words: int, width: int, noise: float, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Two spaces in which word i translates word i: one is the other stretched, turned and blurred."""
    random = np.random.default_rng(seed)
    target = random.normal(size=(words, width)) / np.arange(1, width + 1) ** 0.3 + 0.1
    turn = np.linalg.qr(random.normal(size=(width, width)))[0] * random.uniform(0.5, 1.5, (width, 1))
    source = (target + noise * target.std() * random.normal(size=target.shape)) @ turn
    first, second = (
        (side / np.linalg.norm(side, axis=1, keepdims=True)).astype(np.float32) for side in (source, target)
    )
    return first, second
