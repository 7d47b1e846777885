"""From pools of text to batches on the device, prepared by worker processes."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random
from typing import NamedTuple

import torch
from torch.utils.data import DataLoader, Dataset

from lexgraft.modeling.batching import Batch, Sentences
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.pack import ENGLISH
from lexgraft.modeling.vocabulary import Vocabulary
from lexgraft.modeling.words import Word, divide, split

from ..workspace import Workspace
from .files import read_lines
from .forgetting import ForgetfulReader
from .mixture import Mixture, Pool, Row
from .pseudo import PseudoForeign
from .riddles import Answers, Riddles
from .sampling import sampled_batches

Example = tuple[ForgetfulReader, list[Word], list[Word]]


class Position(NamedTuple):
    """Where the stream goes on."""

    pool: int = 0
    batch: int = 0


class PoolBatcher(Dataset):
    """Indexed by a pool, it gives that pool's batches. Pools take turns with the recipe's lexicons."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.recipe, self.settings = workspace.recipe, workspace.recipe.training
        self.reader = cache(self._reader)
        self.vocabulary = cache(self._vocabulary)
        self.answers = cache(lambda language: Answers(workspace.lexicon(language, 0), self.vocabulary(ENGLISH)))
        self.pseudo = cache(lambda language: PseudoForeign(workspace.lexicon(language, 0)))

    def __reduce__(self) -> tuple[type, tuple[Workspace]]:
        return type(self), (self.workspace,)  # a spawned worker starts its own caches

    def __getitem__(self, pool: Pool) -> list[Batch]:
        random = Random(f"{self.settings.seed} {pool.number}")
        variant = pool.number % len(self.recipe.lexicons)
        batches = self._batches([self._example(row, variant, random) for row in pool.into_english], ENGLISH, random)
        if rows := pool.from_english:
            examples = [(self.reader(ENGLISH, 0), split(row.english), split(row.other)) for row in rows]
            batches += self._batches(examples, rows[0].language, random)
        random.shuffle(batches)
        return batches

    def validation(self) -> dict[str, list[Batch]]:
        """Batches for each direction, over all output words, read with the second lexicon if there is one."""
        settings, batches = self.recipe.validation, {}
        for source, target in settings.directions:
            sources, targets = (
                [split(line) for line in islice(read_lines(self.recipe.file(settings.files, code)), settings.sentences)]
                for code in (source, target)
            )
            reader = Reader(self._lexicon(source, min(1, len(self.recipe.lexicons) - 1)), self.workspace.english)
            vocabulary = self.vocabulary(target)
            sentences = Sentences([(reader, words) for words in sources], vocabulary, targets)
            every_word = range(len(vocabulary))
            batches[f"{source}-{target}"] = sampled_batches(sentences, self.settings.batch_tokens, every_word)
        return batches

    def _lexicon(self, language: str, variant: int) -> Lexicon:
        return self.workspace.english if language == ENGLISH else self.workspace.lexicon(language, variant)

    def _reader(self, language: str, variant: int) -> ForgetfulReader:
        return ForgetfulReader(language, self._lexicon(language, variant), self.workspace.english, self.settings)

    def _vocabulary(self, language: str) -> Vocabulary:
        lexicon = self.workspace.english if language == ENGLISH else self.workspace.output(language)
        return Vocabulary(language, lexicon, len(lexicon.words))

    def _example(self, row: Row, variant: int, random: Random) -> Example:
        english = split(row.english)
        if row.language:
            return self.reader(row.language, variant), split(row.other), english
        language = random.choice(self.recipe.languages)
        english = divide(english, self.vocabulary(ENGLISH).knows)
        return self.reader(language, variant), english and self.pseudo(language)(english, random), english

    def _batches(self, examples: Sequence[Example], target: str, random: Random) -> list[Batch]:
        usable = [each for each in examples if all(0 < len(side) <= self.settings.longest for side in each[1:])]
        if not usable:
            return []
        random.shuffle(usable)
        readers = dict.fromkeys(each[0] for each in usable)
        for reader in readers:
            reader.random = random
        sentences = Sentences([each[:2] for each in usable], self.vocabulary(target), [each[2] for each in usable])
        riddles = (
            Riddles(sentences, [self.answers(reader.language) for reader in readers], random)
            if target == ENGLISH
            else None
        )
        return sampled_batches(sentences, self.settings.batch_tokens, riddles=riddles)


def stream(
    mixture: Mixture, batcher: PoolBatcher, start: Position, device: torch.device
) -> Iterator[tuple[Batch, Position]]:
    """Every batch from `start` on, each with the position after it."""
    workers = batcher.settings.workers
    torch.multiprocessing.set_sharing_strategy("file_system")  # a pool has more tensors than a process has files
    loader = DataLoader(
        batcher,
        batch_size=None,
        sampler=mixture.pools(start.pool),
        collate_fn=list,
        num_workers=workers,
        worker_init_fn=_rest_collector,
        prefetch_factor=2 if workers else None,
        generator=torch.Generator(),  # or it would draw from the one that dropout uses
    )
    for number, batches in enumerate(loader, start.pool):
        if not batches:
            raise ValueError(f"No sentence of pool {number} has from 1 to {batcher.settings.longest} words a side.")
        move = cache(lambda tensor: tensor.to(device))  # batches share their large tensors
        for index, batch in islice(enumerate(batches, 1), start.batch if number == start.pool else 0, None):
            yield (
                replace(batch, table=move(batch.table), keys=move(batch.keys)).to(device),
                Position(number, index),
            )


def _rest_collector(worker: int) -> None:
    """Workers keep millions of small objects and make no cycles, so collecting would only rescan them."""
    gc.disable()
