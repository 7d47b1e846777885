"""From a few pairs to the examples that an adapter learns from, and those that check it."""

from collections.abc import Sequence
from random import Random
from typing import Protocol

from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.sentences import LONGEST
from lexgraft.modeling.words import split

from .adaptation import Example
from .data.joining import joined
from .data.kit import Pair

_HELD_OUT, _MOST_HELD_OUT = 0.15, 200
_FEWEST_PAIRS = 60  # with fewer, too few are held out to tell whether an adapter helps
_FOLDS, _LARGEST_FOLD = 3, 800
_JOININGS = 4  # how often each pair is also part of a long one


class ReaderOf(Protocol):
    def __call__(self, pairs: Sequence[Pair], translated: Sequence[Pair] = ()) -> Reader:
        """The lexicon that has these pairs, and leans to a model's translations of its text."""


def usable_pairs(pairs: list[Pair]) -> list[Pair]:
    return [pair for pair in pairs if all(0 < len(split(side)) <= LONGEST for side in pair)]


def hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The held-out pairs, and those to learn from, which share no sentence with them."""
    usable = usable_pairs(pairs)
    held_out = usable[: min(round(_HELD_OUT * len(usable)), _MOST_HELD_OUT)]
    sentences = {side for pair in held_out for side in pair}
    learnt = [pair for pair in pairs if sentences.isdisjoint(pair)]
    is_enough = len(usable) >= _FEWEST_PAIRS and len(usable_pairs(learnt[: 10 * _FEWEST_PAIRS])) >= _FEWEST_PAIRS / 2
    return (held_out, learnt) if is_enough else ([], pairs)


def lessons(pairs: list[Pair], reader_of: ReaderOf, random: Random) -> list[Example]:
    """Each pair is read with a lexicon that was built without it, as new sentences will be."""
    examples, taught = [], usable_pairs(pairs)[: _FOLDS * _LARGEST_FOLD]
    for fold in (taught[start::_FOLDS] for start in range(_FOLDS)):
        inside = set(fold)
        short, long = short_and_joined(reader_of([pair for pair in pairs if pair not in inside]), fold, random)
        examples += short + long
    return examples


def short_and_joined(reader: Reader, pairs: list[Pair], random: Random) -> tuple[list[Example], list[Example]]:
    """The pairs as they are, and joined."""
    short = [(split(source), split(english)) for source, english in pairs]
    long = [pair for _ in range(_JOININGS) for pair in joined(short, random)]
    return [Example(reader, *pair) for pair in short], [Example(reader, *pair) for pair in long]
