"""The one reader of dictionaries, pairs and glossaries: any format in, rows of two cells out."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from lexgraft.modeling.words import has_letters

from . import sheets
from .delimited import read_delimited
from .files import File, Line, at_most, kind_of, read_lines
from .markup import read_lift, read_tmx
from .panlex import is_panlex, read_panlex
from .records import has_records, is_english, is_gloss, is_label, pair_fields, pair_of, read_records
from .toolbox import is_toolbox, read_toolbox

logger = logging.getLogger(__name__)

Input = File | tuple[File, File]  # or two line-aligned files, English second
_TITLE_ROWS = 3
_TERMS = 100_000


@dataclass
class Table:
    name: str
    lines: list[Line]
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # line numbers, by cause
    has_english_second: bool = True  # by the file's own word

    def skip(self, cause: str, numbers: Iterable[int]) -> None:
        if unwanted := set(numbers):
            self.skipped[cause] += [line.number for line in self.lines if line.number in unwanted]
            self.lines = [line for line in self.lines if line.number not in unwanted]

    def __str__(self) -> str:
        return self.account(len(self.lines))

    def account(self, used: int) -> str:
        causes = [f"{len(lines):,} {cause} (first at line {lines[0]})" for cause, lines in self.skipped.items()]
        return f"{self.name}: {used:,} row{'s' * (used != 1)} used; skipped {', '.join(causes) or 'none'}."


def read_table(source: Input, limit: int, of_words: bool = False, language: str = "") -> Table:
    """`of_words` says which to take from a lexicon that has example sentences too."""
    if isinstance(source, tuple):
        table = Table(" and ".join(map(str, source)), _aligned(source, limit))
    elif has_records(source):
        table = _records(source, limit, language)
    elif kind_of(source) in sheets.KINDS:
        table = _columns(source, sheets.read_sheet(source, limit))
    elif kind_of(source) in (".tmx", ".lift"):
        lines = read_tmx(source, language, limit) if kind_of(source) == ".tmx" else read_lift(source, not of_words)
        table = Table(str(source), at_most(lines, limit, source))
    elif is_toolbox(source):
        table = Table(str(source), at_most(read_toolbox(source, not of_words), limit, source))
    else:
        table = _columns(source, read_delimited(source, limit, of_words))
    if halves := [line.number for line in table.lines if any(line.cells) and not all(line.cells)]:
        table.skipped["with one side empty"] = halves
    table.lines = [line for line in table.lines if all(line.cells)]
    if not table.lines:
        raise ValueError(f"{table.name} has no row with both the language and English.")
    return table


def read_glossary(source: Input, language: str, target: str) -> list[tuple[str, str]]:
    """Terms with their translations. The source comes first, unless the file says which side is English."""
    table = read_table(source, _TERMS, True, target if language == "en" else language)
    has_english_first = not table.has_english_second and len(table.lines) > 1 and is_english(table.lines[0].cells[0])
    if has_english_first:
        table.skip("as a header", [table.lines[0].number])
    logger.info("%s", table)
    first = int(table.has_english_second if language == "en" else bool(has_english_first))
    return [(line.cells[first], line.cells[1 - first]) for line in table.lines]


def _aligned(paths: tuple[File, File], limit: int) -> list[Line]:
    sides = [at_most((" ".join(line.split()) for line in read_lines(path)), limit, path) for path in paths]
    shorter, longer = sorted(sides, key=len)
    while len(longer) > len(shorter) and not longer[-1]:
        longer.pop()
    if len(sides[0]) != len(sides[1]):
        raise ValueError(f"{paths[0]} has {len(sides[0]):,} lines but {paths[1]} has {len(sides[1]):,}.")
    return [Line(number, list(cells)) for number, cells in enumerate(zip(*sides, strict=True), 1)]


def _records(name: File, limit: int, language: str) -> Table:
    if (first := next(records := read_records(name), None)) is None:
        return Table(str(name), [])
    if is_panlex(first):
        lines = read_panlex(name, at_most(chain([first], records), 2 * limit, name))
        return Table(str(name), at_most(lines, limit, name))
    fields, numbered = pair_fields(first, name, language), enumerate(chain([first], records), 1)
    lines = (Line(number, list(pair_of(record, fields, f"{name}, row {number}"))) for number, record in numbered)
    return Table(str(name), at_most(lines, limit, name), has_english_second=bool(is_english(fields[1])))


def _columns(path: File, lines: list[Line]) -> Table:
    """Without title and header: the first two columns, or those that the header names."""
    table = Table(str(path), [line for line in lines if any(line.cells)], has_english_second=False)
    body = next((place for place, line in enumerate(table.lines) if sum(map(bool, line.cells)) > 1), None)
    if body is None:
        raise ValueError(f"{path} has no row with two columns: the new language, then English.")
    if len(table.lines) > body + 1 and not any(map(has_letters, table.lines[body].cells[1:])):
        body += any(map(is_english, table.lines[body + 1].cells))  # a title with a comma: "My words, 2020"
    table.skip("as a title", (line.number for line in islice(table.lines, body if body <= _TITLE_ROWS else 0)))

    first = min(next(column for column, cell in enumerate(line.cells) if cell) for line in table.lines)
    top, second = table.lines[0], first + 1
    named = [column for test in (is_english, is_gloss) for column, cell in enumerate(top.cells) if test(cell)]
    # Further right, such a word may be a note on an ordinary row, unless only labels stand before it.
    for column in (column for column in named if column > first):
        if len(others := [place for place in range(first, column) if not is_label(top.cells[place])]) <= 1:
            first, second = others[0] if others else first, column
            table.skip("as a header", [top.number])
            table.has_english_second = bool(is_english(top.cells[column]))
            break
    for line in table.lines:
        if len(line.cells) < 2:
            raise ValueError(f"{path}, line {line.number}: there is one column here, but two in other lines.")
    if not table.skipped.get("as a header") and (
        wide := next((each for each in table.lines if any(each.cells[second + 1 :])), None)
    ):
        logger.info("%s: only the first two columns are used; line %d has more.", path, wide.number)
    padding = [""] * second
    table.lines = [Line(number, [(cells + padding)[first], (cells + padding)[second]]) for number, cells in table.lines]
    return table
