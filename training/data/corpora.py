"""A training corpus, local or on the Hub, streamed as pairs or as one language's sentences."""

from collections.abc import Iterator, Sequence
from itertools import chain

from lexgraft.modeling.pack import ENGLISH

from .files import File, kind_of, read_lines
from .records import document_field, has_records, is_english, pair_fields, pair_of, read_records, sentences_of


def read_pairs(name: File, language: str = "", columns: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Records, or lines of two columns with a tab between them and no quoting."""
    if has_records(name):
        for record in read_records(name):
            columns = columns or pair_fields(record, name, language)
            yield pair_of(record, columns, name)
        return
    for number, line in enumerate(read_lines(name), 1):
        other, tab, english = line.partition("\t")
        if tab:
            yield other, english.partition("\t")[0]
        elif line.strip():
            raise ValueError(f"{name}, line {number}: expected two columns with a tab between them.")


def read_sentences(name: File, language: str, columns: Sequence[str] = ()) -> Iterator[str]:
    """The lines of a text, the sentences of documents, or this language's side of pairs."""
    side = int(language == ENGLISH)
    if not has_records(name):
        yield from (pair[side] for pair in read_pairs(name)) if kind_of(name) == ".tsv" else read_lines(name)
    elif first := next(records := read_records(name), None):
        is_paired = bool(columns) or (side and any(map(is_english, first)))
        if key := (columns[0] if len(columns) == 1 else None if is_paired else document_field(first)):
            if key not in first:
                raise ValueError(f"{name} has no column {key}, only {', '.join(first)}.")
            yield from (text for record in chain([first], records) for text in sentences_of(record.get(key), language))
        else:
            fields = columns or pair_fields(first, name, language)
            yield from (pair_of(record, fields, name)[side] for record in chain([first], records))
