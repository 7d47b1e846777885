"""MASS (Song et al., 2019): one span is hidden, and the decoder sees and predicts that span alone."""

from collections.abc import Sequence
from random import Random

from lexgraft.modeling.words import MASK, Word

_HIDDEN = 0.5


def mass(words: Sequence[Word], random: Random) -> tuple[list[Word], list[Word]]:
    """The encoder's words, with a mask for each hidden one, and the decoder's."""
    length = max(int(_HIDDEN * len(words) + random.random()), 1)
    start = random.randint(0, len(words) - length)
    return [*words[:start], *[MASK] * length, *words[start + length :]], list(words[start : start + length])
