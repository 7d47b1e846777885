"""Character n-grams: fastText's rows, and the search for words that are spelt alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy.sparse import csr_matrix, vstack
from sparse_dot_topn import sp_matmul_topn

from .storage import Rows

_AT_ONCE = 20_000  # words; hashing takes 3 kB for each
_FNV_OFFSET, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)


def count_ngrams(words: Sequence[str], shortest: int, longest: int, buckets: int) -> csr_matrix:
    """[words, buckets]: the n-grams of each `<word>`, hashed exactly as fastText does."""
    if len(words) > _AT_ONCE:
        parts = (words[start : start + _AT_ONCE] for start in range(0, len(words), _AT_ONCE))
        return vstack([count_ngrams(part, shortest, longest, buckets) for part in parts], format="csr")
    data = np.frombuffer("".join(f"<{word}>" for word in words).encode(), dtype=np.int8)
    signed = data.astype(np.uint32)  # fastText sign-extends its bytes
    starts = np.flatnonzero((data & -64) != -128)  # of characters
    widths = np.diff(starts, append=len(data))
    lengths = np.array([len(word) + 2 for word in words], dtype=np.int64)
    owners = np.repeat(np.arange(len(words)), lengths)
    ends = np.cumsum(lengths)[owners]

    # All n-grams grow together, one character a round; `last` is where each now ends.
    last = np.arange(len(starts))
    hashes = np.full(len(starts), _FNV_OFFSET)
    rows, columns = [], []
    for size in range(1, longest + 1):
        for byte in range(widths.max(initial=0)):
            mixed = (hashes ^ signed.take(starts[last] + byte, mode="clip")) * _FNV_PRIME
            hashes = np.where(widths[last] > byte, mixed, hashes)
        room = last + 1 < ends[last]
        if size >= shortest:
            kept = slice(None) if size > 1 else room & np.roll(room, 1)  # not "<" or ">" alone
            rows.append(owners[last][kept])
            columns.append(hashes[kept] % buckets)
        last, hashes = last[room] + 1, hashes[room]
    cells = np.concatenate(rows), np.concatenate(columns)
    return csr_matrix((np.ones(len(cells[0]), np.float32), cells), shape=(len(words), buckets))


def compact(matrix: csr_matrix) -> tuple[csr_matrix, np.ndarray]:
    """The matrix without its empty columns, and the indices of the others."""
    used, columns = np.unique(matrix.indices, return_inverse=True)
    return csr_matrix((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], len(used))), used


@dataclass(frozen=True, eq=False)
class NgramRows:
    """A fastText n-gram table from which any rows may have been pruned."""

    shape: np.ndarray  # shortest n-gram, longest n-gram, buckets
    buckets: np.ndarray  # those that have a row, ascending
    rows: Rows

    def sum(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each word's rows, and the share of its n-grams that have one."""
        counts, used = compact(count_ngrams(words, *self.shape.tolist()))
        places = np.searchsorted(self.buckets, used).clip(max=len(self.buckets) - 1)
        kept = self.buckets[places] == used
        return counts[:, kept] @ self.rows[places[kept]], counts @ kept / (counts @ np.ones(len(used))).clip(min=1)


class Relatives:
    """Finds the known words that another is spelt most like: mostly other forms of its stem."""

    SHAPE = 2, 4, 1 << 20
    CANDIDATES = 12  # fetched by shared n-grams, then compared letter by letter
    COMMON = 1500  # an n-gram in more words than this costs much and tells little
    KEPT = 6
    SHARPNESS = 16.0

    def __init__(self, words: Sequence[str]) -> None:
        self.words = np.array(words, dtype=object)
        counts = count_ngrams(words, *self.SHAPE)
        spread = np.bincount(counts.indices, minlength=counts.shape[1])
        self.rarity = (np.log((len(words) + 2) / (spread + 1)) * (spread <= self.COMMON)).astype(np.float32)
        self.index = self._weigh(counts).T.tocsr()

    def find(self, words: Sequence[str]) -> tuple[csr_matrix, np.ndarray]:
        """Weights [words, known] that sum to 1 or 0, and the best match's closeness. None matches itself."""
        queries, used = compact(self._weigh(count_ngrams(words, *self.SHAPE)))  # the product copies its operands
        found = sp_matmul_topn(queries, self.index[used], top_n=self.CANDIDATES).tocoo()
        alike = cpdist(
            np.array(words, dtype=object)[found.row],
            self.words[found.col],
            scorer=Indel.normalized_similarity,
        )
        slots = found.row, np.arange(found.nnz) - np.searchsorted(found.row, found.row)
        scores = np.zeros((len(words), self.CANDIDATES), np.float32)
        known = np.zeros(scores.shape, np.int64)
        scores[slots] = (found.data + alike) / 2 * (alike < 1)
        known[slots] = found.col

        best = np.argsort(-scores, axis=1, kind="stable")[:, : self.KEPT]
        scores, known = np.take_along_axis(scores, best, 1), np.take_along_axis(known, best, 1)
        weights = np.exp(self.SHARPNESS * (scores - scores[:, :1])) * (scores > 0)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
        pointers = np.arange(len(words) + 1) * self.KEPT
        matrix = csr_matrix((weights.ravel(), known.ravel(), pointers), shape=(len(words), len(self.words)))
        matrix.eliminate_zeros()
        return matrix, scores[:, 0]

    def _weigh(self, counts: csr_matrix) -> csr_matrix:
        """Unit tf-idf rows."""
        weights = self.rarity[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        norms = np.sqrt(np.bincount(rows, weights**2)).clip(min=1e-9)
        counts.data = (weights / norms[rows]).astype(np.float32)
        counts.eliminate_zeros()
        return counts
