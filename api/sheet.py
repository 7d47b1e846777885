"""The sheet of words to fill in. Filled in, it is a dictionary."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from xlsxwriter import Workbook

from lexgraft.evaluation.inspection import Gap

KINDS = ".xlsx", ".csv", ".tsv"
_HEADER = "word", "English", "best guesses", "guessed from", "times seen", "example"


def write_sheet(gaps: Sequence[Gap], path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        # Without the mark, Excel reads the file in a legacy encoding.
        path.write_text(as_text(gaps, "," if path.suffix.lower() == ".csv" else "\t"), encoding="utf-8-sig")
        return
    with Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, 3, 24, book.add_format({"num_format": "@"}))  # what is typed in stays text too
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(_rows(gaps)):
            sheet.write_row(number, 0, row)


def as_text(gaps: Sequence[Gap], separator: str = "\t") -> str:
    file = io.StringIO()
    rows = ([_inert(" ".join(str(cell).split())) for cell in row] for row in _rows(gaps))
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(rows)
    return file.getvalue()


def _rows(gaps: Sequence[Gap]) -> list[Sequence[str | int]]:
    rows = [
        (each.word, "", "; ".join(each.english), each.origin, seen, _inert(example)) for each, seen, example in gaps
    ]
    return [_HEADER, *rows]


def _inert(text: str) -> str:
    """A spreadsheet would take these beginnings for a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@", "{=")) else text
