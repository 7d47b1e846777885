"""A base knows plain, whole sentences. Others are made so on the way in, and get their looks back on the way out."""

from collections import Counter
from collections.abc import Sequence

from .words import Case, Word, case_of, is_symbol, is_wordy, romanise, with_case

_STOP = Word(".", True)
_PAUSES = frozenset(",;:")


def plain(source: Sequence[Word]) -> list[Word]:
    """In sentence case if all in capitals, which look like acronyms, and with a stop, without which a model rambles."""
    words = in_sentence_case(source) if is_shouted(source) else list(source)
    if (ending := _open_ending(words)) is not None:
        words[len(words) - len(ending) :] = [_STOP]
    return words


def like(source: Sequence[Word], translation: Sequence[Word]) -> list[Word]:
    """Undo `plain` in the translation."""
    words = list(translation)
    if (ending := _open_ending(source)) is not None and len(words) > 1 and words[-1].text == _STOP.text:
        words[-1:] = ending
    return in_capitals(words) if is_shouted(source) else words


def with_symbols(source: Sequence[Word], translation: Sequence[Word]) -> list[Word]:
    """Put back, about where they stood, the numbers, URLs, addresses and emoji that a translation lacks."""
    words, written = list(translation), Counter(word.text for word in translation)
    digits = "".join(text for text in written if text.isdigit())
    for place, word in enumerate(source):
        # A small number may be spelt out, and the groups of a large one joined.
        if is_symbol(word.text) or (
            word.text.isdecimal() and len(word.text.lstrip("0")) > 2 and word.text not in digits
        ):
            written[word.text] -= 1
            if written[word.text] < 0:
                words.insert(round(place / max(len(source) - 1, 1) * len(words)), word)
    return words


def shaped(texts: Sequence[str], shapes: Sequence[int]) -> list[Word]:
    pairs, cases = zip(texts, shapes, strict=True), list(Case)
    return [Word(with_case(text, cases[shape // 2]), bool(shape % 2)) for text, shape in pairs]


def shaped_by_rule(texts: Sequence[str]) -> list[Word]:
    """For the paper's model, which predicts neither case nor spacing."""
    texts = [texts[0][:1].upper() + texts[0][1:], *texts[1:]]
    pairs = zip(["", *texts], texts, strict=False)
    return [Word(text, text[0] in ".,;:!?)]%'-" or last in ("(", "[", "-", "$")) for last, text in pairs]


def in_sentence_case(words: Sequence[Word]) -> list[Word]:
    first = next(index for index, word in enumerate(words) if is_wordy(word.text))
    return [_cased(word, Case.TITLE if index == first else Case.LOWER) for index, word in enumerate(words)]


def in_capitals(words: Sequence[Word]) -> list[Word]:
    return [_cased(word, Case.UPPER) for word in words]


def _cased(word: Word, case: Case) -> Word:
    return word._replace(text=with_case(word.text, case))


def is_shouted(words: Sequence[Word]) -> bool:
    shouts = (case_of(word.text) is Case.UPPER for word in words if len(word.text) > 1 and is_wordy(word.text))
    return next(shouts, False) and next(shouts, False) and all(shouts)


def _open_ending(words: Sequence[Word]) -> list[Word] | None:
    """What stands in place of a stop, a pause or nothing. None if the sentence ends with some other mark."""
    last = words[-1].text
    if romanise(last) in _PAUSES:
        return [Word(romanise(last), True)]
    return [] if last[0].isalnum() or is_wordy(last) else None
