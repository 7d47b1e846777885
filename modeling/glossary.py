"""A glossary: source terms whose translations are the user's to choose."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .core import Core, Direction
from .embedding import CLOSENESS, KNOWN, Entry, Reader
from .search import SearchOptions
from .surface import in_capitals, in_sentence_case, is_shouted
from .translation import Translation, translate
from .words import Case, Word, case_of, fold, join, split, with_case

_TERM = "\x1e"  # marks a word of a chosen translation in a source. No text splits into it


class Term(NamedTuple):
    start: int
    end: int
    translation: list[Word]


class Glossary:
    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        self.entries: dict[tuple[str, ...], list[Word]] = {}
        for term, translation in entries:
            key, words = _keys(split(term)), split(translation)
            if not key or not words:
                raise ValueError(f"The glossary entry {term!r}: {translation!r} has an empty side.")
            if _keys(first := self.entries.setdefault(key, words)) != _keys(words):
                raise ValueError(f"The glossary gives {term!r} as both {join(first)!r} and {translation!r}.")
        self._lengths = sorted({len(key) for key in self.entries}, reverse=True)

    def find(self, words: Sequence[Word]) -> list[Term]:
        """From the left, the longest first, in any case."""
        keys, terms, start = _keys(words), [], 0
        while start < len(keys):
            key = next((part for size in self._lengths if (part := keys[start : start + size]) in self.entries), None)
            if key:
                terms.append(Term(start, start + len(key), self.entries[key]))
            start += len(key) if key else 1
        return terms


def translate_with_terms(
    model: Core,
    direction: Direction,
    sources: Sequence[Sequence[Word]],
    options: SearchOptions,
    glossary: Glossary,
    on_done: Callable[[int], object],
) -> list[Translation]:
    """
    A term is first offered to the model as if the lexicon knew it by that translation, so that the sentence is
    built around it. If the model writes something else, the term is replaced by a tag, which is always carried over.
    """
    terms = [glossary.find(words) for words in sources]
    shouted = [is_shouted(words) and bool(found) for words, found in zip(sources, terms, strict=True)]
    sources = [in_sentence_case(words) if is_loud else words for words, is_loud in zip(sources, shouted, strict=True)]
    reader = _TermReader(direction.reader, model.languages[direction.vocabulary.language].reader)
    offers = translate(
        model, direction._replace(reader=reader), list(map(_offered, sources, terms, strict=True)), options, on_done
    )
    results, missed = [found[0] for found in offers], []
    for index, result in enumerate(results):
        if (words := _accepted(result.words, terms[index]) if terms[index] else result.words) is None:
            missed.append(index)
        else:
            results[index] = result._replace(words=words)
    again = translate(model, direction, [_tagged(sources[index], terms[index]) for index in missed], options)
    for index, (result, *_) in zip(missed, again, strict=True):
        results[index] = result._replace(words=_untagged(result.words, terms[index]))
    return [
        each._replace(words=in_capitals(each.words)) if is_loud else each
        for each, is_loud in zip(results, shouted, strict=True)
    ]


class _TermReader(Reader):
    """Reads the words that `_offered` marks as sure words of the source language."""

    def __init__(self, reader: Reader, target: Reader) -> None:
        super().__init__(reader.lexicon, reader.english)
        self.reader, self.target = reader, target

    def _expand(self, word: Word) -> list[Word]:
        return [word] if word.text.startswith(_TERM) else self.reader.expand([word])

    def _look_up(self, keys: list[str]) -> list[Entry]:
        entries = self.reader._look_up(keys)
        if marked := [place for place, key in enumerate(keys) if key.startswith(_TERM)]:
            texts = [keys[place].removeprefix(_TERM) for place in marked]
            for place, text, (row, _) in zip(marked, texts, self.target._look_up(texts), strict=True):
                row[2 * self.english.width :][[CLOSENESS, KNOWN]] = 1
                entries[place] = Entry(row, text)
        return entries


def _offered(words: Sequence[Word], terms: Sequence[Term]) -> list[Word]:
    marked = [
        [Word(_TERM + text, glued) if text[0].isalpha() else Word(text, glued) for text, glued in term.translation]
        for term in terms
    ]
    return _replaced(words, terms, marked)


def _accepted(translation: Sequence[Word], terms: Sequence[Term]) -> list[Word] | None:
    """A translation of `_offered` words, with each term as the glossary spells it. None if one is not there."""
    words = split(join(word._replace(text=word.text.replace(_TERM, "")) for word in translation))
    wanted = {_keys(term.translation): join(term.translation) for term in terms}
    found = Glossary((text, text) for text in wanted.values()).find(words)
    if sorted(_keys(term.translation) for term in found) != sorted(_keys(term.translation) for term in terms):
        return None
    marks = {word.text for term in terms for word in term.translation if not word.text[0].isalnum()}
    if any(word.glued and word.text in marks for term in found for word in words[term.end : term.end + 1]):
        return None  # C+++
    return _spelt(words, found)


def _tagged(words: Sequence[Word], terms: Sequence[Term]) -> list[Word]:
    return _replaced(words, terms, [[Word(_tag(number))] for number in range(len(terms))])


def _untagged(translation: Sequence[Word], terms: Sequence[Term]) -> list[Word]:
    """A translation of `_tagged` words, with the terms in the places of their tags."""
    chosen = {_tag(number): term.translation for number, term in enumerate(terms)}
    found = [Term(place, place + 1, chosen[text]) for place, (text, _) in enumerate(translation) if text in chosen]
    words = list(translation)
    for start, end, _ in found:  # a tag may be glued to a word, but a term may not
        if start and (words[start - 1].text[-1].isalnum() or words[start - 1].text in chosen):
            words[start] = Word(words[start].text)
        if end < len(words) and words[end].text[0].isalnum():
            words[end] = Word(words[end].text)
    return _spelt(words, found)


def _spelt(words: Sequence[Word], found: Sequence[Term]) -> list[Word]:
    spelt = _replaced(words, found, [term.translation for term in found])
    if found and found[0].start == 0 and len(words) > found[0].end and case_of(spelt[0].text) is Case.LOWER:
        spelt[0] = Word(with_case(spelt[0].text, Case.TITLE))
    return spelt


def _replaced(words: Sequence[Word], terms: Sequence[Term], replacements: Sequence[Sequence[Word]]) -> list[Word]:
    result = list(words)
    for term, (first, *rest) in reversed(list(zip(terms, replacements, strict=True))):
        result[term.start : term.end] = [first._replace(glued=words[term.start].glued), *rest]
    return result


def _tag(number: int) -> str:
    return f"<{_TERM}{number}>"


def _keys(words: Iterable[Word]) -> tuple[str, ...]:
    return tuple(fold(word.text) for word in words)
