"""A kit: what a user has of a language, read from their files and checked."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.sentences import check_segmented
from lexgraft.modeling.words import fold, split

from .files import File, read_lines
from .tables import Line, read_table

logger = logging.getLogger(__name__)

MAX_ENTRIES = 1_000_000
MAX_PAIRS = 100_000
TEXT_USED = 10_000_000  # characters of each file
_SAMPLE = 1000  # rows that decide which column is English
_ENGLISH = 0.55  # the least share of an English column's words that the shared space has

Pair = tuple[str, str]


@dataclass(frozen=True)
class Kit:
    dictionary: Sequence[Pair] = ()
    pairs: Sequence[Pair] = ()
    text: Sequence[str] = ()


def read_kit(english: Lexicon, dictionary: Sequence[File], pairs: Sequence[File], text: Sequence[File]) -> Kit:
    if not dictionary and not pairs:
        raise ValueError("Give a dictionary, sentence pairs or both: plain text alone ties no word to English.")
    entries = [row for path in dictionary for row in _rows(path, read_table(path, MAX_ENTRIES, True), english)]
    sentences = [row for path in pairs for row in _rows(path, read_table(path, MAX_PAIRS), english)]
    for rows, limit, name in ((entries, MAX_ENTRIES, "dictionary entries"), (sentences, MAX_PAIRS, "pairs")):
        if len(rows) > limit:
            raise ValueError(f"There are {len(rows):,} {name}; the limit is {limit:,}.")
    # A pair that came twice could be both learnt from and held out.
    return Kit(entries, list(dict.fromkeys(sentences)), [line for path in text for line in _text(path)])


def _rows(path: File, lines: list[Line], english: Lexicon) -> list[Pair]:
    if not lines:
        raise ValueError(f"{path} has no rows to use.")
    check_segmented({line.number: line.cells[0] for line in lines}, f"{path}, line")
    sample = lines[:: len(lines) // _SAMPLE + 1]
    first, second = (
        {fold(word.text) for line in sample for word in split(line.cells[column]) if word.text[-1].isalpha()}
        for column in (0, 1)
    )
    if not first:
        raise ValueError(f"{path}: the first column has no words. It must hold the new language.")
    # Words in both columns are mostly names, which say nothing of either.
    shares = [_english_share(english, words) for words in (first - second, second - first)]
    if shares[1] < _ENGLISH or shares[0] > shares[1] + 0.2:
        if shares[0] >= _ENGLISH and len(first - second) >= 5:
            raise ValueError(f"{path}: English is in the first column. Put the new language first.")
        if len(second - first) >= 5 or not second:
            raise ValueError(f"{path}: the second column must be English, but only {shares[1]:.0%} of its words are.")
    return [(line.cells[0], line.cells[1]) for line in lines]


def _english_share(english: Lexicon, keys: set[str]) -> float:
    return float((english.words.find(list(keys)) >= 0).mean()) if keys else 0.0


def _text(path: File) -> list[str]:
    lines: dict[int, str] = {}
    size, source = 0, enumerate(read_lines(path), 1)
    for number, line in source:
        lines[number] = line[: TEXT_USED - size]
        if (size := size + len(line)) >= TEXT_USED:
            if size > TEXT_USED or any(islice(source, 1)):
                logger.info("%s: using its first %s characters, to line %d.", path, f"{TEXT_USED:,}", number)
            break
    check_segmented(lines, f"{path}, line")
    return [part for line in lines.values() for part in line.split("\r") if part.strip()]
