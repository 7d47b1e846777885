"""A lexicon: one language's frozen map from any word, seen or not, into the shared space."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix
from xxhash import xxh3_128

from . import endings
from .morphology import Morphology, is_affix
from .ngrams import NgramRows, Relatives, compact, rows_of
from .storage import Arrays, Rows, WordList, map_arrays, part, unit, unpack_strings
from .words import fold, has_letters

_GLOSSES, _FREQUENT = 24_000, 0.4  # the words that `nearest` chooses from, and the weight of their commonness
_SPELT_ALIKE = 0.9  # the closeness of an unseen word whose n-grams all have rows


class Origin(IntFlag):
    DICTIONARY = 1
    PAIRS = 2
    GUESS = 4


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each word's weighted English translations. It does not depend on any space or base."""

    english: np.ndarray  # the translations' spellings
    sizes: np.ndarray  # [words]: how many translations each has
    indices: np.ndarray  # into `english`, word after word
    weights: np.ndarray  # a word's sum to under 1 if it is often left untranslated
    support: np.ndarray  # [words]: roughly how often it was seen translated
    origins: np.ndarray  # [words]: `Origin` flags

    @cached_property
    def glosses(self) -> list[str]:
        return unpack_strings(self.english)

    @cached_property
    def matrix(self) -> csr_matrix:
        """[words, glosses]"""
        pointers = np.concatenate([[0], np.cumsum(self.sizes, dtype=np.int64)])
        arrays = self.weights.astype(np.float32), self.indices.copy(), pointers
        matrix = csr_matrix(arrays, shape=(len(self.sizes), len(self.glosses)))
        matrix.check_format()  # SciPy trusts indices, and these may come from a stranger's file
        return matrix


class Reading(NamedTuple):
    """What a lexicon makes of some words."""

    vectors: np.ndarray  # [words, width], of length 1, or 0 if nothing is known
    closeness: np.ndarray  # 1 for a known word, else its likeness to the nearest known one
    support: np.ndarray  # see `Evidence`
    translated: np.ndarray  # how often it has a counterpart in English
    agreement: np.ndarray  # 1 for one sense, less for many
    commonness: np.ndarray  # see `WordList`
    glosses: list[str]  # its likeliest English word, or ""


