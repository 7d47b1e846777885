"""From a kit to a pack: a lexicon, an adapter, a check on held-out pairs, and what the text teaches."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random
from typing import Literal, get_args

from lexgraft.evaluation.report import Check, Report, Sample, Words
from lexgraft.evaluation.scores import score
from lexgraft.modeling.adapters import Adapter
from lexgraft.modeling.core import Core, Direction
from lexgraft.modeling.devices import side_by_side
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.lexicon import Origin
from lexgraft.modeling.pack import TO_ENGLISH, Pack
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.sentences import LONGEST, pieces
from lexgraft.modeling.translation import translate
from lexgraft.modeling.words import Word, join, split

from .adaptation import FEW_SHOT, PAPER, Example, batches_of, learn, strength_of
from .data.kit import Kit, Pair
from .lessons import ReaderOf, hold_out, lessons, short_and_joined, usable_pairs
from .lexicons import usage
from .lexicons.anchored import Anchoring
from .lexicons.earlier import Earlier
from .lexicons.guessing import guess_words
from .lexicons.mapped import VectorSettings, mapped, own_vectors, with_evidence
from .lexicons.writing import build_output

logger = logging.getLogger(__name__)

_SAMPLES = 3
_READ = 500_000  # lines of text that are split into words
_COUNTED = 2000  # sentences over which coverage is measured

AdapterKind = Literal["checked", "paper", "none"]


@dataclass(frozen=True)
class PackSettings:
    vectors: VectorSettings | None = None  # with these the lexicon is the paper's kind, and not anchored
    adapter: AdapterKind = "checked"

    def __post_init__(self) -> None:
        if self.adapter not in get_args(AdapterKind):
            raise ValueError(f"The adapter is one of {', '.join(get_args(AdapterKind))}, not {self.adapter}.")


def build_pack(
    model: Core,
    language: str,
    kit: Kit,
    settings: PackSettings | None = None,
    earlier: Pack | None = None,
    on_stage: Callable[[str], object] = logger.info,
) -> tuple[Pack, Report]:
    """
    The pack's lexicon has all the pairs. Its score is that of one which lacks the held-out pairs.
    An `earlier` pack brings its words, and those of its adapters that are not trained anew.
    """
    settings, random = settings or PackSettings(), Random(0)
    pairs = random.sample(kit.pairs, len(kit.pairs))
    held_out, learnt = hold_out(pairs) if settings.adapter == "checked" else ([], pairs)
    text = [words for line in islice(kit.text, _READ) for words in _sentences(line, language)]
    on_stage("Building the lexicon")
    if settings.vectors or (earlier and earlier.lexicon.rows):
        reader_of, practice = _mapped(model, kit, learnt, settings.vectors, earlier), []
    else:
        reader_of = _anchored(model, kit, learnt, text, earlier, on_stage)
        # A pack with guesses has leant to a text already, and would lean too far.
        practice = [] if earlier and _has_guesses(earlier) else usage.sample(text, Random(0))
    final = reader_of(pairs)
    report = Report(language, Words.count(final, text[:: len(text) // _COUNTED + 1]))
    adapters = dict(earlier.adapters) if earlier else {}
    adapter = None if settings.adapter == "none" else adapters.get(TO_ENGLISH)

    if held_out:
        on_stage("Training the adapter")
        new = learn(model, batches_of(model, lessons(learnt, reader_of, random), FEW_SHOT), FEW_SHOT)
        reader = reader_of(learnt)
        on_stage("Checking it on held-out pairs")
        checked = _check(model, new, reader, held_out, report, random)
        if adapter and not checked:
            report.check, report.unchecked = None, "the earlier pack's, since a new one did not help"
        adapter = checked or adapter
        if not text:
            report.words.covered = Words.count(reader, [split(source) for source, _ in held_out]).covered
    elif settings.adapter == "paper" and (usable := usable_pairs(pairs)):
        on_stage("Training the adapter")
        examples = [Example(final, *map(split, pair)) for pair in usable]
        adapter = learn(model, batches_of(model, examples, PAPER), PAPER)
        report.unchecked = f"trained on all {len(usable):,} pairs"
    elif adapter:
        report.unchecked = "the earlier pack's"

    if practice:
        on_stage("Learning senses from the text")
        translations = _translate(model, final, adapter, practice, usage.BEAMS)
        final = reader_of(pairs, list(zip(map(join, practice), translations, strict=True)))
    if not held_out:
        shown = (text or [split(source)[:LONGEST] for source, _ in pairs[:_SAMPLES]])[:_SAMPLES]
        report.samples = list(map(Sample, map(join, shown), _translate(model, final, adapter, shown), strict=True))
    adapters = {way: each for way, each in (adapters | {TO_ENGLISH: adapter}).items() if each}
    output = build_output(final.lexicon, earlier.output.words) if earlier and earlier.output else None
    return Pack(language, final.lexicon, output, adapters, report.figures()), report


def _anchored(
    model: Core,
    kit: Kit,
    learnt: list[Pair],
    text: list[list[Word]],
    earlier: Pack | None,
    on_stage: Callable[[str], object],
) -> ReaderOf:
    anchoring = Anchoring(
        model.english, kit.dictionary, kit.text, Earlier.of(earlier.lexicon, kit.pairs) if earlier else None
    )
    first = anchoring.build(learnt)
    if text:
        on_stage("Guessing words from the text")
    guesses = guess_words(model, first, text)
    return lambda pairs, translated=(): Reader(anchoring.build(pairs, guesses, first.ngrams, translated), model.english)


def _has_guesses(pack: Pack) -> bool:
    return pack.lexicon.evidence is not None and Origin.GUESS in pack.lexicon.evidence.origins


def _mapped(
    model: Core, kit: Kit, learnt: list[Pair], settings: VectorSettings | None, earlier: Pack | None
) -> ReaderOf:
    """Without `settings`, the earlier pack's vectors are mapped anew."""
    anchoring = Anchoring(model.english, kit.dictionary, earlier=Earlier.of(earlier.lexicon) if earlier else None)
    translations = partial(anchoring.translations, pairs=learnt)
    if settings:
        vectors = own_vectors(kit.text, translations, model.english, settings)
    else:
        assert earlier is not None
        vectors = with_evidence(earlier.lexicon, translations, model.english)
    reader = Reader(mapped(vectors, bool(settings and settings.induce)), model.english)
    return lambda pairs, translated=(): reader


