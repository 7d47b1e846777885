"""The training stream: pools of sentences, drawn from the sources by temperature sampling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from lexgraft.modeling.pack import ENGLISH, FROM_ENGLISH, TO_ENGLISH

from ..recipe import Objective, Recipe, TrainingSettings
from .sources import Row, Source


class Task(NamedTuple):
    objective: Objective
    source: str
    target: str


class Pool(NamedTuple):
    number: int
    rows: list[tuple[Task, list[Row]]]


class Feed(NamedTuple):
    """One use of one source."""

    task: Task
    source: Source
    size: int  # rows that are used
    share: float  # of all sentences


def temperature_shares(sizes: Sequence[float] | np.ndarray, temperature: float) -> np.ndarray:
    shares = np.asarray(sizes, dtype=float) ** (1 / temperature)
    return shares / shares.sum()


def plan(recipe: Recipe, sizes: dict[Source, int]) -> list[Feed]:
    """A set is one task of one corpus, so real, synthetic and monolingual data are sampled apart."""
    settings, domains = recipe.training, defaultdict(list)
    for source in filter(sizes.get, sizes):
        for task in _tasks(source, recipe):
            domains[id(source.corpus), task].append(source)
    sets = defaultdict(list)
    for (corpus, task), sources in domains.items():
        cap, balance = sources[0].corpus.cap, sources[0].corpus.balance
        found = [sizes[source] for source in sources]
        wanted = temperature_shares(found, balance) * min(sum(found), cap or sum(found))
        key = corpus, task if settings.sample_by == "language" else task.target == ENGLISH
        for source, rows in zip(sources, wanted.tolist(), strict=True):
            # A small domain is repeated to fill its share, and only under a cap is a large one cut.
            sets[key].append(Feed(task, source, min(sizes[source], round(rows) or 1) if cap else sizes[source], rows))
    if not sets:
        raise ValueError("The recipe's corpora have no sentences in its languages.")

    totals = np.array([sum(feed.share for feed in feeds) for feeds in sets.values()])
    shares = temperature_shares(totals, settings.temperature) * [each[0].source.corpus.weight for each in sets.values()]
    is_other = np.array([feeds[0].task.target != ENGLISH for feeds in sets.values()])
    if settings.from_english is not None and is_other.any() and not is_other.all():
        shares[is_other] *= settings.from_english / shares[is_other].sum()
        shares[~is_other] *= (1 - settings.from_english) / shares[~is_other].sum()
    factors = zip(sets.values(), (shares / shares.sum() / totals).tolist(), strict=True)
    return [feed._replace(share=feed.share * factor) for feeds, factor in factors for feed in feeds]


def _tasks(source: Source, recipe: Recipe) -> Iterator[Task]:
    corpus, language = source.corpus, source.language
    if corpus.objective == "backtranslate":  # the real text is always the target
        yield from (
            Task("translate", other, language) for other in (recipe.written if language == ENGLISH else [ENGLISH])
        )
        return
    if corpus.objective != "translate":
        yield Task(corpus.objective, language, language)
        return
    if TO_ENGLISH in corpus.directions:
        yield Task("translate", language, ENGLISH)
    if FROM_ENGLISH in corpus.directions and language in recipe.written:
        yield Task("translate", ENGLISH, language)


class Mixture:
    """What a pool holds depends on the seed and its number alone, so a run resumes from that number."""

    def __init__(self, feeds: list[Feed], settings: TrainingSettings) -> None:
        self.feeds, self.settings = feeds, settings

    def pools(self, first: int = 0) -> Iterator[Pool]:
        starts = sum(map(self._draw, range(first)), np.zeros(len(self.feeds), int)).tolist()
        streams = [
            feed.source.shuffled(feed.size, start, self.settings.shuffle, f"{self.settings.seed} {place}")
            for place, (feed, start) in enumerate(zip(self.feeds, starts, strict=True))
        ]
        for number in count(first):
            drawn = zip(self.feeds, streams, self._draw(number).tolist(), strict=True)
            yield Pool(number, [(feed.task, list(islice(stream, size))) for feed, stream, size in drawn])

    def _draw(self, number: int) -> np.ndarray:
        random = np.random.default_rng([self.settings.seed, number])
        return random.multinomial(self.settings.pool, [feed.share for feed in self.feeds])
