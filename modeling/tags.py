"""Tags such as <b> are kept from the model, which would lose the words in them, and put back around those words."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from .embedding import Reader
from .words import Word, fold, is_tag, romanise

_DIAGONAL = 0.6  # how much like positions count, beside a cosine


def without_tags(source: Sequence[Word]) -> list[Word]:
    if not any(word.text[0] == "<" for word in source):
        return list(source)
    words: list[Word] = []
    glued = True
    for place, word in enumerate(source):
        glued = glued and word.glued
        if not is_tag(word.text):
            parts_words = place and is_tag(source[place - 1].text) and word.text[0].isalnum()
            words.append(Word(word.text, glued and not (parts_words and words and words[-1].text[-1].isalnum())))
            glued = True
    return words


def with_tags(source: Sequence[Word], translation: Sequence[Word], reader: Reader, target: Reader) -> list[Word]:
    """`target` reads the translation. The tags keep their order, so they nest as they did."""
    tags = [word.text for word in source if is_tag(word.text)]
    if not tags:
        return list(translation)
    words = without_tags(source)
    places = _align(words, translation, reader, target)
    gaps = [place - count for count, place in enumerate(at for at, word in enumerate(source) if is_tag(word.text))]
    # The gap before which of the translation's words each tag goes.
    found = [places[gap] if gap < len(words) else len(translation) for gap in gaps]
    opened: dict[str, list[int]] = {}
    for number, (tag, gap) in enumerate(zip(tags, gaps, strict=True)):
        if not tag.startswith("</"):
            opened.setdefault(tag[1:-1].split()[0], []).append(number)
        elif gap:
            found[number] = places[gap - 1] + 1
            if (waiting := opened.get(tag[2:-1].strip())) and (inside := places[gaps[first := waiting.pop()] : gap]):
                found[first], found[number] = min(inside), max(inside) + 1
    found = [
        0 if gap == 0 else len(translation) if gap == len(words) else at for gap, at in zip(gaps, found, strict=True)
    ]

    result = list(translation)
    for tag, place in reversed(list(zip(tags, accumulate(found, max), strict=True))):
        if tag.startswith("</") or place == len(result):
            result.insert(place, Word(tag, True))
        else:  # it takes the space before the next word
            result[place : place + 1] = [Word(tag, result[place].glued), Word(result[place].text, True)]
    return result


def _align(source: Sequence[Word], translation: Sequence[Word], reader: Reader, target: Reader) -> list[int]:
    """For each source word, the place of the word that is most like it in meaning, spelling and position."""
    width = reader.english.width
    ours, theirs = (
        each.embed(words)[0][:, :width].astype(np.float32) for each, words in [(reader, source), (target, translation)]
    )
    spelt = np.equal.outer(
        *(np.array([fold(romanise(word.text)) for word in words]) for words in (source, translation))
    )
    apart = np.subtract.outer(*(np.linspace(0, 1, len(words)) for words in (source, translation)))
    return (np.maximum(ours @ theirs.T, spelt) - _DIAGONAL * np.abs(apart)).argmax(axis=1).tolist()
