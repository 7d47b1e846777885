"""Text files of columns as people save them: with any usual separator, and with or without quotes."""

import csv
import re
from collections import Counter
from itertools import islice

from .files import File, Line, at_most, read_lines

_SAMPLE = 2000  # lines that decide the separator
# Spreadsheets wrap each cell that has a quote, tab or line break, and nothing else does so without exception.
_WRAPPED = re.compile(r'(?<![^\t\n])"(?![\t\n])(?:[^"]|"")*+(?<![\t\n])"(?![^\t\n])')


def read_delimited(path: File, limit: int, spaces_separate: bool) -> list[Line]:
    """With `spaces_separate`, MUSE's `word gloss` is read too."""
    texts = at_most((part for line in read_lines(path) for part in line.split("\r")), 2 * limit, path, limit)
    at_most(filter(str.strip, texts), limit, path)
    sample = list(islice(filter(str.strip, texts), _SAMPLE))
    if sum("\t" in text for text in sample) >= max(len(sample) / 2, 1):
        return _split_tabs(path, texts)
    fits = {separator: _fit(sample, separator) for separator in ",;|"}
    separator, *others = sorted(fits, key=lambda separator: -fits[separator])
    if fits[separator] > 0.5 and fits[separator] == fits[others[0]]:
        raise ValueError(f"{path}: the columns could be parted by {separator!r} or by {others[0]!r}. Use tabs.")
    if fits[separator] > 0.5:
        return _split_csv(path, texts, separator)
    if spaces_separate and sum(len(text.split()) == 2 for text in sample) > len(sample) / 2:
        return _split_spaces(path, texts)
    advice = "" if spaces_separate else " Give two line-aligned files together: --pairs FILE ENGLISH_FILE."
    raise ValueError(
        f"{path} has no two columns. Put the new language, a tab or comma, and English on each line.{advice}"
    )


def _fit(sample: list[str], separator: str) -> float:
    """The share of lines that this separator cuts into the usual number of cells."""
    widths = Counter(len(next(csv.reader([text[:10_000]], delimiter=separator))) for text in sample)
    return max((count / len(sample) for width, count in widths.items() if width > 1), default=0)


def _split_tabs(path: File, texts: list[str]) -> list[Line]:
    rest, wrapped = _WRAPPED.subn("", "\n".join(texts))
    if wrapped and '"' not in rest:
        return _unquote(path, texts, "\t")
    return [Line(number, [cell.strip() for cell in text.split("\t")]) for number, text in enumerate(texts, 1)]


def _unquote(path: File, texts: list[str], separator: str) -> list[Line]:
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True, strict=True)
    lines, number = [], 1
    try:
        for cells in reader:
            lines.append(Line(number, [" ".join(cell.split()) for cell in cells]))
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {number}: a quote is not closed properly ({error}).") from error
    return lines


def _split_csv(path: File, texts: list[str], separator: str) -> list[Line]:
    lines = _unquote(path, texts, separator)
    ((usual, _),) = Counter(len(line.cells) for line in lines if len(line.cells) > 1).most_common(1)
    for line in lines:
        if any(line.cells[usual:]):
            raise ValueError(
                f"{path}, line {line.number}: there are more than {usual} columns here. "
                f"Put quotes around a cell that holds {separator!r}."
            )
    return lines


def _split_spaces(path: File, texts: list[str]) -> list[Line]:
    lines = [Line(number, text.split()) for number, text in enumerate(texts, 1)]
    for line in lines:
        if len(line.cells) > 2:
            raise ValueError(f"{path}, line {line.number}: with only spaces, the columns are unclear. Use tabs.")
    return lines
