"""Corpus scores, by sacreBLEU."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

METRICS: dict[str, Callable[[], Metric]] = {"BLEU": BLEU, "chrF": CHRF, "chrF++": partial(CHRF, word_order=2)}


class Scores(NamedTuple):
    bleu: float  # cased, 13a tokens
    chrf: float  # chrF++

    def __str__(self) -> str:
        return f"BLEU {self.bleu:.1f}, chrF++ {self.chrf:.1f}"


def score(translations: Sequence[str], references: Sequence[str]) -> Scores:
    if len(translations) != len(references):
        raise ValueError(f"There are {len(translations)} translations but {len(references)} references.")
    return Scores(*(metric.corpus_score(translations, [references]).score for metric in (BLEU(), CHRF(word_order=2))))
