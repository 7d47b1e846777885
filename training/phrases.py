"""Counts a base's English into `Phrases`, with interpolated Kneser-Ney smoothing."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from xxhash import xxh3_64_intdigest

from lexgraft.modeling.phrases import ANY, ORDER, Phrases, hash_contexts, hash_phrases
from lexgraft.modeling.vocabulary import END, START, UNKNOWN, Vocabulary
from lexgraft.modeling.words import divide, fold, split

_DISCOUNT = 0.8
_FEWEST = 1, 3, 4, 6  # sightings that a phrase of each length needs. Rarer ones fill the table and add nothing
_AT_ONCE = 1 << 20  # words


def count_phrases(sentences: Iterable[str], vocabulary: Vocabulary) -> Phrases:
    ids = np.fromiter(_ids(sentences, vocabulary), np.int32)
    rows = sliding_window_view(ids, ORDER)[ids[ORDER - 1 :] != START, ::-1]  # each word, then those before it

    # From the longest phrases down. A shorter one counts once for each word that it follows.
    levels = []
    seen: np.ndarray = np.ones(len(rows))
    for length in range(ORDER, 0, -1):
        _, first, shorter, kinds = np.unique_all(_hashes(rows, length)[1])
        rows, seen = rows[first], np.bincount(shorter, seen)
        # Only START can come before START, so such a phrase keeps its sightings.
        levels.append((length, rows, seen, np.where(rows[:, length - 1] == START, seen, kinds), shorter))

    *longer, (_, rows, seen, counts, below) = levels
    probabilities = counts / counts.sum()
    entries = [(_hashes(rows, 1)[1], np.log(probabilities * seen.sum() / seen), seen)]
    for length, rows, seen, counts, shorter in reversed(longer):
        contexts, hashes = _hashes(rows, length)
        contexts, groups = np.unique_inverse(contexts)
        is_kept, totals = seen >= _FEWEST[length - 1], np.bincount(groups, counts)
        own = is_kept * (counts - _DISCOUNT) / totals[groups]
        left = 1 - np.bincount(groups, own)  # of each context, for the shorter phrases to share
        shared = left[groups] * probabilities[below]
        probabilities, below = own + shared, shorter
        entries.append((hashes[is_kept], np.log(probabilities / shared)[is_kept], seen[is_kept]))
        entries.append((hash_phrases(contexts, ANY), np.log(left), np.bincount(groups, seen)))
    hashes, values, counts = map(np.concatenate, zip(*entries, strict=True))
    return Phrases.build(hashes, values, counts, len(vocabulary))


def _ids(sentences: Iterable[str], vocabulary: Vocabulary) -> Iterator[int]:
    @lru_cache(1 << 20)
    def ids_of(chunk: str) -> list[int]:
        return [vocabulary.ids.get(fold(word.text), UNKNOWN) for word in divide(split(chunk), vocabulary.knows)]

    seen = set[int]()
    for sentence in sentences:
        if (key := xxh3_64_intdigest(sentence.encode())) not in seen:  # many corpora have the same English
            seen.add(key)
            yield from [*[START] * (ORDER - 1), *(each for chunk in sentence.split() for each in ids_of(chunk)), END]


def _hashes(rows: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the contexts of the phrases of that length, and of the phrases."""
    parts = np.array_split(rows[:, 1:], len(rows) // _AT_ONCE + 1)
    contexts = np.concatenate([hash_contexts(part)[:, length - 1].copy() for part in parts])
    return contexts, hash_phrases(contexts, rows[:, 0])
