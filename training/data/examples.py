"""From a row of a corpus to what the model reads and writes, by the row's objective."""

from functools import cache
from random import Random
from typing import NamedTuple

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.pack import ENGLISH
from lexgraft.modeling.vocabulary import UNKNOWN, Vocabulary
from lexgraft.modeling.words import Word, divide, split

from ..workspace import Workspace
from .bart import bart
from .forgetting import ForgetfulReader
from .mass import mass
from .mixture import Task
from .pseudo import PseudoForeign
from .sources import Row


class Example(NamedTuple):
    reader: ForgetfulReader
    source: list[Word]
    target: list[Word]
    may_copy: bool = True  # a pointer would rebuild a noised sentence with no knowledge of its language


class Examples:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.recipe = workspace, workspace.recipe
        self.reader = cache(self._reader)
        self.vocabulary = cache(self._vocabulary)
        self._pseudo = cache(lambda language: PseudoForeign(workspace.lexicon(language, 0)))
        self._words = cache(lambda language: self.vocabulary(language).spellings[UNKNOWN + 1 :])

    def make(self, task: Task, row: Row, variant: int, random: Random) -> Example | None:
        """None if a side is empty or too long. `variant` picks among a language's lexicons."""
        other, english = map(split, row)
        if not all(0 < len(side) <= self.recipe.training.longest for side in (other, english)):
            return None
        reader = self.reader(task.source, 0 if task.source == ENGLISH else variant)
        if task.objective == "translate":
            return Example(reader, english, other) if task.source == ENGLISH else Example(reader, other, english)
        words = divide(other, self.vocabulary(task.target).knows)
        if task.objective == "pseudo":
            language = random.choice(self.recipe.languages)
            return Example(self.reader(language, variant), self._pseudo(language)(words, random), words)
        noised = mass(words, random) if task.objective == "mass" else bart(words, self._words(task.target), random)
        return Example(reader, *noised, may_copy=False)

    def lexicon(self, language: str, variant: int) -> Lexicon:
        return self.workspace.english if language == ENGLISH else self.workspace.lexicon(language, variant)

    def _reader(self, language: str, variant: int) -> ForgetfulReader:
        return ForgetfulReader(language, self.lexicon(language, variant), self.workspace.english, self.recipe.training)

    def _vocabulary(self, language: str) -> Vocabulary:
        lexicon = self.workspace.english if language == ENGLISH else self.workspace.output(language)
        return Vocabulary(language, lexicon, len(lexicon.words))
