"""A kit: what a user has of a language, read from their files and checked."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.sentences import check_segmented
from lexgraft.modeling.words import fold, split

from ..cleaning.checks import pair_fault, text_fault
from .corpora import read_sentences
from .files import File, read_lines
from .records import has_records, is_dataset
from .tables import Input, Table, read_table

logger = logging.getLogger(__name__)

MAX_ENTRIES = 1_000_000
MAX_PAIRS = 100_000
TEXT_USED = 10_000_000  # characters of each file
_SAMPLE = 1000  # rows that decide which column is English
_ENGLISH = 0.55  # the least share of an English column's words that the shared space has
_LABELS = 25  # a column with so few values, in ten times as many rows, holds labels such as "noun"

Pair = tuple[str, str]


@dataclass(frozen=True)
class Kit:
    dictionary: Sequence[Pair] = ()
    pairs: Sequence[Pair] = ()
    text: Sequence[str] = ()
    datasets: Sequence[str] = ()  # the Hub datasets among its sources

    def with_frequent_words(self, size: int) -> Kit:
        """With only those of the dictionary's words that are most frequent in the text and pairs."""
        sentences = [*self.text, *(source for source, _ in self.pairs)]
        counts = Counter(fold(word.text) for sentence in sentences for word in split(sentence))
        words = sorted(dict.fromkeys(fold(word) for word, _ in self.dictionary), key=lambda word: -counts[word])
        kept = set(words[:size])
        return replace(self, dictionary=[entry for entry in self.dictionary if fold(entry[0]) in kept])


def read_kit(
    english: Lexicon,
    dictionary: Sequence[Input],
    pairs: Sequence[Input],
    text: Sequence[File],
    *,
    language: str = "",
    text_used: int = TEXT_USED,
) -> Kit:
    entries = [row for source in dictionary for row in _rows(read_table(source, MAX_ENTRIES, True, language), english)]
    sentences = [
        row for source in pairs for row in _rows(_clean(read_table(source, MAX_PAIRS, False, language)), english)
    ]
    for rows, limit, name in ((entries, MAX_ENTRIES, "dictionary entries"), (sentences, MAX_PAIRS, "pairs")):
        if len(rows) > limit:
            raise ValueError(f"There are {len(rows):,} {name}; the limit is {limit:,}.")
    datasets = [
        name.partition(":")[0] for name in (*dictionary, *pairs, *text) if isinstance(name, str) and is_dataset(name)
    ]
    lines = [line for path in text for line in read_text(path, language, text_used)]
    # A pair that came twice could be both learnt from and held out.
    return Kit(entries, list(dict.fromkeys(sentences)), lines, list(dict.fromkeys(datasets)))


def _clean(table: Table) -> Table:
    seen: set[tuple[str, ...]] = set()
    lines, table.lines = table.lines, []
    for line in lines:
        if fault := "as duplicates" if tuple(line.cells) in seen else pair_fault(line.cells[0], line.cells[1]):
            table.skipped[fault].append(line.number)
        else:
            table.lines.append(line)
        seen.add(tuple(line.cells))
    if not table.lines:
        raise ValueError(str(table))
    return table


def _rows(table: Table, english: Lexicon) -> list[Pair]:
    path, lines = table.name, table.lines
    check_segmented({line.number: line.cells[0] for line in lines}, f"{path}, line")
    sample = lines[:: len(lines) // _SAMPLE + 1]
    first, second = (
        {fold(word.text) for line in sample for word in split(line.cells[column]) if word.text[-1].isalpha()}
        for column in (0, 1)
    )
    if not first:
        raise ValueError(f"{path}: the first column has no words. It must hold the new language.")
    if 10 * len(values := {line.cells[1] for line in sample}) <= len(sample) and len(values) <= _LABELS < len(first):
        raise ValueError(f"{path}: the second column must be English, but it has only labels, such as {min(values)!r}.")
    # Words in both columns are mostly names, which say nothing of either.
    shares = [_english_share(english, words) for words in (first - second, second - first)]
    if shares[1] < _ENGLISH or shares[0] > shares[1] + 0.2:
        if shares[0] >= _ENGLISH and len(first - second) >= 5:
            raise ValueError(f"{path}: English is in the first column. Put the new language first.")
        if len(second - first) >= 5 or not second:
            raise ValueError(f"{path}: the second column must be English, but only {shares[1]:.0%} of its words are.")
    logger.info("%s", table)
    return [(line.cells[0], line.cells[1]) for line in lines]


def _english_share(english: Lexicon, keys: set[str]) -> float:
    return float((english.words.find(list(keys)) >= 0).mean()) if keys else 0.0


def read_text(path: File, language: str, used: int = TEXT_USED) -> list[str]:
    table, lines = Table(str(path), []), dict[str, int]()
    for number, line in _head(path, language, used):
        if fault := "as duplicates" if line in lines else text_fault(line):
            table.skipped[fault].append(number)
        else:
            lines[line] = number
    check_segmented({number: line for line, number in lines.items()}, f"{path}, line")
    logger.info("%s", table.account(len(lines)))
    return list(lines)


def _head(path: File, language: str, used: int) -> Iterator[tuple[int, str]]:
    size, source = 0, enumerate(read_sentences(path, language) if has_records(path) else read_lines(path), 1)
    for number, line in source:
        yield from ((number, part) for part in line[: used - size].split("\r") if part.strip())
        if (size := size + len(line)) >= used:
            if size > used or any(islice(source, 1)):
                logger.info("%s: using its first %s characters, to line %d.", path, f"{used:,}", number)
            return
