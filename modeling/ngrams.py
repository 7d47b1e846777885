"""Character n-grams: fastText's rows, and the search for words that are spelt alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy.sparse import csr_matrix, vstack
from sparse_dot_topn import sp_matmul_topn

from .memo import Memo
from .storage import Rows

_AT_ONCE = 4000  # words; hashing takes 1 kB for each
_FNV_OFFSET, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)


def count_ngrams(words: Sequence[str], shortest: int, longest: int, buckets: int) -> csr_matrix:
    """[words, buckets]: the n-grams of each `<word>`, hashed exactly as fastText does."""
    if len(words) > _AT_ONCE:
        parts = (words[start : start + _AT_ONCE] for start in range(0, len(words), _AT_ONCE))
        return vstack([count_ngrams(part, shortest, longest, buckets) for part in parts], format="csr")
    data = np.frombuffer("".join(f"<{word}>" for word in words).encode(), dtype=np.int8)
    starts = np.flatnonzero((data & -64) != -128)  # of characters
    lengths = np.array([len(word) + 2 for word in words], dtype=np.int64)
    ends, sizes = lengths.cumsum(), np.arange(1, longest + 1)
    edges = np.concatenate([starts, np.full(longest + 1, len(data))])
    widths, signed = edges[1:] - edges[:-1], data.astype(np.uint32)  # fastText sign-extends its bytes
    bytes_at = [signed.take(edges[:-1] + byte, mode="clip") for byte in range(widths.max())]

    # The n-grams that start at each character grow together, by one more a round.
    hashes, grown = np.full(len(starts), _FNV_OFFSET), np.empty((len(starts), longest), np.uint32)
    for size in range(longest):
        last = slice(size, size + len(starts))
        for byte, values in enumerate(bytes_at):
            hashes = np.where(widths[last] > byte, (hashes ^ values[last]) * _FNV_PRIME, hashes)
        grown[:, size] = hashes
    kept = (sizes >= shortest) & (sizes <= (ends.repeat(lengths) - np.arange(len(starts)))[:, None])
    kept[ends - lengths, 0] = kept[ends - 1, 0] = False  # "<" and ">" alone
    pointers = np.concatenate([[0], kept.cumsum()[ends * longest - 1]])
    arrays = np.ones(pointers[-1], np.float32), (grown[kept] % buckets).astype(np.int32), pointers.astype(np.int32)
    counts = csr_matrix(arrays, shape=(len(words), buckets))
    counts.sum_duplicates()
    return counts


def rows_of(matrix: csr_matrix) -> np.ndarray:
    """The row of each stored value."""
    return np.arange(matrix.shape[0]).repeat(matrix.indptr[1:] - matrix.indptr[:-1])


def compact(values: np.ndarray, columns: np.ndarray, pointers: np.ndarray) -> tuple[csr_matrix, np.ndarray]:
    """The matrix of these arrays without its empty columns, and the indices of the others."""
    used, places = np.unique(columns, return_inverse=True)
    return csr_matrix((values, places, pointers), shape=(len(pointers) - 1, len(used))), used


@dataclass(frozen=True, eq=False)
class NgramRows:
    """A fastText n-gram table from which any rows may have been pruned."""

    shape: np.ndarray  # shortest n-gram, longest n-gram, buckets
    buckets: np.ndarray  # those that have a row, ascending
    rows: Rows

    def sum(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each word's rows, and the share of its n-grams that have one."""
        counts = count_ngrams(words, *self.shape.tolist())
        (places, is_kept), rows = _find(self.buckets, counts.indices), rows_of(counts)
        kept, used = compact(counts.data * is_kept, places * is_kept, counts.indptr)
        found, total = (np.bincount(rows, each.data, len(words)) for each in (kept, counts))
        return kept @ self.rows[used], found / total.clip(min=1)


class Relatives:
    """Finds the known words that another is spelt most like: mostly other forms of its stem."""

    SHAPE = 2, 4, 1 << 20
    CANDIDATES = 12  # fetched by shared n-grams, then compared letter by letter
    COMMON = 1500  # an n-gram in more words than this costs much and tells little
    KEPT = 6
    SHARPNESS = 16.0
    _FOUND = np.dtype([("known", np.int32, KEPT), ("weights", np.float32, KEPT), ("closeness", np.float32)])

    def __init__(self, words: Sequence[str]) -> None:
        self.words = np.array(words, dtype=object)
        counts = count_ngrams(words, *self.SHAPE)
        spread = np.bincount(counts.indices, minlength=counts.shape[1])
        # The n-grams that the words have, and then one that stands for all others.
        self.buckets = np.flatnonzero(spread).astype(np.int32)
        counts.indices = (np.cumsum(spread > 0, dtype=np.int32) - 1)[counts.indices]
        spread = np.pad(spread[self.buckets], (0, 1))
        self.rarity = (np.log((len(words) + 2) / (spread + 1)) * (spread <= self.COMMON)).astype(np.float32)
        arrays = self._weigh(counts, counts.indices), counts.indices, counts.indptr
        self.index = csr_matrix(arrays, shape=(len(words), len(spread))).T.tocsr()
        self.index.eliminate_zeros()
        self.found = Memo[bytes]()  # every reader of a language asks English about the same words

    def find(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Known words [words, KEPT], weights that sum to 1 or 0, and the best one's closeness. None matches itself."""
        found = np.frombuffer(b"".join(self.found.of(words, self._search)), self._FOUND)
        return found["known"], found["weights"], found["closeness"]

    def _search(self, words: Sequence[str]) -> list[bytes]:
        counts = count_ngrams(words, *self.SHAPE)
        places, is_known = _find(self.buckets, counts.indices)
        places[~is_known] = len(self.buckets)
        queries, used = compact(self._weigh(counts, places), places, counts.indptr)  # the product copies its operands
        # Without a threshold it would multiply twice, first to size its result.
        found = sp_matmul_topn(queries, self.index[used], top_n=self.CANDIDATES, threshold=0)
        rows, texts = rows_of(found), np.array(words, dtype=object)
        alike = cpdist(texts[rows], self.words[found.indices], scorer=Indel.normalized_similarity)
        slots = rows, np.arange(found.nnz) - found.indptr[rows]
        scores = np.zeros((len(words), self.CANDIDATES), np.float32)
        known = np.zeros(scores.shape, np.int64)
        scores[slots] = (found.data + alike) / 2 * (alike < 1)
        known[slots] = found.indices

        best = np.arange(len(words))[:, None], np.argsort(-scores, axis=1, kind="stable")[:, : self.KEPT]
        scores, known = scores[best], known[best]
        weights = np.exp(self.SHARPNESS * (scores - scores[:, :1])) * (scores > 0)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
        return np.rec.fromarrays([known, weights, scores[:, 0]], self._FOUND).view(f"V{self._FOUND.itemsize}").tolist()

    def _weigh(self, counts: csr_matrix, places: np.ndarray) -> np.ndarray:
        """The values of unit tf-idf rows, for n-grams at those `places` among the buckets."""
        weights, rows = self.rarity[places], rows_of(counts)
        return weights / np.sqrt(np.bincount(rows, weights**2)).clip(min=1e-9).astype(np.float32)[rows]


def _find(buckets: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places in the ascending `buckets`, and which of them are true."""
    places = np.searchsorted(buckets, wanted).clip(max=len(buckets) - 1)
    return places, buckets[places] == wanted
