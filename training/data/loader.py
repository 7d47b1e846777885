"""From pools of text to batches on the device, prepared by worker processes."""

import gc
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random
from typing import NamedTuple

import torch
from torch.utils.data import DataLoader, Dataset

from lexgraft.modeling.architecture import Architecture
from lexgraft.modeling.batching import Batch, Sentences
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.pack import ENGLISH
from lexgraft.modeling.words import split

from ..workspace import Workspace
from .examples import Example, Examples
from .files import read_lines
from .mixture import Mixture, Pool
from .riddles import Answers, Riddles
from .sampling import sampled_batches


class Position(NamedTuple):
    """Where the stream goes on."""

    pool: int = 0
    batch: int = 0


class PoolBatcher(Dataset):
    """Indexed by a pool, it gives that pool's batches. Pools take turns with the recipe's lexicons."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.recipe, self.settings = workspace.recipe, workspace.recipe.training
        self.examples = Examples(workspace)
        self.answers = cache(lambda code: Answers(self.examples.lexicon(code, 0), self.examples.vocabulary(ENGLISH)))

    def __reduce__(self) -> tuple[type, tuple[Workspace]]:
        return type(self), (self.workspace,)  # a spawned worker starts its own caches

    def __getitem__(self, pool: Pool) -> list[Batch]:
        random = Random(f"{self.settings.seed} {pool.number}")
        variant = pool.number % len(self.recipe.lexicons)
        by_target: dict[str, list[Example]] = defaultdict(list)
        for task, rows in pool.rows:
            by_target[task.target] += filter(None, (self.examples.make(task, row, variant, random) for row in rows))
        groups = [(target, examples) for target, examples in by_target.items() if examples]
        batches = [batch for target, examples in groups for batch in self._batches(examples, target, random)]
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
            lexicon = self.examples.lexicon(source, min(1, len(self.recipe.lexicons) - 1))
            reader, vocabulary = Reader(lexicon, self.workspace.english), self.examples.vocabulary(target)
            sentences = Sentences([(reader, words) for words in sources], vocabulary, targets)
            every_word = range(len(vocabulary))
            batches[f"{source}-{target}"] = sampled_batches(sentences, self.settings.batch_tokens, every_word)
        return batches

    def _batches(self, examples: list[Example], target: str, random: Random) -> list[Batch]:
        random.shuffle(examples)
        readers = dict.fromkeys(each.reader for each in examples)
        for reader in readers:
            reader.random = random
        vocabulary, riddles = self.examples.vocabulary(target), None
        sentences = Sentences([each[:2] for each in examples], vocabulary, [each.target for each in examples])
        if target == ENGLISH and self.recipe.model.get("guess_words", Architecture.guess_words):
            riddles = Riddles(sentences, [self.answers(reader.language) for reader in readers], random)
        may_copy = [each.may_copy for each in examples]
        return sampled_batches(sentences, self.settings.batch_tokens, riddles=riddles, may_copy=may_copy)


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
