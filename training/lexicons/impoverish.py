"""Makes a large dictionary resemble the small, uneven ones that new languages come with."""

from collections import Counter
from random import Random

from ..recipe import LexiconSettings
from .inflection import possible_lemmas


def impoverish(entries: list[tuple[str, str]], settings: LexiconSettings, random: Random) -> list[tuple[str, str]]:
    """`entries` come with the most frequent words first."""
    if settings.lemmas:
        entries = _lemmas(entries)
    words = list(dict.fromkeys(word for word, _ in entries))[: settings.words]
    kept = {word for word in words if random.random() >= settings.missing}
    return [entry for entry in entries if entry[0] in kept]


def _lemmas(entries: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Roughly: uninflected English words, each with one word for every stem that translates it."""
    glosses = {gloss for _, gloss in entries}
    taken: Counter[tuple[str, str]] = Counter()
    lemmas = []
    for word, gloss in entries:
        if word != gloss and not (len(gloss) > 4 and glosses.intersection(possible_lemmas(gloss))):
            taken[word[:3], gloss] += 1
            if taken[word[:3], gloss] == 1:
                lemmas.append((word, gloss))
    return lemmas
