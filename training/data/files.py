"""Lines and columns of text files, plain or compressed."""

import lzma
import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from fsspec.implementations.local import LocalFileSystem

File = str | PathLike[str]


def read_lines(path: File) -> Iterator[str]:
    """The lines of a UTF-8 file. Only a line feed ends one, so that aligned files stay aligned."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        with LocalFileSystem().open(str(path), "rb", compression="infer") as file:
            yield from decode_lines(file, str(path))
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


def decode_lines(lines: Iterator[bytes], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        try:
            yield line.decode("utf-8-sig" if number == 1 else "utf-8").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise ValueError(f"{name}, line {number}: this is not UTF-8 text. Save the file as UTF-8.") from error


def read_corpus(path: File) -> Iterator[tuple[str, str]]:
    """The pairs of a training corpus: two columns, a tab between them, and no quoting."""
    for number, line in enumerate(read_lines(path), 1):
        other, tab, english = line.partition("\t")
        if tab:
            yield other, english.partition("\t")[0]
        elif line.strip():
            raise ValueError(f"{path}, line {number}: expected two columns with a tab between them.")
