"""Running text, cut into pieces of the size that a base was trained on."""

from collections.abc import Iterator, Mapping

import regex
import sentencex

from .words import Word, split

LONGEST = 80  # words
_PAUSES = {",": 1, "،": 1, "、": 1, "–": 1, "—": 1, ":": 2, ";": 2, "؛": 2, ".": 3, "?": 3, "!": 3}
# These end a sentence in any language, with or without a space.
_AFTER_FULL_STOP = regex.compile(r"""(?<=[。።।؟۔！？])(?![。።।؟۔！？"”’»)\]])""")
_UNSEGMENTED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{12,}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{30,}"
).findall
_STRAY = 0.25


def pieces(text: str, language: str) -> list[list[Word]]:
    """The words of each sentence, or of each part of one that is too long."""
    sentences: list[list[Word]] = []
    for passage in _AFTER_FULL_STOP.split(" ".join(text.split())):
        for words in filter(None, map(split, sentencex.segment(language, passage))):
            while sentences and words and words[0].text.startswith("</"):  # it closes the last sentence
                sentences[-1].append(words.pop(0)._replace(glued=True))
            # Where sentences start with capitals, a stop before lower case is an ordinal's or an abbreviation's.
            if sentences and (not words or (not sentences[-1][0].text.islower() and words[0].text.islower())):
                sentences[-1] += words
            else:
                sentences.append(words)
    return [piece for sentence in sentences for piece in _cut(sentence)]


def check_segmented(texts: Mapping[int, str], name: str) -> None:
    """Refuse numbered texts of which much has no spaces. A stray quotation is just an unknown word."""
    runs = [(number, run) for number, text in texts.items() if not text.isascii() for run in _UNSEGMENTED(text)]
    if sum(len(run) for _, run in runs) > _STRAY * sum(map(len, texts.values())):
        number, run = runs[0]
        raise ValueError(f"{name} {number}: {run[:20]}… has no spaces between its words. Segment it into words first.")


def _cut(words: list[Word]) -> Iterator[list[Word]]:
    start = 0
    while len(words) - start > LONGEST:
        # At the strongest pause, or else at a space, leaving neither side very short.
        ends = range(start + LONGEST // 4, min(start + LONGEST, len(words) - LONGEST // 4) + 1)
        middle = start + LONGEST // 2
        end = max(ends, key=lambda end: (not words[end].glued, _PAUSES.get(words[end - 1].text, 0), -abs(end - middle)))
        yield words[start:end]
        start = end
    if words:
        yield words[start:]
