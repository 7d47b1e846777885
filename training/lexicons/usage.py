"""What translating the text teaches: which senses of a word the model chooses where the word really stands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from lexgraft.modeling.words import Word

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


def leaning(anchors: Mapping[str, Anchor], uses: Mapping[str, Anchor]) -> dict[str, Anchor]:
    """The anchors, moved towards their uses. These are no new evidence, so words, sightings and origins stay."""
    moved = dict(anchors)
    for key in anchors.keys() & uses.keys():
        anchor, use = anchors[key], uses[key]
        share = anchor.sightings * _MOST * use.sightings / (use.sightings + _HALFWAY)
        moved[key] = replace(anchor, links=anchor.worth(anchor.sightings - share).plus(use.worth(share)).links)
    return moved
