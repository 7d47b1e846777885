"""fastText vectors, trained here or published, as a lexicon that is not yet in the shared space."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

from lexgraft.modeling.folders import hub_errors, is_hub_id
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.ngrams import NgramRows, count_ngrams
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.modeling.words import fold

from ..data.files import File, check_file, read_lines
from ..extras import require

WORDS = 200_000
_CHUNK = 50_000
_HUB_FILE = "model.bin"  # in facebook/fasttext-xx-vectors
_LEAST_WIDTH = 2


def read_vectors(name: File, words: int = WORDS, bits: int = 8) -> Lexicon:
    """The most frequent `words` of a `.bin` file, a `.vec` file (plain or compressed) or a Hub model."""
    if is_hub_id(name):
        with hub_errors(str(name)):
            return _read_bin(hf_hub_download(str(name), _HUB_FILE), words, bits)
    check_file(name)
    return (_read_bin if Path(name).suffix == ".bin" else _read_vec)(name, words, bits)


def from_fasttext(model: Any, words: int = WORDS, bits: int = 8, spellings: Mapping[str, str] = {}) -> Lexicon:
    """It keeps as many n-gram rows as words at most: those in most words. The others were hardly trained."""
    listed, counts = model.get_words(include_freq=True, on_unicode_error="replace")
    texts, frequencies = zip(*_distinct(zip(listed, counts.tolist(), strict=True), words), strict=True)
    word_list, order = WordList.build([spellings.get(text, text) for text in texts], frequencies)
    rows = _quantise((model.get_word_vector(texts[index]) for index in order), bits, True)

    arguments = model.f.getArgs()
    if not arguments.maxn or not arguments.bucket:
        return Lexicon(word_list, rows)
    shape = arguments.minn, arguments.maxn, arguments.bucket
    uses = np.bincount(count_ngrams(texts, *shape).indices, minlength=shape[2])
    buckets = np.sort(np.argsort(-uses, kind="stable")[: min(words, np.count_nonzero(uses))])
    if not len(buckets):
        return Lexicon(word_list, rows)
    table = _quantise((model.get_input_vector(len(listed) + bucket) for bucket in buckets.tolist()), bits, False)
    return Lexicon(word_list, rows, ngrams=NgramRows(np.array(shape), buckets, table), use_relatives=False)


def _read_bin(path: File, words: int, bits: int) -> Lexicon:
    try:
        model = require("fasttext", "vectors").load_model(str(path))
    except (ValueError, RuntimeError, MemoryError) as error:
        raise ValueError(f"{path} is not a whole fastText model: {error}") from error
    return from_fasttext(model, words, bits)


def _read_vec(path: File, words: int, bits: int) -> Lexicon:
    if not (found := _distinct(_vec_rows(path), words)):
        raise ValueError(f"{path} has no vectors.")
    texts, vectors = zip(*found, strict=True)
    # The format has no counts, but lists words by frequency, from which Zipf's law gives them.
    word_list, order = WordList.build(texts, 1e8 / np.arange(2, len(texts) + 2))
    return Lexicon(word_list, _quantise((vectors[index] for index in order), bits, True))


def _vec_rows(path: File) -> Iterator[tuple[str, np.ndarray]]:
    """Numbers are counted from the right, since a word may hold any kind of space."""
    lines = ((number, line.rstrip(" \t")) for number, line in enumerate(read_lines(path), 1) if line.strip())
    head = list(islice(lines, 100))
    if head and len(first := head[0][1].split()) == 2 and all(map(str.isdigit, first)):
        width, head = int(first[1]), head[1:]
    else:
        width = min((line.count(" ") for _, line in head), default=_LEAST_WIDTH)
    for number, line in chain(head, lines):
        word, *values = line.rsplit(" ", width)
        try:
            vector = np.array(values, dtype=np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if len(vector) != width or width < _LEAST_WIDTH or not np.isfinite(vector).all():
            raise ValueError(f"{path}, line {number}: expected a word and {max(width, _LEAST_WIDTH)} numbers.")
        yield word, vector


def _distinct[Item](entries: Iterable[tuple[str, Item]], size: int) -> list[tuple[str, Item]]:
    """The first entry of each of the first `size` folded words: that of its most frequent spelling."""
    firsts: dict[str, tuple[str, Item]] = {}
    for entry in entries:
        if len(firsts) == size:
            break
        if entry[0] != "</s>":
            firsts.setdefault(fold(entry[0]), entry)
    return list(firsts.values())


def _quantise(vectors: Iterator[np.ndarray], bits: int, to_unit: bool) -> Rows:
    parts = []
    while chunk := list(islice(vectors, _CHUNK)):
        rows = unit(np.stack(chunk)) if to_unit else np.stack(chunk)
        parts.append(Rows.quantise(rows, 8 if rows.shape[1] % 2 else bits))
    return Rows(np.concatenate([part.codes for part in parts]), np.concatenate([part.scales for part in parts]))
