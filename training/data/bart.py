"""BART's text infilling (Lewis et al., 2020): spans become one mask each, and the decoder rebuilds everything."""

import math
from collections.abc import Sequence
from random import Random

from lexgraft.modeling.words import MASK, Word

_HIDDEN = 0.5
_SPAN = 3.5  # the mean of the Poisson lengths
_REPLACED = 0.1  # the share of spans that become a random word in place of a mask
_LENGTHS = range(20)
_CHANCES = [_SPAN**length / math.factorial(length) for length in _LENGTHS]


def bart(words: Sequence[Word], vocabulary: Sequence[str], random: Random) -> tuple[list[Word], list[Word]]:
    """The encoder's words and the decoder's. A span of length 0 inserts a mask."""
    hidden = max(int(_HIDDEN * len(words) + random.random()), 1)
    spans: list[int] = []
    while (left := hidden - sum(spans)) > 0:
        spans.append(min(random.choices(_LENGTHS, _CHANCES)[0], left))
    # Spans and kept words are dealt out in random order, so spans never overlap and the rate is exact.
    slots: list[int | None] = [*spans, *[None] * (len(words) - hidden)]
    random.shuffle(slots)
    noisy, place = [], 0
    for span in slots:
        if span is None:
            noisy.append(words[place])
        else:
            noisy.append(Word(random.choice(vocabulary)) if random.random() < _REPLACED else MASK)
        place += 1 if span is None else span
    return noisy, list(words)
