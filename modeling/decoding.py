"""From a batch of sources to the words of their best hypotheses, by way of their shortlists, guards and credit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.utils.weak import WeakTensorKeyDictionary

from . import surface
from .adapters import Adapter
from .batching import NOTHING, Sentences
from .calibration import PROBE, Ranges
from .core import Core, Direction
from .coverage import Coverage, worth_of
from .embedding import Reader
from .engine import Engine
from .guards import OWED, Guards
from .habits import corrections
from .memo import Memo
from .network import NEVER, Network
from .pack import ENGLISH
from .rest import Rest
from .search import Hypothesis, SearchOptions, search
from .shortlist import COMMON, Near, NearWords, Shortlist, guessed
from .stamp import Stamp
from .steps import Columns, Steps
from .vocabulary import UNKNOWN, Vocabulary
from .words import Word, is_literal

if TYPE_CHECKING:
    from .graphs import Graphs

Decoded = list[tuple[list[Word], float, float]]  # best first, with a `Hypothesis`'s score and likelihood

_CHOICES = 2  # next words for each hypothesis, times the beams. Credit may lift one that the network ranks low
_GRAPHS: WeakKeyDictionary[Vocabulary, _Traced] = WeakKeyDictionary()  # a vocabulary belongs to one model
_RESTS = WeakTensorKeyDictionary()  # by output keys
_NEAR: WeakKeyDictionary[Reader, WeakKeyDictionary[Graphs, Memo[Near]]] = WeakKeyDictionary()
_CORRECTIONS: WeakKeyDictionary[Reader, np.ndarray] = WeakKeyDictionary()  # one with habits reads into one vocabulary


class _Traced(NamedTuple):
    graphs: Graphs
    stamp: Stamp  # of the weights that they hold
    adapter: Adapter | None  # that their ranges were found with


class Decoding:
    """One call's searches. Threads may share it."""

    def __init__(self, model: Core, direction: Direction, options: SearchOptions) -> None:
        self.config, self.options, (self.reader, self.vocabulary, adapter) = model.config, options, direction
        self.common = min(COMMON, len(self.vocabulary)) if options.shortlist else len(self.vocabulary)
        # With a shortlist few of the keys are used at a time, so they can be kept small.
        self.keys = self.vocabulary.keys(model.device, torch.half if options.shortlist else model.dtype)
        choices = min(_CHOICES * options.beams, self.common) if options.beams > 1 else 1
        steps = Steps(model.network, self.keys, self.common, choices, self._rest(model.network))
        graphs = _graphs(model, direction) if options.int8 and options.shortlist else None
        self.engine = Engine(steps, adapter, graphs)
        is_english = self.vocabulary.language == ENGLISH
        # A greedy search has only the network's first choice, so no credit could change its mind.
        phrases = model.phrases if is_english and options.beams > 1 else None
        self.phrases = phrases and phrases.within(len(self.vocabulary))
        self.guesses = self.config.guess_words and is_english and self.common < len(self.vocabulary)
        self.covers = self.config.block_loops and options.beams > 1
        if (habits := self.reader.lexicon.habits) and self.reader not in _CORRECTIONS:
            _CORRECTIONS[self.reader] = corrections(habits, self.vocabulary)
        self.factors = _CORRECTIONS[self.reader] if habits else np.ones(len(self.vocabulary), np.float32)
        found = Memo[Near]()
        if graphs:  # then the answers outlast the call. In PyTorch they could change with the model's precision
            found = _NEAR.setdefault(self.reader, WeakKeyDictionary()).setdefault(graphs, found)
        self.near = NearWords(self.vocabulary, self.engine.near, self.config.copy_words, found)

    @torch.inference_mode()
    def __call__(self, sources: Sequence[Sequence[Word]]) -> list[Decoded]:
        sentences = Sentences([(self.reader, words) for words in sources], self.vocabulary)
        batch = sentences.batch(range(len(sources)), self.keys)
        rows, table, mask = batch.source.numpy(), batch.table.float().numpy(), batch.mask.numpy()
        pointers = batch.pointers_in_a_row(self.config.copy_words).contiguous().numpy()
        # For each row of `table`, the ids that may stand for it: its spelling, its gloss, and any near words.
        renderings = np.where(self.config.copy_words, sentences.pointers, NOTHING)
        if self.covers or self.common < len(self.vocabulary):
            near = self.near.of(list(sentences.distinct[self.reader]), table)
            renderings = np.hstack([renderings, near.ids])
        wanted = np.where(rows[..., None] != NOTHING, renderings[rows], NOTHING)
        states = self.engine.encode(table[rows], mask)
        listed = np.dstack([wanted, guessed(self.engine.guess, table, states, rows)]) if self.guesses else wanted
        shortlist = Shortlist.build(self.common, listed.reshape(len(rows), -1))
        pointed, ids = shortlist.columns_of(pointers), shortlist.all_ids(pointers.shape[1])

        literal = np.array([is_literal(spelling) for spelling, _ in sentences.copies])
        literal = np.tile(literal[rows], 2 * self.config.copy_words) & (pointers != NOTHING) & self.config.block_loops
        limits, guards, coverage = self.options.limits(mask.sum(-1).ravel()), None, None
        if self.config.block_loops:
            divided = [self.reader.divide(words) for words in sources]
            guards = Guards.start(divided, pointed, literal | (pointers >= len(self.vocabulary)), limits.max())
        if self.covers:
            worth = worth_of(renderings, near.cosines, table, self.vocabulary)
            coverage = Coverage.start(shortlist.columns_of(wanted), worth[rows], ids.shape[1])
        start = self.engine.begin(states, mask, pointers, self._columns(shortlist, pointed, ids, literal))
        found = search(self.engine, start, ids, limits, guards, coverage, self.phrases, self.options)
        return [self._spelt(hypotheses, sentences.spellings(index)) for index, hypotheses in enumerate(found)]

    def _rest(self, network: Network) -> Rest | None:
        others = self.keys[self.common :, : network.head.project.out_features]
        return (_RESTS.get(self.keys) or _RESTS.setdefault(self.keys, Rest.of(others))) if len(others) else None

    def _columns(self, shortlist: Shortlist, pointers: np.ndarray, ids: np.ndarray, owed: np.ndarray) -> Columns:
        """`owed` marks the pointers of words that the search should lean to."""
        factors = np.where(ids < len(self.vocabulary), self.factors.take(ids, mode="clip"), 1)
        weights = (ids > UNKNOWN).astype(np.float32)
        if self.config.copy_words:  # numbers and symbols are written only if the source has them
            weights *= ~self.vocabulary.is_literal.take(ids, mode="clip")
            weights[np.arange(len(ids))[:, None], pointers] = pointers > UNKNOWN
            weights[owed.nonzero()[0], pointers[owed]] = OWED
        has_key = (shortlist.ids != NOTHING) & (shortlist.ids < len(self.vocabulary))
        bias = np.float32(NEVER) * ~has_key
        return Columns(shortlist.ids * has_key, bias[:, None], pointers[:, None], (weights * factors)[:, None])

    def _spelt(self, hypotheses: list[Hypothesis], own: dict[int, str]) -> Decoded:
        usual, decoded = self.vocabulary.spellings, []
        for score, likelihood, ids, shapes in hypotheses:
            texts = [own.get(word) or usual[word] for word in ids]
            words = surface.shaped(texts, shapes) if self.config.predict_shapes else surface.shaped_by_rule(texts)
            decoded.append((words, score, likelihood))
        return decoded


def _graphs(model: Core, direction: Direction) -> Graphs | None:
    """They know no GPU, no dropout, none of PEFT's layers, and nobody's hooks."""
    if model.device.type != "cpu" or model.training or hasattr(model, "peft_config"):
        return None
    modules = list(model.modules())
    if any(each._forward_hooks or each._forward_pre_hooks for each in modules):
        return None
    from .graphs import Graphs  # slow to import, and `generate` needs none

    # All packs share the graphs into English. An adapter that writes its language moves the decoder's ranges far.
    vocabulary = direction.vocabulary
    adapter = None if vocabulary.language == ENGLISH else direction.adapter
    weights = [weight for each in modules for weight in each._parameters.values() if weight is not None]
    known = _GRAPHS.get(vocabulary)
    if known is None or known.adapter is not adapter or not known.stamp.holds(weights):
        probing = direction._replace(reader=model.languages[ENGLISH].reader, adapter=adapter)
        with Ranges() as ranges:
            Decoding(model, probing, SearchOptions(max_words=24, int8=False))(PROBE)
        known = _GRAPHS[vocabulary] = _Traced(Graphs(ranges), Stamp(weights), adapter)
    return known.graphs
