"""What translating the text teaches: which senses the model chooses for a word, and which English words it favours."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from lexgraft.modeling.storage import WordList
from lexgraft.modeling.words import Word, divide, fold, is_literal, split

from .anchors import Anchor

BEAMS = 3  # a greedy search heeds neither coverage nor phrases, and teaches less
_READ = 75_000  # words of text
_LONGEST = 30  # words; longer sentences are translated and aligned worse
_MOST = 0.4  # how far a word moves. Beyond half, the model's mistakes feed on themselves
_HALFWAY = 2  # the sightings at which it moves half as far


def sample(text: Sequence[list[Word]], random: Random) -> list[list[Word]]:
    """The sentences to translate."""
    short = [words for words in text if len(words) <= _LONGEST]
    random.shuffle(short)
    return [words for words, total in zip(short, accumulate(map(len, short)), strict=True) if total <= _READ]


def habits_of(translations: Iterable[str], is_english: Callable[[str], bool]) -> WordList | None:
    """The English words that recur in them. Others could be private, and the search could not use them."""
    counts = Counter(fold(word.text) for text in translations for word in divide(split(text), is_english))
    kept = [key for key, count in counts.items() if count > 1 and is_english(key) and not is_literal(key)]
    return WordList.build(kept, [counts[key] for key in kept])[0] if kept else None


def leaning(anchors: Mapping[str, Anchor], uses: Mapping[str, Anchor]) -> dict[str, Anchor]:
    """The anchors, moved towards their uses. These are no new evidence, so words, sightings and origins stay."""
    moved = dict(anchors)
    for key in anchors.keys() & uses.keys():
        anchor, use = anchors[key], uses[key]
        share = anchor.sightings * _MOST * use.sightings / (use.sightings + _HALFWAY)
        moved[key] = replace(anchor, links=anchor.worth(anchor.sightings - share).plus(use.worth(share)).links)
    return moved
