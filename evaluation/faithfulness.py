"""Faults that corpus scores hardly see: lost numbers, loops, and confidence that means nothing."""

import re
from collections import Counter
from collections.abc import Sequence

from sacrebleu.metrics import CHRF
from scipy.stats import spearmanr

_PHRASE = 3  # words


def numbers_kept(sources: Sequence[str], translations: Sequence[str]) -> float:
    """The share of the sources' runs of digits that their translations have."""
    kept = total = 0
    for pair in zip(sources, translations, strict=True):
        given, written = (Counter(re.findall(r"\d+", text)) for text in pair)
        kept, total = kept + (given & written).total(), total + given.total()
    return kept / total if total else 1.0


def repeating(sources: Sequence[str], translations: Sequence[str]) -> float:
    """The share of translations that have some three words twice, while their source has no such phrase."""
    pairs = zip(sources, translations, strict=True)
    return sum(_repeats(translation) and not _repeats(source) for source, translation in pairs) / len(sources)


def confidence_correlation(
    confidences: Sequence[float], translations: Sequence[str], references: Sequence[str]
) -> float:
    """Spearman's, to each sentence's chrF++."""
    metric, pairs = CHRF(word_order=2), zip(translations, references, strict=True)
    return float(spearmanr(confidences, [metric.sentence_score(text, [right]).score for text, right in pairs])[0])


def _repeats(text: str) -> bool:
    words = re.findall(r"\w+", text.casefold())
    phrases = list(zip(*(words[start:] for start in range(_PHRASE)), strict=False))
    return len(set(phrases)) < len(phrases)
