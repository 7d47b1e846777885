"""What `add-language` tells of a new pack."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.lexicon import Origin
from lexgraft.modeling.morphology import is_affix
from lexgraft.modeling.words import Word, fold, is_wordy

from .scores import Scores

_FEW_WORDS = 1000


class Sample(NamedTuple):
    source: str
    translation: str
    reference: str = ""


@dataclass
class Words:
    dictionary: int
    pairs: int  # and not in the dictionary
    guessed: int  # from the text alone
    covered: float | None  # the share of running words that have an entry, guesses aside
    covered_with_guesses: float | None

    @classmethod
    def count(cls, reader: Reader, text: Sequence[Sequence[Word]]) -> Words:
        lexicon = reader.lexicon
        assert lexicon.evidence is not None
        origins = lexicon.evidence.origins * [not is_affix(key) for key in lexicon.words.spellings]
        best = origins & -origins  # the lowest flag is the surest
        if lexicon.rows is not None:  # a mapped vector is a guess from the text
            best = np.where(best > 0, best, Origin.GUESS)
        listed, paired, guessed = (int((best == origin).sum()) for origin in Origin)
        keys = [fold(word.text) for words in text for word in reader.divide(words) if is_wordy(word.text)]
        if not keys:
            return cls(listed, paired, guessed, None, None)
        places = lexicon.words.find(keys)
        found = np.where(places >= 0, best[places], 0)
        sure = (found > 0) & (found != Origin.GUESS)
        return cls(listed, paired, guessed, float(sure.mean()), float((found > 0).mean()))


@dataclass
class Check:
    """How a pack did on the pairs that were held out of its lexicon and adapter."""

    pairs: int
    plain: Scores  # without the adapter
    adapted: Scores
    strength: float  # the share of the adapter that was kept


@dataclass
class Report:
    language: str
    words: Words
    check: Check | None = None
    unchecked: str = ""  # where the adapter is from, if no pairs were held out for it
    rounds: int = 0  # of back-translation
    samples: list[Sample] = field(default_factory=list)

    def figures(self) -> dict[str, Any]:
        """What a pack may keep of this: none of the user's sentences."""
        return {"words": asdict(self.words), "check": self.check and asdict(self.check)}

    def summary(self) -> list[str]:
        taught = f"Back-translation, in {self.rounds} round(s) after this check, taught it to write the language."
        return self._findings() + [taught] * bool(self.rounds)

    def _findings(self) -> list[str]:
        words, check = self.words, self.check
        lines = [
            f"Words: {words.dictionary:,} from the dictionary, {words.pairs:,} more from the pairs, "
            f"{words.guessed:,} guessed from the text."
        ]
        if words.covered is not None:
            guesses = (
                f", {words.covered_with_guesses:.0%} with the guesses"
                if words.guessed and words.covered_with_guesses
                else ""
            )
            lines.append(f"Covered: {words.covered:.0%} of running words{guesses}.")
        if words.dictionary + words.pairs < _FEW_WORDS:
            lines.append("This is very few words: most of any real text will be left untranslated. Add more entries.")
        if self.unchecked:
            return [*lines, f"Adapter: {self.unchecked}. It has no held-out score."]
        if check is None:
            return [*lines, "Adapter: none, and no score. No pairs were held out."]
        lines.append(f"Held-out score ({check.pairs} pairs): {check.adapted}.")
        if not check.strength:
            return [*lines, "Adapter: none. It did not help on the held-out pairs."]
        return [*lines, f"Adapter: kept at {check.strength:.0%} strength. Without it: {check.plain}."]

    def __str__(self) -> str:
        lines = self.summary()
        for source, translation, reference in self.samples:
            lines += ["", f"  {source}", f"  -> {translation}", *[f"  reference: {reference}"] * bool(reference)]
        return "\n".join(lines)
