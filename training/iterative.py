"""Iterative back-translation: a pack learns to write its language, and then to read it better."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from lexgraft.modeling.adapters import Adapter
from lexgraft.modeling.batching import Batch, Sentences
from lexgraft.modeling.core import Core, Direction
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.pack import ENGLISH, FROM_ENGLISH, TO_ENGLISH, Pack
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.sentences import pieces
from lexgraft.modeling.translation import translate
from lexgraft.modeling.vocabulary import Vocabulary
from lexgraft.modeling.words import Word, split

from .adaptation import AdapterSettings, learn
from .data.joining import WordPair, joined
from .data.kit import Kit
from .data.sampling import sampled_batches
from .lessons import usable_pairs
from .lexicons.writing import build_output, output_words

logger = logging.getLogger(__name__)

# To write a language the decoder must learn it, with the encoder frozen. To read one, the encoder is enough.
WRITING = AdapterSettings(400, 1024, 4e-3, warmup=20, rank=32, layers=("decoder", "head.p", "head.shape"))
READING = AdapterSettings(150, 1024, 4e-3, warmup=15)
_OUTPUT_WORDS = 20_000
_FEWEST = 500  # sentences of each text
_LONGEST = 50  # words
_PHRASE = 3  # words
_POOL = 2000  # sentences that share a sample of output words
_FILLED = 0.6  # the share of the batches that synthetic pairs take. The rest is real pairs, and padding
_REAL_REPEATS = 2
_READING_STRENGTH = 0.5


class BackTranslation:
    """Each adapter starts from the base, and learns to turn the other one's translations back into real text."""

    def __init__(self, model: Core, language: str, kit: Kit, english: Sequence[str], rounds: int) -> None:
        if rounds < 1:
            raise ValueError(f"Back-translation takes at least 1 round, not {rounds}.")
        self.model, self.kit, self.rounds, self.random = model, kit, rounds, Random(0)
        self.text, self.english = _sentences(kit.text, language), _sentences(english, ENGLISH)
        self.pairs = [(split(source), split(target)) for source, target in usable_pairs(list(kit.pairs))]
        self.pairs += joined(self.pairs, self.random)

    def teach(self, pack: Pack, on_stage: Callable[[str], object] = logger.info) -> Pack:
        model, written = self.model, [*self.kit.text, *(source for source, _ in self.kit.pairs)]
        output = build_output(pack.lexicon, output_words(pack.lexicon, written, _OUTPUT_WORDS))
        reads = Direction(Reader(pack.lexicon, model.english), model.english_words, pack.adapters.get(TO_ENGLISH))
        writes = Direction(model.languages[ENGLISH].reader, Vocabulary(pack.language, output, _OUTPUT_WORDS), None)
        for number in range(1, self.rounds + 1):
            on_stage(f"Back-translation, round {number}: learning to write {pack.language}")
            writes = writes._replace(
                adapter=self._learn(writes, reads, self.text, [(b, a) for a, b in self.pairs], WRITING)
            )
            on_stage(f"Back-translation, round {number}: learning to read it")
            learnt = self._learn(reads, writes, self.english, self.pairs, READING)
            reads = reads._replace(adapter=learnt.scaled(_READING_STRENGTH))
        adapters = {TO_ENGLISH: reads.adapter, FROM_ENGLISH: writes.adapter}
        kept = {way: adapter for way, adapter in adapters.items() if adapter}
        return replace(pack, output=output, adapters=kept, report=pack.report | {"check": None})  # it was another's

    def _learn(
        self,
        pupil: Direction,
        teacher: Direction,
        text: list[list[Word]],
        real: list[WordPair],
        settings: AdapterSettings,
    ) -> Adapter:
        words = _FILLED * settings.steps * settings.step_tokens
        targets = self.random.sample(text, min(len(text), round(words * len(text) / sum(map(len, text)))))
        sources = [found[0].words for found in translate(self.model, teacher, targets, SearchOptions())]
        synthetic = [pair for pair in zip(sources, targets, strict=True) if not is_copied(*pair)]
        if not synthetic:
            raise ValueError("The pack translates none of the text, so back-translation has nothing to learn from.")
        pairs = [*synthetic, *(real * _REAL_REPEATS)[: len(targets) // 2]]
        self.random.shuffle(pairs)
        return learn(self.model, _batches(pupil, pairs, settings.batch_tokens), settings)


def is_copied(source: list[Word], target: list[Word]) -> bool:
    """Whether a phrase is the same on both sides, as where a text quotes English. It would teach not to translate."""
    first, second = ({*zip(*(words[start:] for start in range(_PHRASE)), strict=False)} for words in (source, target))
    return any(all(word.text.islower() for word in phrase) for phrase in first & second)


def _sentences(lines: Sequence[str], language: str) -> list[list[Word]]:
    sentences = [words for line in lines for words in pieces(line, language) if 2 < len(words) <= _LONGEST]
    if len(sentences) < _FEWEST:
        raise ValueError(
            f"Back-translation needs {_FEWEST} sentences of text in {language}, and there are {len(sentences)}."
        )
    return sentences


def _batches(direction: Direction, pairs: list[WordPair], tokens: int) -> list[Batch]:
    batches = []
    for pool in (pairs[start : start + _POOL] for start in range(0, len(pairs), _POOL)):
        sources = [(direction.reader, source) for source, _ in pool]
        batches += sampled_batches(Sentences(sources, direction.vocabulary, [target for _, target in pool]), tokens)
    return batches