def _sentences(line: str, language: str) -> list[list[Word]]:
    words = split(line)
    return pieces(line, language) if len(words) > LONGEST else [words] * bool(words)


def _check(
    model: Core, learnt: Adapter, reader: Reader, pairs: list[Pair], report: Report, random: Random
) -> Adapter | None:
    """As much of the adapter as these pairs bear out. Their scores go into the report."""
    sources, references = zip(*pairs, strict=True)
    checks = [batches_of(model, examples, FEW_SHOT) for examples in short_and_joined(reader, pairs, random)]
    strength = strength_of(model, learnt, checks)
    adapter = learnt.scaled(strength) if strength else None
    translate_with = partial(_translate, model, reader, sources=list(map(split, sources)))
    found = list(side_by_side(translate_with, [None, adapter] if adapter else [None], model.device))
    plain, adapted = found[0], found[-1]
    report.check = Check(len(pairs), score(plain, references), score(adapted, references), strength)
    report.samples = list(map(Sample, sources[:_SAMPLES], adapted, references, strict=False))
    return adapter


def _translate(
    model: Core, reader: Reader, adapter: Adapter | None, sources: list[list[Word]], beams: int = 4
) -> list[str]:
    direction = Direction(reader, model.english_words, adapter)
    return [join(found[0].words) for found in translate(model, direction, sources, SearchOptions(beams))]
