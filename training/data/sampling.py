"""The sampled output head's batches: only the words that some upcoming sentence has are scored."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import torch

from lexgraft.modeling.batching import NOTHING, Batch, Sentences
from lexgraft.modeling.vocabulary import UNKNOWN

from .riddles import Riddles


def sampled_batches(
    sentences: Sentences,
    tokens: int,
    extra_words: Iterable[int] = (),
    riddles: Riddles | None = None,
    may_copy: Sequence[bool] = (),
) -> list[Batch]:
    """Batches of about `tokens` whose output words are the sentences' own, and `extra_words` for certain."""
    vocabulary = sentences.vocabulary
    targets = np.fromiter(chain.from_iterable(sentences.targets), int)
    certain = np.fromiter(chain(range(UNKNOWN + 1), extra_words), int)
    sample = np.union1d(targets[targets < len(vocabulary)], certain)
    absent = np.setdiff1d(np.arange(len(vocabulary)), sample, assume_unique=True)
    sample = np.union1d(sample, absent[: -len(sample) % 8])  # GPUs multiply odd sizes far more slowly
    chance = -np.expm1(-len(targets) * vocabulary.frequencies)
    chance[certain] = 1
    # A sample lacks most rare words, so those in it stand for the rest (Bengio and Senécal, 2008).
    bias = torch.from_numpy(-np.log(chance[sample].clip(min=1e-3))).float()

    # Words outside the sample get ids above it, like those that can only be copied. The last is for padding.
    renumbered = len(sample) + torch.arange(max(len(vocabulary), int(sentences.pointers.max()) + 1) + 1)
    renumbered[torch.from_numpy(sample)] = torch.arange(len(sample))
    renumbered[NOTHING] = NOTHING

    keys = torch.from_numpy(vocabulary.keys_of(sample))
    batches = []
    for group in sentences.groups(tokens):
        batch = sentences.batch(group, keys)
        if may_copy:
            batch.pointers[[not may_copy[index] for index in group]] = NOTHING
        if riddles is not None:
            batch.riddles = riddles.of(batch)
            batch.riddles[:, 2] = renumbered[batch.riddles[:, 2]]
        pointers, target = renumbered[batch.pointers], renumbered[batch.target]
        batches.append(replace(batch, pointers=pointers, target=target, bias=bias))
    return batches
