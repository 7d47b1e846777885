"""Pseudo-foreign text: English put word by word into another language, and reordered, to be put back."""

from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from random import Random

import numpy as np

from lexgraft.modeling.endings import PAST, PLURAL
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.morphology import is_affix
from lexgraft.modeling.words import Word, fold

from ..lexicons.inflection import inflections

_ARTICLES = {"the", "a", "an"}
_LINKS = {
    "of",
    "is",
    "are",
    "was",
    "were",
    "be",
    "been",
    "to",
    "it",
    "they",
    "he",
    "have",
    "has",
    "had",
    "that",
}
_AUXILIARIES = {"is", "are", "was", "were", "have", "has", "had", "can", "will", "may", "would", "could", "must"}
_VERBS = _AUXILIARIES | {  # with those that end in -ed
    *("said", "says", "told", "made", "makes", "took", "takes", "gave", "gives", "became", "becomes", "began"),
    *("went", "came", "comes", "saw", "won", "lost", "found", "left", "led", "held", "wrote", "got", "met", "ran"),
    *("thought", "knew", "felt", "sent", "built", "brought", "kept", "includes", "contains", "provides", "means"),
}
_SUBORDINATORS = {"that", "which", "who", "when", "where", "because", "if", "while", "but", "although"}
_GRAMMAR_WORDS = 120  # the most frequent words of a language
_CHOICES = 6
_ANALYTIC = 0.4  # the share of sentences in which an ending is a word of its own


class PseudoForeign:
    def __init__(self, lexicon: Lexicon) -> None:
        assert lexicon.evidence is not None and lexicon.english is not None
        words, english = lexicon.words, lexicon.english.words
        self.grammar = {fold(english.spellings[place]) for place in np.argsort(-english.counts)[:_GRAMMAR_WORDS]}
        common = [words.spellings[place] for place in np.argsort(-words.counts)[: _GRAMMAR_WORDS // 3]]
        self.particles = [word for word in common if word.isalpha()]

        self.inflections = inflections(lexicon.english)

        # Bayes: an English word's translations, by how often each occurs and means it.
        uses = lexicon.evidence.matrix.multiply(words.counts[:, None] + 0.3).tocsc()
        rows, weights = uses.indices.tolist(), uses.data.tolist()
        self.translations = {}
        for gloss, start, end in zip(lexicon.evidence.glosses, uses.indptr, uses.indptr[1:], strict=False):
            ranked = sorted(zip(weights[start:end], rows[start:end], strict=True), reverse=True)
            best = [each for each in ranked if is_affix(gloss) or not is_affix(words.spellings[each[1]])][:_CHOICES]
            choices = [words.spellings[row] for _, row in best]
            if choices:
                self.translations[fold(gloss)] = choices, list(accumulate(weight**0.8 for weight, _ in best))

    def __call__(self, english: Sequence[Word], random: Random) -> list[Word]:
        """Each sentence gets a grammar of its own, so that no one word order is learnt."""
        drop_articles, drop_links = random.choice((0, 0.1, 0.5, 1)), random.choice((0, 0.1, 0.4))
        head_first, jitter = random.choice((0, 0, 0.7)), random.choice((0, 0, 0, 2, 3.5))
        verb_place, particles = random.choice((None, None, 0, 0, -1)), random.choice((0, 0.03, 0.12))
        # These endings become words, before their lemmas (1) or after (-1).
        endings = [ending for ending in (PLURAL, PAST) if ending in self.translations]
        apart = {ending: random.choice((1, 1, -1)) for ending in endings if random.random() < _ANALYTIC}
        first, *rest = english
        is_name = len(english) > 1 and fold(first.text) not in self.grammar and rest[0].text.istitle()
        start = first if is_name or fold(first.text) not in self.translations else first._replace(text=fold(first.text))

        foreign: list[Word] = []
        for is_clause, group in groupby([start, *rest], lambda word: word.text.isalnum()):
            words = list(group)
            if not is_clause or len(words) == 1:
                foreign += [Word(self._translate(text, random), glued) for text, glued in words]
                continue
            texts = self._reorder([word.text for word in words], head_first, verb_place, jitter, random)
            clause = []
            for text in texts:
                if random.random() >= (drop_articles if text in _ARTICLES else drop_links * (text in _LINKS)):
                    if self.particles and random.random() < particles:
                        clause.append(random.choice(self.particles))
                    lemma, ending = self.inflections.get(text, (text, ""))
                    parts = [ending, lemma][:: apart[ending]] if ending in apart else [text]
                    clause += [self._translate(part, random) for part in parts]
            foreign += [Word(text, words[0].glued and not place) for place, text in enumerate(clause)]
        if foreign and foreign[0].text.islower():
            foreign[0] = Word(foreign[0].text.capitalize())
        return foreign

    def _translate(self, text: str, random: Random) -> str:
        found = self.translations.get(fold(text))
        if found is None or text.isdigit() or (not text.islower() and random.random() < 0.5):
            return text
        word = random.choices(found[0], cum_weights=found[1])[0]
        return word.capitalize() if text.istitle() and random.random() < 0.8 else word

    def _reorder(
        self, texts: list[str], head_first: float, verb_place: int | None, jitter: float, random: Random
    ) -> list[str]:
        if head_first:  # "small green house" becomes "house green small"
            runs = [(plain, list(run)) for plain, run in groupby(texts, self._is_plain)]
            texts = [
                text for plain, run in runs for text in (run[::-1] if plain and random.random() < head_first else run)
            ]
        if verb_place is not None:
            starts = [0, *(place + 1 for place, text in enumerate(texts) if text in _SUBORDINATORS), len(texts) + 1]
            clauses = [(texts[start : end - 1], texts[end - 1 : end]) for start, end in pairwise(starts)]
            texts = [text for clause, link in clauses for text in _move_verb(clause, verb_place, random) + link]
        if jitter:
            places = [place + jitter * random.random() ** 2 for place in range(len(texts))]
            texts = [text for _, text in sorted(zip(places, texts, strict=True))]
        return texts

    def _is_plain(self, text: str) -> bool:
        """Whether this may be a common noun or an adjective."""
        return text.islower() and text not in self.grammar and not text.endswith(("ed", "ly"))


def _move_verb(texts: list[str], place: int, random: Random) -> list[str]:
    """Put the clause's verb first (0) or last (-1), often with the participle that follows an auxiliary."""
    verbs = (at for at, text in enumerate(texts) if text in _VERBS or (text.islower() and text.endswith("ed")))
    if (start := next(verbs, None)) is None:
        return texts
    end = start + 1 + (texts[start] in _AUXILIARIES and random.random() < 0.6)
    verb, rest = texts[start:end], texts[:start] + texts[end:]
    return rest + verb[::-1] if place else verb + rest
