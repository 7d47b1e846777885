"""Nearest neighbours among word vectors, a few queries at a time, on the device that the vectors are on."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.nn import functional as F

from lexgraft.modeling.devices import best_dtype
from lexgraft.modeling.topk import top

_SCORES_AT_ONCE = {"cpu": 1 << 24, "cuda": 1 << 28}
_SPARE = 6  # candidates beyond k, for the near ties that low precision may put in the wrong order


def nearest(queries: Tensor, keys: Tensor, k: int, bias: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The k largest dot products, plus `bias`, of each of `queries` [n, d] with `keys` [m, d], and their keys."""
    k, fast = min(k, len(keys)), best_dtype(keys.device)
    # Without what all keys share, low precision tells them apart far better.
    rough = (keys - keys.mean(0)).to(fast)
    rough_bias = None if bias is None else (bias - bias.mean()).to(fast)
    rows = min(_SCORES_AT_ONCE.get(keys.device.type, _SCORES_AT_ONCE["cpu"]) // len(keys) + 1, 2048)
    scores, found = queries.new_empty(len(queries), k), queries.new_empty(len(queries), k, dtype=torch.long)
    buffer = rough.new_empty(min(rows, len(queries)), len(keys))  # a new one each time would cost page faults
    for start in range(0, len(queries), rows):
        chunk = queries[start : start + rows]
        products = torch.mm(chunk.to(fast), rough.T, out=buffer[: len(chunk)])
        _, candidates = top(products if rough_bias is None else products.add_(rough_bias), min(k + _SPARE, len(keys)))
        exact = (F.embedding(candidates, keys) @ chunk[..., None])[..., 0] + (0 if bias is None else bias[candidates])
        scores[start : start + rows], places = exact.topk(k)
        found[start : start + rows] = candidates.gather(1, places)
    return scores, found


def csls(queries: Tensor, keys: Tensor, k: int = 1, sources: Tensor | None = None, neighbourhood: int = 10) -> Tensor:
    """
    Each query's k best keys by cross-domain similarity local scaling (Conneau et al., 2018), which discounts keys
    that are near to everything. `sources` is the queries' whole language, if they are only part of it.
    """
    crowding = nearest(keys, queries if sources is None else sources, neighbourhood)[0].mean(1)
    return nearest(queries, keys, k, -crowding / 2)[1]


def nn_accuracy(mapped: Tensor, english: Tensor, pairs: Tensor, words: int | None = None) -> float:
    """
    The share of the source words in `pairs` [n, 2] whose nearest English word is one of their translations.
    `words` is the size of the whole test dictionary: words that have no vector count as wrong.
    """
    right = defaultdict(set)
    for source, target in pairs.tolist():
        right[source].add(target)
    found = nearest(mapped[list(right)], english, 1)[1][:, 0].tolist()
    return sum(word in senses for word, senses in zip(found, right.values(), strict=True)) / max(words or len(right), 1)
