"""Beam search over words. With one beam it is greedy. The engine does the arithmetic, and this keeps the books."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import optree

from .coverage import Coverage
from .engine import Engine
from .guards import Guards
from .phrases import ORDER, Phrases
from .steps import Last, Past, Source
from .vocabulary import START

_TIDY_EVERY = 4  # steps
_PHRASE_WEIGHT = 0.2  # beside the network's log probabilities


@dataclass(frozen=True)
class SearchOptions:
    beams: int = 4
    length_penalty: float = 1.0  # scores are divided by the length to this power
    max_words: int | None = None  # by default twice the source's, and ten more
    results: int = 1
    shortlist: bool = True  # or else every output word is scored at every step
    int8: bool = True  # on a CPU, with a shortlist. Or else the model computes in its own precision

    def __post_init__(self) -> None:
        if not 1 <= self.results <= self.beams <= 64:
            raise ValueError(f"Use 1 to 64 beams, and no more results than beams: got {self.beams} and {self.results}.")
        if self.max_words is not None and self.max_words < 1:
            raise ValueError(f"The length limit must be at least 1, not {self.max_words}.")

    def limits(self, lengths: np.ndarray) -> np.ndarray:
        """The most words to write for sources of these lengths."""
        return (2 * lengths + 10).clip(max=self.max_words)


class Hypothesis(NamedTuple):
    score: float  # its log probability, with its credit for coverage and phrases, divided by its length
    likelihood: float  # the same without the credit
    ids: list[int]
    shapes: list[int]


class _Open(NamedTuple):
    """The B sentences that are not done."""

    numbers: np.ndarray  # [B]: their places in the batch
    limits: np.ndarray  # [B]: in words
    bars: np.ndarray  # [B]: the score that a result must beat
    ids: np.ndarray  # [B, columns]
    source: Source


class _Beams(NamedTuple):
    """Their n hypotheses each, after t words."""

    scores: np.ndarray  # [B, n]
    credit: np.ndarray  # [B, n]: the part of them that is not the network's
    columns: np.ndarray  # [B, n, 1 + t], from START on
    shapes: np.ndarray  # [B, n, t]: a step finds the last word's
    reads: np.ndarray  # [B, n, places]: which words of the cache are theirs
    past: Past
    guards: Guards | None
    coverage: Coverage | None


@np.errstate(divide="ignore")
def search(
    engine: Engine,
    start: tuple[Source, Past],
    ids: np.ndarray,
    limits: np.ndarray,
    guards: Guards | None,
    coverage: Coverage | None,
    phrases: Phrases | None,
    options: SearchOptions,
) -> list[list[Hypothesis]]:
    """Each sentence's best hypotheses, best first. `ids` are those of its columns."""
    size = len(ids)
    finished: list[list[Hypothesis]] = [[] for _ in range(size)]
    sentences = _Open(np.arange(size), limits, np.full(size, -np.inf), ids, start[0])
    columns, scores, reads = np.full((size, 1, 1), START), np.zeros((size, 1)), np.ones((size, 1, 0), bool)
    beams = _Beams(scores, scores, columns, columns[..., :0], reads, start[1], guards, coverage)
    rows, first_limit = np.arange(size)[:, None], int(limits.min())

    for length in range(1, limits.max() + 2):
        reads = np.concatenate([beams.reads, _each_itself(*beams.scores.shape)], -1)
        words, positions = sentences.ids[rows, beams.columns[..., -1]], np.full(beams.scores.shape, length - 1)
        blocked = beams.guards.blocked(beams.columns[..., 1:]) if beams.guards else beams.columns[..., :1]
        found, past = engine.step(sentences.source, beams.past, Last(words, positions, reads[:, None], blocked))
        shapes = np.concatenate([beams.shapes, found.shapes[..., None]], -1)
        offered = rows[..., None], found.columns
        if beams.coverage:
            credit = beams.coverage.gains(worth := beams.coverage.worth_of(*offered)).astype(float)
        else:
            credit = np.zeros(found.columns.shape)
        if phrases:
            written = sentences.ids[offered[0], beams.columns[..., -ORDER:]]
            credit += _PHRASE_WEIGHT * phrases.fit(written, sentences.ids[offered])
        totals, credit = beams.scores[..., None] + np.log(found.probs) + credit, beams.credit[..., None] + credit
        order = (-totals[..., :-1]).reshape(len(rows), -1).argsort(kind="stable")[:, : options.beams]
        chosen = rows, *np.divmod(order, totals.shape[-1] - 1)
        parents, scores, norm = chosen[:2], totals[chosen], length**options.length_penalty
        if length > first_limit:
            scores[length > sentences.limits] = -np.inf

        # An ending counts if it would have made the beam.
        ending = totals[..., -1]
        for row, beam in zip(*map(np.ndarray.tolist, (ending >= scores[:, -1:]).nonzero()), strict=True):
            if length > 1 and (score := float(ending[row, beam]) / norm) > sentences.bars[row]:
                words = sentences.ids[row, beams.columns[row, beam, 1:]].tolist()
                results = finished[sentences.numbers[row]]
                likelihood = score - float(credit[row, beam, -1]) / norm
                results.append(Hypothesis(score, likelihood, words, shapes[row, beam, 1:].tolist()))
                results[:] = sorted(results, reverse=True)[: options.results]
                sentences.bars[row] = results[-1].score if len(results) == options.results else -np.inf
        done = sentences.bars >= scores[:, 0] / norm
        if done.all():
            break

        words, earlier = found.columns[chosen][..., None], beams.columns[parents]
        guards = beams.guards and beams.guards.after(parents, earlier[..., 1:], words)
        past = Past(past.hidden[parents], past.layers)
        credit, columns = credit[chosen], np.concatenate([earlier, words], -1)
        coverage = beams.coverage and beams.coverage.after(parents, worth[chosen])
        beams = _Beams(scores, credit, columns, shapes[parents], reads[parents], past, guards, coverage)
        del past  # or a third copy of the cache would outlive its tidying
        if done.any():
            sentences, beams = _without(done, (sentences, beams))
            rows = rows[: len(sentences.numbers)]
        if options.beams > 1 and length % _TIDY_EVERY == 0:
            beams = _tidied(beams)
    return finished


@lru_cache(256)
def _each_itself(sentences: int, hypotheses: int) -> np.ndarray:
    return np.eye(hypotheses, dtype=bool)[None].repeat(sentences, 0)


def _without[Tree](done: np.ndarray, arrays: Tree) -> Tree:
    """The last sentences move, in place, into the rows of those that are done, so that little is copied."""
    size = len(done) - done.sum()
    moves = list(zip(done[:size].nonzero()[0].tolist(), (size + (~done[size:]).nonzero()[0]).tolist(), strict=True))

    def shortened(array: np.ndarray) -> np.ndarray:
        for hole, mover in moves:
            array[hole] = array[mover]
        return array[:size]

    return optree.tree_map(shortened, arrays)


def _tidied(beams: _Beams) -> _Beams:
    """Without the words of the cache that no hypothesis reads any more."""
    is_read = beams.reads.any(1)
    rows, kept = np.arange(len(beams.reads))[:, None], (~is_read).argsort(kind="stable")[:, : is_read.sum(1).max()]
    heads = np.arange(beams.past.layers[0].keys.shape[1])[:, None]
    layers = optree.tree_map(lambda array: array[rows[..., None], heads, kept[:, None]], beams.past.layers)
    reads = np.take_along_axis(beams.reads, kept[:, None], -1)
    return beams._replace(reads=reads, past=Past(beams.past.hidden, layers))
