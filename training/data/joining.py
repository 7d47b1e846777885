"""Short pairs joined into long ones. An adapter that saw only short ones would learn to stop early."""

from collections.abc import Iterator, Sequence
from random import Random

from lexgraft.modeling.words import Word

WordPair = tuple[list[Word], list[Word]]

_LENGTHS = 14, 36  # English words
_COMMA = Word(",", True)


def joined(pairs: Sequence[WordPair], random: Random) -> Iterator[WordPair]:
    """Every pair once, in random order, as the clauses of long sentences."""
    source: list[Word] = []
    english: list[Word] = []
    length = random.randint(*_LENGTHS)
    for clause, translation in random.sample(pairs, len(pairs)):
        if source and source[-1].text == english[-1].text == ".":
            source[-1] = english[-1] = _COMMA
            clause, translation = _continuing(clause, translation)
        source, english = source + clause, english + translation
        if len(english) >= length:
            yield source, english
            source, english, length = [], [], random.randint(*_LENGTHS)
    if source:
        yield source, english


def _continuing(clause: list[Word], translation: list[Word]) -> WordPair:
    """Both in lower case at the start, but for I, and for names: the words that the other side has too."""

    def lowered(words: list[Word], other: list[Word]) -> list[Word]:
        first = words[0].text
        is_name = any(word.text == first for word in other) or (words is translation and first.split("'")[0] == "I")
        return words if is_name or not first.istitle() else [Word(first.lower()), *words[1:]]

    return lowered(clause, translation), lowered(translation, clause)
