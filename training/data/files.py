"""The lines of text files, plain or compressed."""

import lzma
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple
from zipfile import BadZipFile

from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import infer_compression

File = str | PathLike[str]
RECORD_KINDS = ".jsonl", ".ndjson", ".parquet"
LONGEST_LINE = 20_000_000  # bytes
_SPARE_ROWS = 4  # a title and a header


class Line(NamedTuple):
    number: int
    cells: list[str]


def at_most[Item](rows: Iterable[Item], count: int, path: File, limit: int | None = None) -> list[Item]:
    """The rows, or a refusal as soon as there are too many."""
    if len(listed := list(islice(rows, count + _SPARE_ROWS + 1))) > count + _SPARE_ROWS:
        raise ValueError(f"{path} has more than {limit or count:,} rows, which is the limit.")
    return listed


def check_file(path: File) -> None:
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no file {path}.")


def kind_of(path: File) -> str:
    """A file's ending, without that of its compression."""
    name = Path(str(path).lower())
    return (name.with_suffix("") if infer_compression(str(name)) else name).suffix


@contextmanager
def open_bytes(path: File) -> Iterator[BinaryIO]:
    check_file(path)
    try:
        with LocalFileSystem().open(str(path), "rb", compression="infer") as file:
            yield file
    except (EOFError, OSError, lzma.LZMAError, zlib.error, BadZipFile) as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


def check_text_name(path: Path) -> None:
    if kind_of(path) in (*RECORD_KINDS, ".csv", ".xlsx", ".json"):
        raise ValueError(f"{path.name} would hold plain lines, with tabs between columns. Name it .txt or .tsv.")


def write_bytes(path: Path) -> BinaryIO:
    """For lines of text, compressed as its name says."""
    return LocalFileSystem().open(str(path), "wb", compression="infer")


def read_lines(path: File) -> Iterator[str]:
    """The lines of a UTF-8 file. Only a line feed ends one, so that aligned files stay aligned."""
    with open_bytes(path) as file:
        yield from decode_lines(file, str(path))


def decode_lines(file: BinaryIO, name: str) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), b""), 1):
        if len(line) > LONGEST_LINE:
            raise ValueError(f"{name}, line {number}: it is longer than the limit of {LONGEST_LINE:,} bytes.")
        try:
            yield line.decode("utf-8-sig" if number == 1 else "utf-8").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise ValueError(f"{name}, line {number}: this is not UTF-8 text. Save the file as UTF-8.") from error
