"""Riddles teach the encoder to guess words: a poor lexicon poses them, and a good one knows the answers."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor

from lexgraft.modeling.batching import NOTHING, Batch, Sentences
from lexgraft.modeling.embedding import FEATURES, SUPPORT
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.vocabulary import UNKNOWN, Vocabulary
from lexgraft.modeling.words import Word, fold

_SENSES = 5
_FAINT = 0.12  # a sense this much weaker than the first would mostly match by chance
_GUESSED = 0.15  # the support of a guess is less, and that of one sighting in a pair more
_EASY = 0.12  # the share of known words that are asked too, since an entry may be vague or wrong


class Answers:
    """The senses of a language's words, likeliest first, as ids of English words."""

    def __init__(self, lexicon: Lexicon, english: Vocabulary) -> None:
        self.words, evidence = lexicon.words, lexicon.evidence
        if evidence is None:  # English itself
            self.senses = np.full((len(self.words), _SENSES), NOTHING)
            return
        ids = np.array([english.ids.get(fold(gloss), NOTHING) for gloss in evidence.glosses])
        firsts = evidence.matrix.indptr[:-1, None]
        cells = (firsts + np.arange(_SENSES)).clip(max=len(evidence.indices) - 1)
        kept = (np.arange(_SENSES) < evidence.sizes[:, None]) & (
            evidence.weights[cells] >= _FAINT * evidence.weights[cells[:, :1]]
        )
        self.senses = np.where(kept, ids[evidence.indices[cells]], NOTHING)

    def of(self, words: Sequence[Word]) -> np.ndarray:
        places = self.words.find([fold(word.text) for word in words])
        return np.where(places[:, None] >= 0, self.senses[places], NOTHING)


class Riddles:
    def __init__(self, sentences: Sentences, answers: Sequence[Answers], random: Random) -> None:
        """`answers` has one item for each reader of `sentences`, in the order of their first use."""
        by_reader = zip(answers, sentences.distinct.values(), strict=True)
        senses = np.concatenate([each.of(list(words)) for each, words in by_reader])
        spelt = np.where(sentences.pointers[:, :1] < len(sentences.vocabulary), sentences.pointers[:, :1], NOTHING)
        self.senses = np.hstack([senses, spelt])
        is_known = sentences.table[:, SUPPORT - FEATURES].numpy() > _GUESSED
        self.chances = np.where(is_known, _EASY, 1) * (senses != NOTHING).any(axis=1)
        self.random = np.random.default_rng(random.getrandbits(64))

    def of(self, batch: Batch) -> Tensor:
        """See `Batch.riddles`. The answer is the likeliest sense that the translation has."""
        source, target = batch.source.numpy(), batch.target.numpy()
        can_point = batch.pointers[..., 0].numpy() != NOTHING  # not padding, and not in a noised sentence
        rows, places = np.nonzero((self.random.random(source.shape) < self.chances[source]) & can_point)
        senses = self.senses[source[rows, places]]
        found = (senses[:, :, None] == target[rows, None]).any(axis=-1) & (senses != NOTHING)
        answers = np.where(found.any(axis=1), senses[np.arange(len(rows)), found.argmax(axis=1)], UNKNOWN)
        return torch.from_numpy(np.stack([rows, places, answers], axis=1))
