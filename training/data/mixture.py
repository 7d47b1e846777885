"""The training stream: pools of sentences, drawn from streamed corpora by temperature sampling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from datasets import IterableDataset

from ..recipe import Recipe
from .files import read_corpus, read_lines

_CHUNK = 1000


class Row(NamedTuple):
    language: str  # "" for English text alone
    other: str
    english: str


class Pool(NamedTuple):
    number: int
    into_english: list[Row]
    from_english: list[Row]  # all of one language


@dataclass
class Source:
    """One file of one corpus."""

    path: Path
    language: str
    corpus: int

    def chunks(self) -> Iterator[dict[str, list[str]]]:
        # Examples are chunks of rows: `datasets` spends far longer on an example than on a line.
        rows = read_corpus(self.path) if self.language else (("", line) for line in read_lines(self.path))
        while chunk := list(islice(rows, _CHUNK)):
            yield {"other": [row[0] for row in chunk], "english": [row[1] for row in chunk]}

    def size(self) -> int:
        return sum(len(chunk["english"]) for chunk in self.chunks())

    def rows(self, start: int) -> Iterator[Row]:
        """Its rows from `start` on, over and over."""
        dataset = IterableDataset.from_generator(self.chunks).repeat(None)
        rows = (Row(self.language, *row) for chunk in dataset for row in zip(*chunk.values(), strict=True))
        return islice(rows, start, None)


def find_sources(recipe: Recipe) -> list[Source]:
    sources = []
    for number, corpus in enumerate(recipe.corpora):
        chosen = [code for code in recipe.languages if code in (corpus.languages or recipe.languages)]
        languages = chosen if "{language}" in corpus.files else [""]
        found = [Source(path, code, number) for code in languages for path in recipe.files(corpus.files, code)]
        if not recipe.files(corpus.files, "*"):
            raise FileNotFoundError(f"There is no {corpus.files} in the data folder {recipe.data}.")
        sources += found
    return sources


def temperature_shares(sizes: Sequence[float] | np.ndarray, temperature: float) -> np.ndarray:
    shares = np.asarray(sizes, dtype=float) ** (1 / temperature)
    return shares / shares.sum()


class Mixture:
    """What a pool holds depends on the seed and its number alone, so a run resumes from that number."""

    def __init__(self, recipe: Recipe, sources: list[Source], sizes: Sequence[int]) -> None:
        self.sources, self.sizes, self.settings = sources, np.array(sizes), recipe.training
        self.written = list(recipe.written)
        corpus = np.array([source.corpus for source in sources])
        totals = np.bincount(corpus, self.sizes, len(recipe.corpora))
        weights = temperature_shares(totals, self.settings.temperature) * [each.weight for each in recipe.corpora]
        self.shares = (weights / weights.sum() / totals.clip(min=1))[corpus] * self.sizes

    def pools(self, first: int = 0) -> Iterator[Pool]:
        used = sum((self._draw(number).sum(axis=0) for number in range(first)), np.zeros_like(self.sizes))
        starts = (used % self.sizes.clip(min=1)).tolist()
        streams = [source.rows(start) for source, start in zip(self.sources, starts, strict=True)]
        for number in count(first):
            forward, backward = (
                [row for stream, size in zip(streams, sizes, strict=True) for row in islice(stream, size)]
                for sizes in self._draw(number).tolist()
            )
            yield Pool(number, forward, backward)

    def _draw(self, number: int) -> np.ndarray:
        """[2, sources]: how many rows each gives, into English and out of it."""
        random = np.random.default_rng([self.settings.seed, number])
        if not self.written:
            return np.stack([random.multinomial(self.settings.pool, self.shares), np.zeros_like(self.sizes)])
        target = self.written[number % len(self.written)]
        shares = self.shares * [source.language == target for source in self.sources]
        size = round(self.settings.pool * self.settings.from_english)
        forward = random.multinomial(self.settings.pool - size, self.shares)
        return np.stack([forward, random.multinomial(size, shares / shares.sum())])
