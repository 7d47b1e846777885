"""Training lines that would give a test set away."""

import re
from collections.abc import Iterable, Iterator

_RUN = 10  # words in a row
_words = re.compile(r"[^\s.,;:!?()\"“”«»।]+").findall


class Overlap:
    def __init__(self, test_lines: Iterable[str]) -> None:
        self.runs = {run for line in test_lines for side in line.split("\t") for run in _runs(side)}

    def has(self, line: str) -> bool:
        """Whether it equals a test line, case and marks aside, or shares ten words in a row with one."""
        return bool(self.runs) and not self.runs.isdisjoint(_runs(line))


def _runs(line: str) -> Iterator[tuple[str, ...]]:
    words = tuple(_words(line.casefold()))
    return (words[start : start + _RUN] for start in range(max(len(words) - _RUN + 1, bool(words))))
