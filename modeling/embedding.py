"""The embedding module: source words to the encoder's inputs, looked up on the fly in frozen lexicons."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from threading import Lock
from typing import NamedTuple

import numpy as np

from .lexicon import Lexicon
from .memo import WORDS, Memo
from .vocabulary import signature
from .words import MASK, Case, Word, case_of, divide, fold, has_letters, is_symbol, romanise

_SHAPE_FEATURES = len(Case) + 1
FEATURES = 11 + _SHAPE_FEATURES
CLOSENESS, KNOWN, SUPPORT = range(3)  # among the features. KNOWN is whether a word has an entry; see `Reading`
IS_WORD, IS_TITLE = 8, FEATURES - _SHAPE_FEATURES + Case.TITLE
_STRANGER = "qqqqqq"
_LOOKING_UP = Lock()  # threads would only share the GIL, and each build a lexicon's indexes


class Entry(NamedTuple):
    row: np.ndarray  # meaning, spelling, and the features that do not depend on case
    gloss: str

    @property
    def closeness(self) -> float:
        return float(self.row[CLOSENESS - FEATURES + _SHAPE_FEATURES])


class Reader:
    """
    A source word is two vectors and some features. Its meaning comes from its own lexicon. Its spelling,
    romanised, is looked up in the English one, which recognises names, numbers and cognates.
    """

    def __init__(self, lexicon: Lexicon, english: Lexicon, as_unseen: bool = False) -> None:
        self.lexicon, self.english, self.as_unseen = lexicon, english, as_unseen
        self.knows = lru_cache(WORDS)(lexicon.knows)
        self._with_parts = lru_cache(WORDS)(self._expand)
        self._entries = Memo[Entry]()  # 1.2 kB each

    def divide(self, words: Sequence[Word]) -> list[Word]:
        return divide(words, self.knows)

    def expand(self, words: Sequence[Word]) -> list[Word]:
        """What the encoder reads: each word, then its parts. It learns when to trust which."""
        return list(chain.from_iterable(map(self._with_parts, words)))

    def _expand(self, word: Word) -> list[Word]:
        expanded = []
        for piece in self.divide([word]):
            parts = self.lexicon.morphology.parts(fold(piece.text))
            expanded += [piece, *(Word(part, True) for part in parts if self.knows(part))]
        return expanded

    def embed(self, words: Sequence[Word]) -> tuple[np.ndarray, list[str]]:
        """Inputs [words, 2 * width + FEATURES], and each word's likeliest English gloss."""
        entries = self.entries([word.text for word in words])
        inputs = np.zeros((len(words), 2 * self.english.width + FEATURES), np.float16)
        inputs[:, :-_SHAPE_FEATURES] = [entry.row for entry in entries]
        inputs[np.arange(len(words)), [case_of(word.text) - _SHAPE_FEATURES for word in words]] = 1
        inputs[:, -1] = [word.glued for word in words]
        return inputs, [entry.gloss for entry in entries]

    def entries(self, texts: Iterable[str]) -> list[Entry]:
        return self._entries.of(list(map(fold, texts)), self._look_up, _LOOKING_UP)

    def _look_up(self, keys: list[str]) -> list[Entry]:
        # A URL or emoji is read as a word like no other, which a base has learnt to copy.
        keys = [_STRANGER if is_symbol(key) and (len(key) > 1 or not self.english.knows(key)) else key for key in keys]
        latin = [fold(romanise(key)) for key in keys]
        own, spelt = self.lexicon.read(keys, self.as_unseen), self.english.read(latin)
        is_word = np.array([bool(has_letters(key)) for key in keys])
        # Marks and numbers mean in any language what they mean in English.
        meanings = np.where((is_word | (own.closeness > 0))[:, None], own.vectors, spelt.vectors)
        likeness = (2 * spelt.closeness - 0.7).clip(0, 1)  # chance resemblances fade to nothing
        features = [
            own.closeness,
            own.closeness == 1,
            np.log1p(own.support.astype(np.float32)) / 4,
            own.translated.clip(max=2),
            own.agreement,
            own.commonness,
            spelt.closeness,
            spelt.commonness,
            is_word,
            [key.isdigit() for key in latin],
            np.log([len(key) + 1 for key in latin]) / 2,
        ]
        rows = np.hstack([meanings, spelt.vectors * likeness[:, None], np.stack(features, axis=1)])
        if MASK.text in keys:
            rows[keys.index(MASK.text)] = np.pad(
                signature("<mask>", self.english.width), (0, len(rows[0]) - self.english.width)
            )
        return list(map(Entry, rows.astype(np.float16), own.glosses, strict=True))
