"""Sentences as tensors. Training, scoring and search all get theirs here."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
import torch
from rapidfuzz.distance import Indel
from torch import Tensor

from .embedding import Reader
from .vocabulary import END, UNKNOWN, Vocabulary
from .words import Case, Word, case_of, divide, fold, has_letters, romanise

NOTHING = -1  # padding among ids
SHAPES = 2 * len(Case)  # a word's case, and whether it is glued to the last
_MIXED = 3  # groups whose pairs are sorted together by which side is longer
END_OF_SOURCE = Word(".", True)  # stands in for an empty source, which attention cannot read


@dataclass
class Batch:
    """
    Sentences with one target language: B of them, S source words long and T target words.
    An id below len(keys) is a row of `keys`. One above is a word that can only be copied.
    """

    table: Tensor  # [distinct source words, features]
    keys: Tensor  # [V, width + TRAITS]: the output words, all or a sample
    source: Tensor  # [B, S]: rows of `table`
    pointers: Tensor  # [B, S, 2]: the ids of each source word's own spelling and of its gloss
    target: Tensor  # [B, T], ending with END; T is 0 for search
    shapes: Tensor  # [B, T]
    bias: Tensor | None = None  # [V]: added to the logits, if `keys` is a sample
    riddles: Tensor | None = None  # [n, 3]: the row and place of a source word to guess, and its id in English

    @property
    def words(self) -> Tensor:
        return (self.target != NOTHING).sum()

    @property
    def mask(self) -> Tensor:
        """[B, 1, 1, S]: the source's places that are no padding."""
        return (self.source != NOTHING)[:, None, None]

    def pointers_in_a_row(self, copies: bool) -> Tensor:
        """[B, 2S]: the spellings' ids, then the glosses'. A model that never `copies` has none."""
        return (self.pointers if copies else self.pointers[:, :0]).mT.flatten(1)

    def to(self, device: torch.device) -> Self:
        moved = {name: value.to(device, non_blocking=True) for name, value in vars(self).items() if value is not None}
        return replace(self, **moved)


class Sentences:
    """Many sentences with one target language, looked up once, from which batches are cut."""

    def __init__(
        self,
        sources: Sequence[tuple[Reader, Sequence[Word]]],
        vocabulary: Vocabulary,
        targets: Sequence[Sequence[Word]] | None = None,
    ) -> None:
        self.vocabulary = vocabulary
        self._extra: dict[str, int] = {}
        self.sources = [reader.expand(words) or [END_OF_SOURCE] for reader, words in sources]

        distinct: dict[Reader, dict[Word, int]] = defaultdict(dict)
        self.distinct = distinct  # the words of `table`, reader after reader
        local = []
        for (reader, _), words in zip(sources, self.sources, strict=True):
            rows = distinct[reader]
            local.append([rows.setdefault(word, len(rows)) for word in words])
        tables, offsets = [], {}
        self.copies: list[tuple[str, str]] = []  # for each row, what its two pointers write
        for reader, rows in distinct.items():
            offsets[reader] = len(self.copies)
            inputs, glosses = reader.embed(list(rows))
            tables.append(inputs)
            spellings = [romanise(word.text) if vocabulary.is_latin else word.text for word in rows]
            into_english = vocabulary.lexicon is reader.english
            self.copies += zip(spellings, glosses if into_english else [""] * len(rows), strict=True)
        self.table = torch.from_numpy(np.concatenate(tables))
        self.rows = [np.add(row, offsets[reader]) for (reader, _), row in zip(sources, local, strict=True)]
        self.pointers = np.array([[self._id(text) for text in copies] for copies in self.copies])

        written = [divide(words, vocabulary.knows) for words in targets or ()]
        self.targets = [self._target(words, rows) for words, rows in zip(written, self.rows, strict=False)]
        self.shapes = [[*map(_shape, words), 0] for words in written]

    def groups(self, tokens: int) -> list[list[int]]:
        """Pairs in groups of about `tokens` a side once padded, alike in the lengths of both sides."""
        sides = np.array([[len(each) for each in side] for side in (self.rows, self.targets)])
        longer, groups = sides.max(0), []
        for alike in by_length(longer.tolist(), _MIXED * tokens):
            ordered = sorted(alike, key=(sides[0] - sides[1]).__getitem__)
            parts = min(math.ceil(len(alike) * longer[alike[-1]] / tokens), len(alike))
            groups += [group.tolist() for group in np.array_split(ordered, parts)]
        return groups

    def batch(self, indices: Sequence[int], keys: Tensor) -> Batch:
        rows = _pad([self.rows[index] for index in indices])
        pointers = np.where(rows[..., None] == NOTHING, NOTHING, self.pointers[rows])
        target, shapes = (
            _pad([side[index] if side else [] for index in indices]) for side in (self.targets, self.shapes)
        )
        return Batch(self.table, keys, *map(torch.from_numpy, (rows, pointers, target, shapes)))

    def spellings(self, index: int) -> dict[int, str]:
        """How a sentence spells the ids that it can copy, where the vocabulary has no better way."""
        spellings, rows, size = {}, self.rows[index], len(self.vocabulary)
        for slot in (1, 0):  # the source's own spelling wins over a gloss
            for row, word_id in zip(rows.tolist(), self.pointers[rows, slot].tolist(), strict=True):
                if word_id >= size or (slot == 0 and case_of(self.copies[row][0]) is Case.MIXED):
                    spellings[word_id] = self.copies[row][slot]
        return spellings

    def _id(self, text: str) -> int:
        if not text:
            return NOTHING
        key = fold(text)
        return self.vocabulary.ids.get(key) or self._extra.setdefault(key, len(self.vocabulary) + len(self._extra))

    def _target(self, words: list[Word], rows: np.ndarray) -> list[int]:
        known = self.vocabulary.ids
        return [*(known.get(fold(word.text)) or self._copy_of(word.text, rows) for word in words), END]

    def _copy_of(self, text: str, rows: np.ndarray) -> int:
        """The id of a rare target word, if the source has it or nearly so: Schmitt as Shmitt."""
        key = fold(text)
        if self._extra.get(key) in self.pointers[rows]:
            return self._extra[key]
        if not has_letters(key):
            return UNKNOWN
        rare = [row for row in rows if self.pointers[row, 0] >= len(self.vocabulary)]
        scored = [(Indel.normalized_similarity(key, fold(self.copies[row][0])), row) for row in rare]
        likeness, row = max(scored, default=(0.0, 0))
        return int(self.pointers[row, 0]) if likeness >= 0.6 else UNKNOWN


@lru_cache(maxsize=1 << 18)
def _shape(word: Word) -> int:
    return 2 * case_of(word.text) + word.glued


def _pad(rows: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
    padded = np.full((len(rows), max(map(len, rows))), NOTHING)
    for line, row in zip(padded, rows, strict=True):
        line[: len(row)] = row
    return padded


def by_length(lengths: Sequence[int], tokens: int) -> list[list[int]]:
    """Indices in groups of like length, each of at most `tokens` once padded (or of one sentence)."""
    groups: list[list[int]] = []
    for index in np.argsort(lengths, kind="stable").tolist():
        if not groups or (len(groups[-1]) + 1) * lengths[index] > tokens:
            groups.append([])
        groups[-1].append(index)
    return groups
