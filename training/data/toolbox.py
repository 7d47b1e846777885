"""Toolbox files (standard format markers): dictionaries in the markers of MDF, and interlinear texts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from .files import File, Line, read_lines

_FIELD = re.compile(r"\\(\w+)(?:\s+(.*))?", re.S)


def is_toolbox(path: File) -> bool:
    head = list(islice(filter(str.strip, read_lines(path)), 10))
    return sum(bool(_FIELD.fullmatch(line.strip())) for line in head) > len(head) / 2


def read_toolbox(path: File, examples: bool) -> Iterator[Line]:
    """Each form of each entry with its English glosses, or else the example sentences and texts."""
    if examples:
        yield from _examples(path)
        return
    for number, fields in _entries(path):
        # A gloss joins its words with underscores or stops, to keep its place in an interlinear line.
        glosses = [re.sub(r"_|(?<=\w)\.(?=\w)", " ", gloss) for gloss in fields["ge"]] or fields["re"] or fields["de"]
        for form in dict.fromkeys(fields["lx"] + fields["se"] + fields["lc"] + fields["va"] or [""]):
            if "-" not in (form[:1], form[-1:]):  # listed alone, the suffix -a would be taken for the word a
                yield Line(number, [form, "; ".join(glosses)])


def _entries(path: File) -> Iterator[tuple[int, dict[str, list[str]]]]:
    start, fields = 0, defaultdict[str, list[str]](list)
    for number, marker, text in _fields(path):
        if marker in ("lx", "se"):
            yield from [(start, fields)] * bool(start)
            start, fields = number, defaultdict(list)
        fields[marker] += [text] * bool(text)
    yield from [(start, fields)] * bool(start)


def _examples(path: File) -> Iterator[Line]:
    start, source = 0, list[str]()
    for number, marker, text in _fields(path):
        if source and marker in ("xv", "ref", "lx"):  # the last one had no translation
            yield Line(start, [" ".join(source), ""])
            source = []
        if marker in ("xv", "tx"):  # a long sentence is wrapped into several \tx
            start, source = start if source else number, [*source, text]
        elif source and marker in ("xe", "ft"):
            yield Line(start, [" ".join(source), text])
            source = []


def _fields(path: File) -> Iterator[tuple[int, str, str]]:
    start, marker, words = 0, "", list[str]()
    for number, line in enumerate(read_lines(path), 1):
        if field := _FIELD.fullmatch(line.strip()):
            yield start, marker, " ".join(words)
            start, marker, words = number, field[1], []
        words += ((field[2] or "") if field else line).split()
    yield start, marker, " ".join(words)
