"""A reader that hides things at random, so that a base cannot learn its own languages' words by heart."""

from collections.abc import Sequence
from random import Random

import numpy as np

from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.words import Word

from ..recipe import TrainingSettings


class ForgetfulReader(Reader):
    def __init__(self, language: str, lexicon: Lexicon, english: Lexicon, settings: TrainingSettings) -> None:
        super().__init__(lexicon, english)
        self.language, self.settings = language, settings
        self.random = Random(0)  # each pool brings its own
        self._stranger = Reader(lexicon, english, as_unseen=True)

    def embed(self, words: Sequence[Word]) -> tuple[np.ndarray, list[str]]:
        inputs, glosses = super().embed(words)
        rate = 0 if self.lexicon is self.english else self.settings.entry_dropout
        if lost := [row for row, word in enumerate(words) if word.text.isalpha() and self.random.random() < rate]:
            inputs[lost], guesses = self._stranger.embed([words[row] for row in lost])
            for row, gloss in zip(lost, guesses, strict=True):
                glosses[row] = gloss
        # Names keep their spelling, which is all that there is to know of them.
        width, rate = self.english.width, self.settings.spelling_dropout
        plain = [bool(gloss) and word.text.islower() for word, gloss in zip(words, glosses, strict=True)]
        inputs[[is_plain and self.random.random() < rate for is_plain in plain], width : 2 * width] = 0
        return inputs, glosses
