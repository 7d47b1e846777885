"""Text to words and back: the one definition of a word, for every script."""

import unicodedata
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import regex
from anyascii import anyascii
from tokenizers import Regex, pre_tokenizers

_RUN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*(?:·\p{L}[\p{L}\p{M}]*)*"
_WORD = rf"{_RUN}(?:['-]{_RUN})*|'\p{{L}}(?![\p{{L}}\p{{M}}\p{{N}}'])"  # the second is 'n, 's, 't
_URL = r"""(?:https?://|www\.)[^<>"]*[^<>".,;:!?)\]']"""
_ADDRESS = r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_ATTRIBUTE = r"""[\w:-]{1,40}=(?:"[^"<>\p{C}\p{Zl}\p{Zp}]{0,2000}"|'[^'<>\p{C}\p{Zl}\p{Zp}]{0,2000}')"""
_TAG = rf"</?[A-Za-z]\w*(?: {_ATTRIBUTE}){{0,20}} ?/?>"
_SPLITTER = pre_tokenizers.Split(Regex("|".join([_URL, _ADDRESS, _WORD, r"\X"])), "isolated")

_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("\u00ad\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff", "")
    | dict.fromkeys([*map(chr, range(32)), "\x7f", "\u200b"], " ")
    | {"ŉ": "'n"}
)

_CACHED = 1 << 16  # answers about words, which running text asks for again and again

_is_word = regex.compile(_WORD).fullmatch
_around_tags = regex.compile(f"({_TAG})").split
_is_tag = regex.compile(_TAG).fullmatch
_is_number_with_ending = regex.compile(r"(\d+)(\p{L}[\p{L}\p{M}]*)").fullmatch
_NOT_LATIN = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}][^\p{Latin}\p{Common}]*")
_LATIN_MARKS = str.maketrans("،、，؛؟？！।॥。۔።", ",,,;??!.....")
has_letters = regex.compile(r"\p{L}").search
_is_private = regex.compile(r"\d{5}|\d{3}-\d{3}|.@.|://|^www\.|^<.+=").search
_is_literal = regex.compile(r"^\d+$|\p{So}|.@.|^<.+>$|://|^www\.").search


class Word(NamedTuple):
    text: str
    glued: bool = False  # no space before it


MASK = Word("\x1f")  # stands for hidden words in training. No text splits into it


class Case(IntEnum):
    LOWER = 0  # also words without case
    TITLE = 1
    UPPER = 2
    MIXED = 3


def split(text: str) -> list[Word]:
    """Words, numbers, URLs and single marks. Quotes are made straight and invisible characters dropped."""
    if "<" not in text:
        return list(chain.from_iterable(map(_split_chunk, text.split())))
    words, glued = list[Word](), False
    for place, part in enumerate(_around_tags(text)):  # a tag may hold spaces
        found = [Word(part)] if place % 2 else list(chain.from_iterable(map(_split_chunk, part.split())))
        if found and glued and not part[0].isspace():
            found[0] = Word(found[0].text, True)
        words += found
        glued = bool(words) and (not part[-1].isspace() if part else glued)
    return words


@lru_cache(maxsize=1 << 18)
def _split_chunk(chunk: str) -> tuple[Word, ...]:
    plain = unicodedata.normalize("NFC", chunk.translate(_PLAIN_FORMS))
    if plain.isalpha():  # as most are, and the splitter is slow to call
        return (Word(plain),)
    return tuple(
        Word(text, start > 0) for part in plain.split() for text, (start, _) in _SPLITTER.pre_tokenize_str(part)
    )


def join(words: Iterable[Word]) -> str:
    return "".join(text if glued else " " + text for text, glued in words).lstrip(" ")


def fold(text: str) -> str:
    """A word's identity, whatever its case. The four Turkish i's are one letter, so no locale is needed."""
    if text.isascii():
        return text if text.islower() else text.lower()  # lists of words then share their strings
    return unicodedata.normalize("NFC", text.replace("İ", "i").replace("ı", "i").casefold())


def divide(words: Iterable[Word], knows: Callable[[str], bool]) -> list[Word]:
    """Take apart the words like l'homme, well-known and 19th that a language does not know as wholes."""
    divided = []
    for word in words:
        if word.text.isalpha() or len(word.text) == 1:
            divided.append(word)
        else:
            first, *rest = _pieces(word.text, knows)
            divided += [Word(first, word.glued), *(Word(piece, True) for piece in rest)]
    return divided


def _pieces(text: str, knows: Callable[[str], bool]) -> list[str]:
    if not _is_word(text) or knows(fold(text)):
        return [text]
    if "-" in text:
        return [piece for part in text.split("-") for piece in ("-", *_pieces(part, knows))][1:]
    if "'" in text:
        left, _, right = text.partition("'")
        if left.isdigit():  # 1990'larda
            return [left, "'" + right]
        # The apostrophe goes with the clitic, which is the shorter side.
        clitic_last = left and len(right) <= min(len(left), 2)
        parts = [left, "'" + right] if clitic_last else [left + "'", right]
        return parts if not left or any(knows(fold(part)) for part in parts) else [text]
    if (match := _is_number_with_ending(text)) and (len(match[2]) <= 3 or knows(fold(match[2]))):
        return [match[1], match[2]]
    return [text]


@lru_cache(_CACHED)
def is_literal(text: str) -> bool:
    """Whether this is a number, URL, address, tag or symbol: something to carry over exactly."""
    return bool(_is_literal(text))


@lru_cache(_CACHED)
def is_symbol(text: str) -> bool:
    """Whether this is a literal other than a number."""
    return is_literal(text) and not text.isdigit()


def is_tag(text: str) -> bool:
    return text[0] == "<" and bool(_is_tag(text))


def is_private(text: str) -> bool:
    """Whether this is a URL, an address or a long number: copied when translated, and never kept in a pack."""
    return bool(_is_private(text))


@lru_cache(_CACHED)
def is_wordy(text: str) -> bool:
    """Whether this is something to translate."""
    return bool(has_letters(text)) and not is_literal(text)


def romanise(text: str) -> str:
    """Latin letters for other scripts. Latin text keeps its accents, and URLs stay as they are."""
    if text.isascii() or (len(text) > 1 and not _is_word(text)):
        return text
    latin = _NOT_LATIN.sub(lambda match: anyascii(match[0]).replace("`", ""), text.translate(_LATIN_MARKS))
    return latin or text


@lru_cache(_CACHED)
def case_of(text: str) -> Case:
    if text == text.lower():
        return Case.LOWER
    if text == text.capitalize():
        return Case.TITLE
    return Case.UPPER if text.isupper() else Case.MIXED


@lru_cache(_CACHED)
def with_case(text: str, case: Case) -> str:
    """`text` in that case. A mixed one (iPhone, a URL) cannot be rebuilt, so it is left alone."""
    if case is Case.MIXED or case_of(text) is Case.MIXED or is_literal(text):
        return text
    return (text.lower(), text.capitalize(), text.upper())[case]
