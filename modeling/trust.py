"""How much of a sentence its lexicon knows, and so how far a translation of it can be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .embedding import Reader
from .words import Case, Word, case_of, is_wordy, romanise, with_case

_CLOSE = 0.7  # a word less like any known one than this is unknown


class Familiarity(NamedTuple):
    closeness: float  # the mean, over words that are no names
    unknown: list[str]
    glossed: list[Word] | None  # word for word, if so much is unknown that a model could only invent

    def confidence(self, score: float) -> float:
        """Given the mean log probability of the translation's words."""
        return min(math.exp(score), 1) * self.closeness


def assess(reader: Reader, sources: Sequence[Sequence[Word]], is_latin: bool) -> list[Familiarity]:
    """`is_latin` says whether unknown words are passed through in Latin letters."""
    divided = [reader.divide(words) for words in sources]
    # Parts and marks too, which the search is about to ask for: one look-up is faster than two.
    distinct = list({word.text for words in sources for word in reader.expand(words)})
    entries = dict(zip(distinct, reader.entries(distinct), strict=True))
    closeness = {text: entry.closeness for text, entry in entries.items()}
    gloss_of = {text: entry.gloss for text, entry in entries.items() if closeness[text] >= _CLOSE}

    def gloss(word: Word) -> Word:
        if not is_wordy(word.text) or not gloss_of.get(word.text):
            return word._replace(text=romanise(word.text)) if is_latin else word
        text, case = gloss_of[word.text], case_of(word.text)
        return word._replace(text=text if case is Case.LOWER else with_case(text, case))

    results = []
    for words in divided:
        wordy = [word.text for word in words if is_wordy(word.text)]
        # Capitals after the first word mark names, which need no entry.
        plain = [text for place, text in enumerate(wordy) if not place or text == text.lower() or closeness[text] == 1]
        unknown = [text for text in plain if text not in gloss_of]
        is_lost = len(unknown) > len(wordy) / 2
        mean = sum(closeness[text] for text in plain) / len(plain)
        results.append(Familiarity(mean, unknown, list(map(gloss, words)) if is_lost else None))
    return results
