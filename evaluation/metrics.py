"""BLEU, chrF, chrF++ and COMET as `evaluate` metrics. The first three need no download."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import datasets
import evaluate

from .scores import METRICS

_TEXT = datasets.Value("string")


class _SacreBleu(evaluate.Metric):
    key: str

    def _info(self) -> evaluate.MetricInfo:
        layouts = [datasets.Features(predictions=_TEXT, references=each) for each in (_TEXT, datasets.List(_TEXT))]
        return evaluate.MetricInfo(f"sacreBLEU's {self.key}, with its signature.", "", layouts)

    def _compute(self, predictions: Sequence[str], references: Sequence[str | Sequence[str]]) -> dict[str, Any]:
        metric, listed = METRICS[self.key](), [[each] if isinstance(each, str) else each for each in references]
        if len(set(map(len, listed))) > 1:
            raise ValueError("Every translation needs the same number of references.")
        score = metric.corpus_score(predictions, list(zip(*listed, strict=True))).score
        return {self.key: score, f"{self.key} signature": str(metric.get_signature())}


class Bleu(_SacreBleu):
    key = "BLEU"


class Chrf(_SacreBleu):
    key = "chrF"


class ChrfPlusPlus(_SacreBleu):
    key = "chrF++"


class Comet(evaluate.Metric):
    """It needs the `comet` extra, and downloads its model."""

    MODEL = "Unbabel/wmt22-comet-da"
    scorer: Any = None

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(predictions=_TEXT, references=_TEXT, sources=_TEXT)
        return evaluate.MetricInfo(f"COMET by {self.MODEL}, from 0 to 100.", "", features)

    def _compute(self, predictions: Sequence[str], references: Sequence[str], sources: Sequence[str]) -> dict[str, Any]:
        if self.scorer is None:
            comet = import_module("comet")
            self.scorer = comet.load_from_checkpoint(comet.download_model(self.MODEL))
        rows = [{"src": s, "mt": p, "ref": r} for s, p, r in zip(sources, predictions, references, strict=True)]
        scores = [100 * each for each in self.scorer.predict(rows, progress_bar=False).scores]
        return {"COMET": sum(scores) / len(scores), "COMET signature": self.MODEL, "scores": scores}
