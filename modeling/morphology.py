"""The parts of words that a dictionary lacks: their stems, affixes and the halves of compounds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import inf, log

_SHORTEST = 3  # letters in a stem; one more if it is a word less its ending
_ENDING = 2  # letters that a listed form may lose: hestur gives hest-inum
_AFFIX = 7
_LONGEST = 40
_CACHED = 1 << 14  # beginnings and ends of words
# Costs are in nats.
_LETTER = 2.2  # to spell out what nothing explains
_UNEXPLAINED = 4.0
_LOST = 1.5  # for each letter that a word loses to become a stem

Analysis = tuple[float, list[str]]


def is_affix(key: str) -> bool:
    """Affixes are lexicon entries too, written as in grammars: ali- and -inum."""
    return len(key) > 1 and "-" in (key[0], key[-1])


class Morphology:
    """Finds the cheapest way to write a word as a prefix, a stem and a suffix, where either may be a stem too."""

    def __init__(self, words: Mapping[str, float], affixes: Mapping[str, float]) -> None:
        """Both come with their counts. `words` are a dictionary's, folded."""
        total = log(sum(words.values()) + len(words) + 1)
        self.costs = {word: total - log(count + 0.2) for word, count in words.items()}
        self.stems: dict[str, str] = {}  # the cheapest word for each
        for word in words:
            for cut in range(min(_ENDING + 1, len(word) - _SHORTEST) or 1) if len(word) >= _SHORTEST else ():
                stem = word[: len(word) - cut]
                rival = self.stems.setdefault(stem, word)
                if rival is not word and (self._cost(stem, word), word) < (self._cost(stem, rival), rival):
                    self.stems[stem] = word
        self._set_affixes(affixes)

    def parts(self, key: str) -> list[str]:
        """The dictionary words and affixes in `key`, in order. A dictionary word has none."""
        return [] if key in self.costs else self._analyse(key)

    def learn_affixes(self, keys: Iterable[str]) -> Counter[str]:
        """Count what stands beside the stems of these words, by hard EM, and go by it from now on."""
        words, uses = [key for key in keys if key.isalpha()], Counter[str]()
        for _ in range(2):
            uses = Counter(part for key in words for part in self._analyse(key) if is_affix(part))
            uses = Counter({affix: count for affix, count in uses.items() if count >= 3 and len(affix) <= _AFFIX + 1})
            self._set_affixes(uses)
        return uses

    def _set_affixes(self, counts: Mapping[str, float]) -> None:
        total = 2 * sum(counts.values())  # a word has two ends, and one is often bare
        self.affixes = {affix: log(total / count) for affix, count in counts.items() if count}
        self._beside = lru_cache(_CACHED)(self._analyse_rest)

    def _cost(self, stem: str, word: str) -> float:
        return self.costs[word] + (len(word) - len(stem)) * _LOST

    def _analyse(self, key: str) -> list[str]:
        if len(key) > _LONGEST:
            return []
        best: Analysis = _UNEXPLAINED + _LETTER * len(key), []
        for start in range(len(key) - _SHORTEST + 1):
            for end in range(start + _SHORTEST, len(key) + 1):
                word = self.stems.get(stem := key[start:end])
                if word and word != key and (cost := self._cost(stem, word)) < best[0]:
                    before = self._beside(key[:start], key[:start] + "-")
                    after = self._beside(key[end:], "-" + key[end:])
                    best = min(best, (cost + before[0] + after[0], [*before[1], word, *after[1]]))
        return best[1]

    def _analyse_rest(self, rest: str, affix: str) -> Analysis:
        if not rest:
            return 0, []
        best = min(self.affixes.get(affix, inf), _UNEXPLAINED + _LETTER * len(rest)), [affix]
        # Compounds may put a linking letter before their second half, and inflect it.
        for start in (0, 1):
            for end in range(max(start + _SHORTEST, len(rest) - _ENDING - 1), len(rest) + 1):
                if word := self.stems.get(stem := rest[start:end]):
                    best = min(best, (self._cost(stem, word) + _LETTER * (len(rest) - end + start), [word]))
        return best