@dataclass(frozen=True, eq=False)
class Lexicon:
    """
    A known word's vector is its row or, in an anchored lexicon, the weighted mean of its translations.
    An unseen word's is the sum of its n-gram rows, plus the mean of its relatives if `use_relatives`.
    Either is then multiplied by `matrix`, if there is one, and normalised.
    """

    words: WordList
    rows: Rows | None = None
    evidence: Evidence | None = None
    ngrams: NgramRows | None = None
    matrix: np.ndarray | None = None
    use_relatives: bool = True
    english: Lexicon | None = field(default=None, repr=False)  # where translations are looked up
    habits: WordList | None = None  # the English words that a model wrote for its text

    @property
    def width(self) -> int:
        if self.rows is not None:
            return self.rows.width if self.matrix is None else self.matrix.shape[1]
        assert self.english is not None
        return self.english.width

    def knows(self, key: str) -> bool:
        place = self.words.find([key])[0]
        return bool(place >= 0 and self.known[place])

    @cached_property
    def known(self) -> np.ndarray:
        """Which listed words have a meaning. The others were only counted in plain text."""
        if self.rows is None and self.evidence is not None:
            return self.evidence.sizes > 0
        return np.broadcast_to(True, len(self.words))

    def read(self, keys: Sequence[str], as_unseen: bool = False) -> Reading:
        """Look up folded words, or read them as if they had no entry."""
        places = self.words.find(keys)
        known = (places >= 0) & self.known[places] & (not as_unseen)
        unseen = np.flatnonzero([not seen and bool(has_letters(key)) for key, seen in zip(keys, known, strict=True)])
        unseen_keys = [keys[index] for index in unseen.tolist()]

        # Every word is a blend of known ones: itself, or its relatives.
        blended = places.clip(min=0)[:, None].repeat(Relatives.KEPT, 1)
        closeness, weights = known.astype(np.float32), np.zeros(blended.shape, np.float32)
        weights[:, 0] = known
        if self.use_relatives and unseen_keys:
            blended[unseen], weights[unseen], closeness[unseen] = self.relatives(unseen_keys)

        vectors, translated, glosses = self.mean_of(blended, weights)
        agreement = np.linalg.norm(vectors, axis=1)
        if self.ngrams is not None and unseen_keys:
            sums, found = self.ngrams.sum(unseen_keys)
            vectors[unseen] = vectors[unseen] * closeness[unseen, None] + sums
            if not self.use_relatives:
                closeness[unseen] = _SPELT_ALIKE * found
        if self.matrix is not None:
            vectors = vectors @ self.matrix
            glosses = self.english.nearest(unit(vectors)) if self.english else glosses
        support = (self.evidence.support[places] if self.evidence and not self.rows else np.ones(len(keys))) * known
        commonness = self.words.commonness(places) * (places >= 0)
        return Reading(unit(vectors), closeness, support, translated, agreement.clip(max=1), commonness, glosses)

    def meanings(self, glosses: Sequence[str]) -> np.ndarray:
        """In the shared space: the vectors of folded glosses, which are words or `endings`."""
        vectors = self.read(glosses).vectors
        for ending in endings.FORMS.keys() & glosses:
            vectors[glosses.index(ending)] = self._endings[ending]
        return vectors

    @cached_property
    def _endings(self) -> dict[str, np.ndarray]:
        def total(words: str) -> np.ndarray:
            return self.read(words.split()).vectors.sum(axis=0)

        return {name: unit(total(forms) - total(endings.LEMMAS[name])) for name, forms in endings.FORMS.items()}

    def vectors_at(self, places: np.ndarray) -> np.ndarray:
        """Of the words at these places of the list, in a lexicon that has rows."""
        assert self.rows is not None
        return unit(self.rows[places] if self.matrix is None else self.rows[places] @ self.matrix)

    def nearest(self, vectors: np.ndarray) -> list[str]:
        """The common word nearest to each unit vector, or "" for a zero one. Frequent words win near ties."""
        places, table, bias = self._common_words
        chunks = np.array_split(vectors.astype(np.float32), len(vectors) // 500 + 1)
        found = places[np.concatenate([(chunk @ table.T + bias).argmax(axis=1) for chunk in chunks])]
        return [self.words.spellings[place] if row.any() else "" for place, row in zip(found, vectors, strict=True)]

    @cached_property
    def _common_words(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        places = np.argsort(-self.words.counts, kind="stable")[:_GLOSSES]
        return places, self.vectors_at(places), _FREQUENT * self.words.commonness(places)

    def relatives(self, keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`Relatives.find`, with places in the word list."""
        places, relatives = self._relatives
        found, weights, closeness = relatives.find(keys)
        return places[found], weights, closeness

    def mean_of(self, places: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """For blends [n, k] of known words: mean vectors, translated shares and likeliest glosses."""
        is_used = shares > 0
        arrays = shares[is_used], places[is_used], np.concatenate([[0], is_used.sum(1).cumsum()])
        if self.rows is not None:
            blend, used = compact(*arrays)
            return blend @ self.rows[used], shares.sum(1), [""] * len(places)
        assert self.evidence is not None and self.english is not None
        senses = csr_matrix(arrays, shape=(len(places), len(self.words))) @ self.evidence.matrix
        senses, used = compact(senses.data, senses.indices, senses.indptr)
        senses.sort_indices()
        glosses = [self.evidence.glosses[index] for index in used]
        translated = senses @ np.ones(len(used), np.float32)
        vectors = senses @ self.english.meanings([fold(gloss) for gloss in glosses])
        words = ["" if gloss in endings.FORMS else gloss for gloss in glosses]
        weights = senses.data * np.array([bool(word) for word in words], bool)[senses.indices]
        ranked = np.concatenate([senses.indices[np.lexsort((-weights, rows_of(senses)))], [0]])[senses.indptr[:-1]]
        likeliest = [words[best] if share else "" for best, share in zip(ranked, translated, strict=True)]
        return vectors / np.maximum(translated[:, None], 1e-9), translated, likeliest

    @cached_property
    def _relatives(self) -> tuple[np.ndarray, Relatives]:
        spellings = self.words.spellings
        places = [place for place in np.flatnonzero(self.known).tolist() if not is_affix(spellings[place])]
        return np.array(places, int), Relatives([fold(spellings[place]) for place in places])

    @cached_property
    def morphology(self) -> Morphology:
        if self.rows is not None or self.evidence is None:
            return Morphology({}, {})
        listed = (self.evidence.origins & Origin.DICTIONARY.value).tolist()
        entries = list(zip(self.words.spellings, self.words.counts.tolist(), listed, strict=True))
        return Morphology(
            {key: count for key, count, is_listed in entries if is_listed},
            {key: count for key, count, _ in entries if is_affix(key)},
        )

    @cached_property
    def fingerprint(self) -> str:
        digest = xxh3_128()
        for _, array in sorted(self._arrays().items()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in self._arrays().items()}
        save_file(arrays, path, metadata={"unseen": "relatives" if self.use_relatives else "ngrams"})

    @classmethod
    def load(cls, path: Path, english: Lexicon | None = None) -> Self:
        arrays, metadata = map_arrays(path)
        rows, evidence, ngrams, habits = (part(arrays, name) for name in ("rows", "evidence", "ngrams", "habits"))
        return cls(
            WordList(**part(arrays, "words")),
            Rows(**rows) if rows else None,
            Evidence(**evidence) if evidence else None,
            NgramRows(ngrams["shape"], ngrams["buckets"], Rows(**part(ngrams, "rows"))) if ngrams else None,
            arrays.get("matrix"),
            metadata["unseen"] == "relatives",
            english,
            WordList(**habits) if habits else None,
        )

    def _arrays(self) -> Arrays:
        parts = {name: getattr(self, name) for name in ("words", "rows", "evidence", "ngrams", "matrix", "habits")}
        return _flatten(parts)


def _flatten(parts: dict[str, object], prefix: str = "") -> Arrays:
    """Nested dataclasses of arrays, by dotted names."""
    arrays = {}
    for name, value in parts.items():
        if isinstance(value, np.ndarray):
            arrays[prefix + name] = value
        elif hasattr(value, "__dataclass_fields__"):
            arrays |= _flatten({key: getattr(value, key) for key in value.__dataclass_fields__}, f"{prefix}{name}.")
    return arrays
