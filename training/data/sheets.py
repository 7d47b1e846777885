"""Spreadsheets."""

from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from .files import File, Line, at_most, check_file

KINDS = ".xlsx", ".xlsm", ".xls", ".ods"


def read_sheet(path: File, limit: int) -> list[Line]:
    """The rows of the one sheet that has several columns."""
    check_file(path)
    try:
        with CalamineWorkbook.from_path(Path(path)) as book:
            sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.width > 1]
    except CalamineError as error:
        raise ValueError(f"Cannot read {path} as a spreadsheet: {error}") from error
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise ValueError(f"{path} has tables on several sheets ({names}). Save each one to use as a file of its own.")
    rows = (row for sheet in sheets for row in enumerate(sheet.iter_rows(), 1) if any(cell != "" for cell in row[1]))
    return [Line(number, list(map(_text, cells))) for number, cells in at_most(rows, limit, path)]


def _text(cell: object) -> str:
    """As it was typed: a spreadsheet turns "true" and "7" into values."""
    if isinstance(cell, bool):
        return str(cell).lower()
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else " ".join(str(cell).split())
