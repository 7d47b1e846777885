"""Word alignment for very few sentence pairs: IBM Model 1 with strong priors, and words that compete."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_matrix

Ids = Sequence[Sequence[int]]

_ROUNDS = 4
_BALANCING = 4
_EXCLUSIVE = 0.8  # at 1 a source word takes one counterpart at most; at 0, any number
_NOISE = 0.15  # weaker links are dropped
_DIAGONAL = 2.0  # how much like positions in the two sentences attract
_NULL = 0.02  # the pull of having no counterpart


def align(
    sources: Ids, targets: Ids, shape: tuple[int, int], prior: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> csr_matrix:
    """Expected links [source words, target words]. `prior` weighs pairs of word ids, from 0 to 1."""
    source_lengths, target_lengths = (np.array([len(ids) for ids in side]) for side in (sources, targets))
    source_ids, target_ids = np.concatenate(sources).astype(int), np.concatenate(targets).astype(int)

    # One cell for each source token and target token of the same pair.
    areas = source_lengths * target_lengths
    pair = np.repeat(np.arange(len(areas)), areas)
    row, column = np.divmod(np.arange(areas.sum()) - (areas.cumsum() - areas)[pair], target_lengths[pair])
    distance = np.abs((row + 0.5) / source_lengths[pair] - (column + 0.5) / target_lengths[pair])
    nearness = np.exp(-_DIAGONAL * distance).astype(np.float32)
    source_token = (source_lengths.cumsum() - source_lengths)[pair] + row
    target_token = (target_lengths.cumsum() - target_lengths)[pair] + column
    source, target = source_ids[source_token], target_ids[target_token]
    kinds, kind = np.unique(source * shape[1] + target, return_inverse=True)
    kind_source, kind_target = np.divmod(kinds, shape[1])
    belief = prior(kind_source, kind_target)[kind]

    # Each cell is judged by the other sightings of its words. Its own would let a rare word claim anything.
    sightings = np.sqrt(np.bincount(source_ids)[source] * np.bincount(target_ids)[target])
    links = 1 / np.maximum(source_lengths, target_lengths)[pair]
    for _ in range(_ROUNDS):
        elsewhere = (np.bincount(kind, links)[kind] - links).clip(min=0)
        scores = nearness * (elsewhere / sightings + belief)
        # Sinkhorn's balancing: words that are accounted for leave the rest to each other.
        offers = scores
        for _ in range(_BALANCING):
            demand = 1 / (np.bincount(target_token, offers) + _NULL)[target_token]
            links = offers * demand
            offers = scores * ((np.bincount(source_token, scores * demand) + _NULL) ** -_EXCLUSIVE)[source_token]
    links = np.where(links > _NOISE, links, 0)
    matrix = csr_matrix((np.bincount(kind, links), (kind_source, kind_target)), shape=shape, dtype=np.float32)
    matrix.eliminate_zeros()
    return matrix
