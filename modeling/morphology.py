"""The parts of words that a dictionary lacks: their stems, affixes and the halves of compounds."""

from collections.abc import Callable, Sequence

_SHORTEST = 3  # letters in a stem; one more if it is a word less its ending
_ENDING = 2  # letters that a listed form may lose: hestur gives hest-inum
_AFFIX = 6
_LONGEST = 40


def is_affix(key: str) -> bool:
    """Affixes are lexicon entries too, written as in grammars: ali- and -inum."""
    return len(key) > 1 and "-" in (key[0], key[-1])


class Morphology:
    def __init__(self, words: Sequence[str]) -> None:
        """`words` are a dictionary's, folded. Of two with one stem, the later is taken."""
        self.words = set(words)
        self.stems = {
            word[: len(word) - cut]: word
            for cut in range(_ENDING, -1, -1)
            for word in words
            if len(word) - cut >= _SHORTEST + bool(cut)
        }

    def parts(self, key: str, knows_affix: Callable[[str], bool]) -> list[str]:
        """The dictionary words and known affixes in `key`, in order; none if it is only inflected."""
        if key in self.words or not _SHORTEST < len(key) <= _LONGEST:
            return []
        start, end = self._stem(key)
        if start == end:
            return []
        prefix, suffix = key[:start], key[end:]
        before = self._explain(prefix, prefix + "-", knows_affix)
        after = self._explain(suffix, "-" + suffix, knows_affix)
        is_telling = start or len(suffix) > _ENDING
        if before or after or (is_telling and 2 * (end - start) >= len(key)):
            return [*before, self.stems[key[start:end]], *after]
        return []

    def _stem(self, text: str) -> tuple[int, int]:
        """Where the longest stem is."""
        for length in range(len(text), _SHORTEST - 1, -1):
            for start in range(len(text) - length + 1):
                if text[start : start + length] in self.stems:
                    return start, start + length
        return 0, 0

    def _explain(self, rest: str, affix: str, knows_affix: Callable[[str], bool]) -> list[str]:
        if 0 < len(rest) <= _AFFIX and knows_affix(affix):
            return [affix]
        start, end = self._stem(rest)
        # Compounds put a linking letter before their second half, and inflect it.
        if end > start and start <= 1 and len(rest) - end <= min(end - start - _SHORTEST, _ENDING + 1):
            return [self.stems[rest[start:end]]]
        return []
