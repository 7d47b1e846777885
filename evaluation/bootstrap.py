"""Paired bootstrap resampling (Koehn, 2004), and correlations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics.base import Metric
from scipy.stats import pearsonr

SAMPLES = 1000
_SIGNIFICANT = 0.05


class Gain(NamedTuple):
    gain: float
    low: float  # of the 95% interval
    high: float
    p: float  # two-sided

    def __str__(self) -> str:
        return f"{self.gain:+.1f} [{self.low:+.1f}, {self.high:+.1f}]"


def draws(size: int) -> np.ndarray:
    """[1 + SAMPLES, size]: how often each sentence is drawn; first the test set itself. Every system gets the same."""
    return np.vstack([np.ones(size), np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), SAMPLES)])


def resampled(metric: Metric, translations: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """The corpus score under each of `draws`."""
    # sacreBLEU's own significance tests stand on these two methods, but give no samples to average over test sets.
    statistics = np.array(metric._extract_corpus_statistics(translations, [references]))
    totals = (draws(len(statistics)) @ statistics).round().astype(int)
    return np.array([metric._compute_score_from_stats(total).score for total in totals.tolist()])


def gain_of(scores: np.ndarray, baseline: np.ndarray) -> Gain:
    gain, samples = scores[0] - baseline[0], scores[1:] - baseline[1:]
    as_large = np.count_nonzero(np.abs(samples - samples.mean()) >= abs(gain))
    low, high = np.percentile(samples, [2.5, 97.5]).tolist()
    return Gain(float(gain), low, high, float(as_large + 1) / (len(samples) + 1))


def mean_correlation(groups: Sequence[tuple[Sequence[float], Sequence[float]]]) -> float | None:
    """As in the first paper: Pearson's r in each group, averaged over Fisher's z where p is at most 0.05."""
    tests = [pearsonr(x, y) for x, y in groups if len(x) > 2 and len(set(x)) > 1 and len(set(y)) > 1]
    zs = [np.arctanh(np.clip(test.statistic, -0.999999, 0.999999)) for test in tests if test.pvalue <= _SIGNIFICANT]
    return float(np.tanh(np.mean(zs))) if zs else None
