"""Case and spacing, on the way into the model and out of it."""

from collections.abc import Sequence

from .words import Case, Word, case_of, is_wordy, with_case


def is_shouted(words: Sequence[Word]) -> bool:
    cases = [case_of(word.text) for word in words if is_wordy(word.text) and len(word.text) > 1]
    return len(cases) > 1 and all(case is Case.UPPER for case in cases)


def calm(words: Sequence[Word]) -> list[Word]:
    """In sentence case: capitals would make every word look like an acronym."""
    first = next(index for index, word in enumerate(words) if is_wordy(word.text))
    cases = [Case.TITLE if index == first else Case.LOWER for index in range(len(words))]
    return [word._replace(text=with_case(word.text, case)) for word, case in zip(words, cases, strict=True)]


def shout(words: Sequence[Word]) -> list[Word]:
    return [word._replace(text=with_case(word.text, Case.UPPER)) for word in words]


def shaped(texts: Sequence[str], shapes: Sequence[int]) -> list[Word]:
    pairs = zip(texts, shapes, strict=True)
    return [Word(with_case(text, Case(shape // 2)), bool(shape % 2)) for text, shape in pairs]


def shaped_by_rule(texts: Sequence[str]) -> list[Word]:
    """For the paper's model, which predicts neither case nor spacing."""
    texts = [texts[0][:1].upper() + texts[0][1:], *texts[1:]]
    pairs = zip(["", *texts], texts, strict=False)
    return [Word(text, text[0] in ".,;:!?)]%'-" or last in ("(", "[", "-", "$")) for last, text in pairs]
