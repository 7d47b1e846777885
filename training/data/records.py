"""Records with named fields, from Hub datasets, JSON Lines and Parquet, and the layouts that corpora have in them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sentencex

from lexgraft.modeling.folders import hub_errors, is_hub_id

from .files import RECORD_KINDS, File, check_file, kind_of, read_lines

Record = Mapping[str, Any]

is_english = re.compile(r"(english|eng?)([ _-]\w+| \(.*\))?", re.I).fullmatch
is_gloss = re.compile(r"(translation|gloss|meaning|definition|target)s?", re.I).fullmatch
is_label = re.compile(
    r"(.*[ _])?(id|ids|url|lang|language|code|score|date|split|domain|pos|part of speech|notes?|comments?|no\.?|#)",
    re.I,
).fullmatch
_DOCUMENTS = "text", "sentence", "content"
_LINE_BREAK = re.compile(r"\n|\\n")  # MADLAD-400 escapes its own


def is_dataset(name: File) -> bool:
    """Whether this is owner/name, owner/name:config or owner/name:config:split, and no local file."""
    return isinstance(name, str) and is_hub_id(name.partition(":")[0])


def has_records(name: File) -> bool:
    return is_dataset(name) or kind_of(name) in RECORD_KINDS


def read_records(name: File) -> Iterator[Record]:
    if is_dataset(name):
        return _stream(str(name))
    return _parquet(name) if kind_of(name) == ".parquet" else _json_lines(name)


def flat(record: Record) -> Record:
    """The languages of a `translation` field, or else the record itself."""
    inner = record.get("translation")
    return inner if isinstance(inner, Mapping) else record


def pair_fields(record: Record, name: File, language: str = "") -> Sequence[str]:
    """The field of the other language, and the English one. With no name to go by, English is the second."""
    texts = [key for key, value in flat(record).items() if isinstance(value, str | list | None)]
    # id and no are languages too.
    fields = [key for key in texts if flat(record) is not record or key == language or not is_label(key)]
    english = next(filter(is_english, fields), None) or next(filter(is_gloss, fields), None)
    others = [key for key in fields if key != english and not is_english(key)]
    if english and (language in others or len(others) == 1):
        return language if language in others else others[0], english
    if len(fields) == 2 and not english:
        return fields
    raise ValueError(f"{name}: it is unclear which of {', '.join(flat(record))} hold the language and English.")


def pair_of(record: Record, fields: Sequence[str], name: File) -> tuple[str, str]:
    if missing := [key for key in fields if key not in flat(record)]:
        raise ValueError(f"{name}: a row has no {missing[0]}, only {', '.join(flat(record))}.")
    other, english = (flat(record)[key] for key in fields)
    return _text(other), _text(english)


def document_field(record: Record) -> str | None:
    return next((key for key in _DOCUMENTS if key in record), None)


def sentences_of(document: str | None, language: str) -> Iterator[str]:
    for paragraph in _LINE_BREAK.split(document or ""):
        yield from filter(None, map(_text, sentencex.segment(language, paragraph)))


def _text(value: Any) -> str:
    if isinstance(value, list):  # senses
        return "; ".join(map(_text, value))
    return "" if value is None else " ".join(str(value).split())


def _stream(name: str) -> Iterator[Record]:
    from datasets import load_dataset

    repository, config, split = [*name.split(":"), "", ""][:3]
    with hub_errors(name):
        splits = load_dataset(repository, config or None, streaming=True)
        chosen = split or (next(iter(splits)) if len(splits) == 1 else "train")
        if chosen not in splits:
            raise ValueError(f"{name} has no split {chosen}. Name one of {', '.join(splits)}, as in owner/name::split.")
        for batch in splits[chosen].iter(1000):
            yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def _parquet(path: File) -> Iterator[Record]:
    from pyarrow import ArrowException, parquet

    check_file(path)
    try:
        for batch in parquet.ParquetFile(path).iter_batches(1000):
            yield from batch.to_pylist()
    except ArrowException as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


def _json_lines(path: File) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                record = json.loads(line, parse_int=str, parse_float=str)  # a number is text, as it was written
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: this is not JSON ({error}).") from error
            if not isinstance(record, dict | list):
                raise ValueError(f"{path}, line {number}: expected an object with named fields.")
            yield record if isinstance(record, dict) else {str(place): cell for place, cell in enumerate(record, 1)}
