"""The files and datasets of a recipe's corpora, each an endless shuffled stream that can start anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from glob import has_magic
from itertools import count, islice
from pathlib import Path
from random import Random

from lexgraft.modeling.pack import ENGLISH

from ..recipe import Corpus, Recipe, fill
from .corpora import read_pairs, read_sentences

_MIXED = 20  # times the cap, beyond which a domain counts as no larger
Row = tuple[str, str]  # a pair, with English second; or a sentence, twice


@dataclass(eq=False)
class Source:
    name: Path | str
    language: str
    corpus: Corpus

    @property
    def key(self) -> str:
        """All that its rows depend on."""
        corpus, side = self.corpus, "pairs" if self.corpus.objective == "translate" else self.language
        return f"{self.name} {side} {corpus.columns} {corpus.skip} {corpus.cap}"

    def rows(self, limit: int | None = None) -> Iterator[Row]:
        corpus = self.corpus
        if corpus.objective == "translate":
            rows = read_pairs(self.name, corpus.codes.get(self.language, self.language), corpus.columns)
        else:
            rows = ((text, text) for text in read_sentences(self.name, self.language, corpus.columns))
        return islice(rows, corpus.skip, None if limit is None else corpus.skip + limit)

    def size(self) -> int:
        """Counted no further than it can matter: a web crawl would take days."""
        cap, names = self.corpus.cap, self.corpus.files + self.corpus.datasets
        is_mixed = len(names) > 1 or has_magic(names[0] if names else "")
        return sum(1 for _ in self.rows(cap and cap * (_MIXED if is_mixed else 1)))

    def shuffled(self, size: int, start: int, block: int, seed: str) -> Iterator[Row]:
        """Its first `size` rows over and over, shuffled a block at a time. `start` is how many to pass over."""
        first, start = divmod(start, size)
        for epoch in count(first):
            rows = islice(self.rows(size), start - start % block, None)
            for place in range(start - start % block, size, block):
                chunk = list(islice(rows, block))
                if len(chunk) < min(block, size - place):
                    raise ValueError(f"{self.name} had {size:,} rows when the run began, and now has fewer.")
                Random(f"{seed} {epoch} {place}").shuffle(chunk)
                yield from chunk[max(start - place, 0) :]
            start = 0


def find_sources(recipe: Recipe) -> list[Source]:
    sources = []
    for corpus in recipe.corpora:
        if not corpus.files and not corpus.datasets:
            raise ValueError("A corpus needs `files` or `datasets`.")
        for pattern in corpus.files + corpus.datasets:
            is_local, is_english = pattern in corpus.files, fill(pattern, "") == pattern
            if is_local and not recipe.files(pattern.replace("{pair}", "*"), "*"):
                raise FileNotFoundError(f"There is no {pattern} in the data folder {recipe.data}.")
            wanted = corpus.languages or ([ENGLISH] if is_english else recipe.languages)
            for language in (code for code in (*recipe.languages, ENGLISH) if code in wanted):
                _check(corpus, pattern, language, recipe)
                code = corpus.codes.get(language, language)
                names = recipe.files(pattern, code) if is_local else [fill(pattern, code)]
                sources += [Source(name, language, corpus) for name in names]
    return sources


def _check(corpus: Corpus, pattern: str, language: str, recipe: Recipe) -> None:
    if corpus.objective == "translate" and language == ENGLISH:
        raise ValueError(f"{pattern} names no language, so it is English text. Give it an `objective`.")
    if corpus.objective == "pseudo" and language != ENGLISH:
        raise ValueError(f"{pattern}: only English text can be made pseudo-foreign.")
    if corpus.objective == "backtranslate" and not recipe.teacher:
        raise ValueError(f"{pattern} is to be back-translated, so the recipe needs a `teacher`.")
    if corpus.objective != "translate" and language not in (ENGLISH, *recipe.written):
        raise ValueError(f"{pattern}: {corpus.objective} writes {language}, so that must be among the `written`.")
