"""The words that a language is written with, as the output head sees them."""

from functools import cached_property
from hashlib import shake_128

import numpy as np
import torch

from .lexicon import Lexicon
from .storage import WordList
from .words import Case, case_of, fold, has_letters, is_literal, romanise

START, END, UNKNOWN = range(3)
TRAITS = 4  # columns of a key after the word's vector
_AT_ONCE = 1024  # keys


class Vocabulary:
    """A lexicon's most frequent words, after the language's own start token, the end and the unknown word."""

    def __init__(self, language: str, lexicon: Lexicon, size: int) -> None:
        self.language = language
        self.lexicon = lexicon
        self._places = np.argsort(-lexicon.words.counts, kind="stable")[:size]
        self._tokens = [f"<{language}>", "</s>", "<unk>"]
        self._copies: dict[tuple[torch.device, torch.dtype], torch.Tensor] = {}

    def __len__(self) -> int:
        return len(self._tokens) + len(self._places)

    @cached_property
    def spellings(self) -> list[str]:
        return self._tokens + [self.lexicon.words.spellings[place] for place in self._places.tolist()]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {fold(word): index for index, word in enumerate(self.spellings) if index > UNKNOWN}

    def knows(self, key: str) -> bool:
        return key in self.ids

    def keys(self, device: torch.device, dtype: torch.dtype) -> torch.Tensor:
        """[words, width + TRAITS]: frozen vector, commonness, and whether it is a name, an acronym or a mark."""
        if (device, dtype) not in self._copies:
            with torch.inference_mode(False):  # training may use the same copy later
                keys = torch.empty(len(self), self.lexicon.width + TRAITS, device=device, dtype=dtype)
                for ids in np.array_split(np.arange(len(self)), len(self) // _AT_ONCE + 1):
                    keys[ids[0] : ids[-1] + 1] = torch.from_numpy(self.keys_of(ids))
            self._copies.setdefault((device, dtype), keys)  # threads that race must end with the same one
        return self._copies[device, dtype]

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Each word's share of running text; 1 for the special tokens."""
        words = self.lexicon.words
        return np.concatenate([np.ones(len(self._tokens)), words.counts[self._places] / max(words.total, 1)])

    def counts_in(self, words: WordList) -> np.ndarray:
        """How often another list has each word."""
        counts = np.zeros(len(self.lexicon.words) + 1)
        counts[self.lexicon.words.find_hashes(words.hashes)] = words.counts  # strangers go to the spare last place
        return np.pad(counts[self._places], (len(self._tokens), 0))

    @cached_property
    def is_alphabetic(self) -> np.ndarray:
        return np.array([word.isalpha() for word in self.spellings])

    @cached_property
    def is_literal(self) -> np.ndarray:
        """Which words are numbers and symbols, which may be copied but not made up."""
        return np.array([not word.isalpha() and is_literal(word) for word in self.spellings])

    @cached_property
    def is_latin(self) -> bool:
        common = self.spellings[len(self._tokens) :][:200]
        return sum(romanise(word) == word for word in common) > len(common) / 2

    def keys_of(self, ids: np.ndarray) -> np.ndarray:
        """Some rows of `keys`, straight from the lexicon's file."""
        places = self._places[(ids - len(self._tokens)).clip(min=0)]
        keys = np.hstack([self.lexicon.vectors_at(places), self._traits[ids]], dtype=np.float32)
        for row in np.flatnonzero(ids < len(self._tokens)):
            keys[row, :-TRAITS] = signature(self._tokens[ids[row]], self.lexicon.width)
        return keys

    @cached_property
    def _traits(self) -> np.ndarray:
        words = self.spellings[len(self._tokens) :]
        cases, marks = np.array([case_of(word) for word in words]), np.array([not has_letters(word) for word in words])
        traits = [2 * self.lexicon.words.commonness(self._places), cases == Case.TITLE, cases == Case.UPPER, marks]
        return np.pad(np.stack(traits, axis=1) * [1, 0.25, 0.25, 0.25], [(len(self._tokens), 0), (0, 0)])


def signature(name: str, width: int) -> np.ndarray:
    """A fixed unit vector of random signs. With it a new target language needs no new parameters."""
    noise = np.frombuffer(shake_128(name.encode()).digest(width), dtype=np.uint8)
    return np.where(noise % 2, 1, -1) / np.sqrt(width)
