"""Any corpus as lines that can be read twice: plain text, or pairs with tabs between their cells."""

from collections.abc import Iterator
from pathlib import Path

from ..data.files import RECORD_KINDS, File, kind_of, open_bytes


class Lines:
    def __init__(self, source: File, score_column: str | None) -> None:
        self.source, self.score_column = source, score_column
        self.is_plain = Path(source).is_file() and kind_of(source) not in RECORD_KINDS
        if self.is_plain:
            self.are_pairs = kind_of(source) == ".tsv" or bool(score_column)
            if score_column and not (score_column.isdecimal() and int(score_column) > 2):
                raise ValueError(f"{source} has no names for its columns. Give the score's number, from 3.")
            return
        from ..data import records  # slow to import, and plain files are the usual case

        if not records.has_records(source):
            raise FileNotFoundError(f"There is no file {source}. It is read twice, so it cannot be a pipe.")
        first = next(records.read_records(source), {"text": ""})
        if score_column and score_column not in first:
            raise ValueError(f"{source} has no column {score_column}, only {', '.join(first)}.")
        has_english = any(records.is_english(key) or records.is_gloss(key) for key in first)
        self.text_field = None if score_column or has_english else records.document_field(first)
        self.are_pairs = not self.text_field
        rest = {key: value for key, value in first.items() if key != score_column}
        self.fields = records.pair_fields(rest, source) if self.are_pairs else ()

    def __iter__(self) -> Iterator[str]:
        return self._plain() if self.is_plain else self._records()

    def cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in f"{line}\t".split("\t")] if self.are_pairs else [line.strip()]

    def score(self, cells: list[str], number: int) -> float:
        column = int(self.score_column or 0) if self.is_plain else 3
        try:
            return float(cells[column - 1])
        except (IndexError, ValueError) as error:
            raise ValueError(f"{self.source}, line {number}: column {self.score_column} holds no score.") from error

    def _plain(self) -> Iterator[str]:
        with open_bytes(self.source) as file:
            # Bad bytes are a finding here, not an error.
            yield from (line.decode(errors="surrogateescape").rstrip("\r\n").removeprefix("\ufeff") for line in file)

    def _records(self) -> Iterator[str]:
        from ..data import records

        for record in records.read_records(self.source):
            if self.text_field:
                yield from records.sentences_of(record.get(self.text_field), "en")
            else:
                score = [str(record.get(self.score_column))] if self.score_column else []
                yield "\t".join([*records.pair_of(record, self.fields, self.source), *score])
