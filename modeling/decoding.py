"""From sources to the words of their best hypotheses: batches, side by side, each with its shortlist and guards."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
import torch

from . import surface
from .batching import NOTHING, Sentences, by_length, pad
from .calibration import PROBE, Ranges
from .devices import side_by_side
from .engine import Engine
from .graphs import Graphs
from .guards import OWED, Guards
from .network import NEVER
from .pack import ENGLISH
from .search import Hypothesis, SearchOptions, search
from .shortlist import COMMON, Shortlist, near_words
from .steps import Columns, Steps
from .vocabulary import UNKNOWN, Vocabulary
from .words import Word, is_literal

if TYPE_CHECKING:
    from .model import Direction, LexgraftForTranslation

# Source words times beams in one search: on a CPU, few enough to stay in cache.
_SEARCH_SIZE = {"cpu": 2_400, "cuda": 100_000}
# A vocabulary belongs to one model. With its graphs stands the version of the weights that they hold.
_GRAPHS: WeakKeyDictionary[Vocabulary, tuple[object, Graphs]] = WeakKeyDictionary()

Decoded = list[tuple[list[Word], float]]  # best first, with their scores


def decode(
    model: "LexgraftForTranslation", direction: "Direction", sources: Sequence[Sequence[Word]], options: SearchOptions
) -> Iterator[tuple[int, Decoded]]:
    """Each source's index with its results, in any order."""
    if not sources:
        return
    # PEFT's layers are not known to the graphs.
    is_compiled = options.fast and model.device.type == "cpu" and not hasattr(model, "peft_config")
    decoding = _Decoding(model, direction, sources, options, _graphs(model, direction) if is_compiled else None)
    size = _SEARCH_SIZE.get(model.device.type, _SEARCH_SIZE["cpu"]) // max(options.beams, 2)
    groups = by_length([len(row) + 8 for row in decoding.sentences.rows], size)[::-1]  # long first, to end together
    for group, found in zip(groups, side_by_side(decoding.run, groups, model.device), strict=True):
        yield from zip(group, found, strict=True)


def _graphs(model: "LexgraftForTranslation", direction: "Direction") -> Graphs:
    version = [(weight.data_ptr(), weight.is_inference() or weight._version) for weight in model.parameters()]
    known = _GRAPHS.get(direction.vocabulary)
    if known is None or known[0] != version:
        plain = direction._replace(reader=model.languages[ENGLISH].reader, adapter=None)
        with Ranges() as ranges:
            _Decoding(model, plain, PROBE, SearchOptions(max_words=24), None).run(list(range(len(PROBE))))
        known = _GRAPHS[direction.vocabulary] = version, Graphs(ranges)
    return known[1]


class _Decoding:
    @torch.inference_mode()
    def __init__(
        self,
        model: "LexgraftForTranslation",
        direction: "Direction",
        sources: Sequence[Sequence[Word]],
        options: SearchOptions,
        graphs: Graphs | None,
    ) -> None:
        self.config, self.options, self.sources = model.config, options, sources
        self.reader, self.vocabulary, _ = direction
        self.common = min(COMMON, len(self.vocabulary)) if options.fast else len(self.vocabulary)
        steps = Steps(model.network, model.keys_of(direction), self.common, options.beams)
        self.engine = Engine(steps, direction.adapter, graphs)
        self.sentences = Sentences([(self.reader, words) for words in sources], self.vocabulary)
        self.table = self.sentences.table.float().numpy()
        self.is_literal = np.array([is_literal(spelling) for spelling, _ in self.sentences.copies])
        self.near = np.zeros((len(self.table), 0), int)
        if self.common < len(self.vocabulary):
            self.near = near_words(self.table, self.vocabulary, self.engine.near, self.config.copy_words)

    @torch.inference_mode()
    def run(self, group: list[int]) -> list[Decoded]:
        rows = pad([self.sentences.rows[index] for index in group])
        mask = rows != NOTHING
        slots = self.sentences.pointers[rows].transpose(0, 2, 1)[:, : 2 * self.config.copy_words]
        pointers = np.where(mask[:, None], slots, NOTHING).reshape(len(rows), -1)
        near = np.where(mask[..., None], self.near[rows], NOTHING).reshape(len(rows), -1)
        shortlist = Shortlist.build(self.common, pointers, near)
        ids, guards = shortlist.all_ids(), None

        sentences, weights = np.arange(len(rows))[:, None], np.ones(ids.shape, np.float32)
        if self.config.copy_words:  # numbers and symbols are written only if the source has them
            weights[:, : shortlist.common] = ~self.vocabulary.is_literal[: shortlist.common]
            weights[sentences, shortlist.pointers] = 1
        if self.config.block_loops:
            literal = np.tile(self.is_literal[rows], slots.shape[1]) & (pointers != NOTHING)
            weights[literal.nonzero()[0], shortlist.pointers[literal]] = OWED
            divided = [self.reader.divide(self.sources[index]) for index in group]
            guards = Guards.start(divided, shortlist.pointers, literal | (pointers >= len(self.vocabulary)))
        weights[ids <= UNKNOWN] = 0

        has_key = (shortlist.ids != NOTHING) & (shortlist.ids < len(self.vocabulary))
        bias = np.float32(NEVER) * ~has_key[:, None]
        columns = Columns(shortlist.ids * has_key, bias, shortlist.pointers[:, None], weights[:, None])
        start = self.engine.begin(self.table[rows], mask[:, None, None], pointers, columns)
        found = search(self.engine, start, ids, mask.sum(1), guards, self.options)
        return [self._spelt(index, hypotheses) for index, hypotheses in zip(group, found, strict=True)]

    def _spelt(self, index: int, hypotheses: list[Hypothesis]) -> Decoded:
        own, usual, decoded = self.sentences.spellings(index), self.vocabulary.spellings, []
        for score, ids, shapes in hypotheses:
            texts = [own.get(word) or usual[word] for word in ids]
            words = surface.shaped(texts, shapes) if self.config.predict_shapes else surface.shaped_by_rule(texts)
            decoded.append((words, score))
        return decoded
