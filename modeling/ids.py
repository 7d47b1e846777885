"""
The ids between tokenizer and model: UTF-8 bytes, so that the tokenizer needs no vocabulary.

    input:   <source> a f <target> e n <text> words </s>
    labels:  words </s>

Words are parted by a space byte, or by <glue> where the text had no space.
"""

import re
from collections.abc import Iterable, Sequence

from .words import Word

SPECIAL_TOKENS = "<pad>", "</s>", "<glue>", "<source>", "<target>", "<text>"
PAD, END, GLUE, SOURCE, TARGET, TEXT = range(len(SPECIAL_TOKENS))
# `words.split` never leaves control characters in a word, so these ids are simply the first bytes.
SIZE = 256

_INNER_SPACE = "\x7f"  # within a tag
_is_code = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,34}").fullmatch
_HEADER = re.compile(rb"\x03([\w-]+)\x04([\w-]+)\x05")
_WORD = re.compile(r"(\x02?)([^\x00-\x20]+)")


def check_language(code: str) -> str:
    if not isinstance(code, str) or not _is_code(code):
        raise ValueError(f"{code!r} is not a language code. Use letters, digits, - and _, as in af or pt-BR.")
    return code


def header(source: str, target: str) -> list[int]:
    return [SOURCE, *check_language(source).encode(), TARGET, *check_language(target).encode(), TEXT]


def encode(words: Iterable[Word]) -> list[int]:
    return list(
        "".join((chr(GLUE) if glued else " ") + text.replace(" ", _INNER_SPACE) for text, glued in words)[1:].encode()
    )


def decode(ids: Sequence[int]) -> tuple[tuple[str, str] | None, list[Word]]:
    """The languages, if the ids name them, and the words. Padding and ignored labels (-100) are skipped."""
    data = bytes(index for index in ids if index > PAD)
    tags = _HEADER.match(data)
    text = data[tags.end() if tags else 0 :].decode(errors="ignore")  # truncation may have cut a character
    languages = (tags[1].decode(), tags[2].decode()) if tags else None
    return languages, [Word(word.replace(_INNER_SPACE, " "), bool(glue)) for glue, word in _WORD.findall(text)]
