"""Systems compared on test sets: by direction, resource level and domain, each with its gain over the first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .bootstrap import Gain, draws, gain_of, resampled
from .scores import METRICS


class TestSet(NamedTuple):
    domain: str
    source: str
    target: str
    sources: list[str]
    references: list[str]


Outputs = Sequence[Sequence[str]]  # a system's translations of each test set


def compare(
    tests: Sequence[TestSet],
    systems: Mapping[str, Outputs],
    levels: Mapping[str, str] = {},
    metrics: Sequence[str] = tuple(METRICS),
) -> dict[str, Any]:
    """`levels` has each language's resource level. A group's score is the mean over its test sets."""
    signatures: dict[str, str] = {}
    scorers = {name: _scorer(name, signatures) for name in metrics}
    samples = {
        (system, name): np.array([scorer(test, texts) for test, texts in zip(tests, outputs, strict=True)])
        for system, outputs in systems.items()
        for name, scorer in scorers.items()
    }

    def row(places: list[int], system: str) -> dict[str, Any]:
        scores = {name: samples[system, name][places].mean(0) for name in metrics}
        first = next(iter(systems))
        gains = {name: gain_of(scores[name], samples[first, name][places].mean(0))._asdict() for name in metrics}
        return {name: float(scores[name][0]) for name in metrics} | ({} if system == first else {"gains": gains})

    tables = {
        title: {group: {system: row(places, system) for system in systems} for group, places in groups.items()}
        for title, groups in _groups(tests, levels).items()
    }
    return {"signatures": signatures, "tables": tables}


def as_text(comparison: Mapping[str, Any]) -> str:
    """Markdown tables, without those that only repeat another."""
    metrics, lines, shown = list(comparison["signatures"]), [], []
    for title, groups in comparison["tables"].items():
        if list(groups.values()) in shown:
            continue
        shown.append(list(groups.values()))
        lines += [f"| {title} | System | {' | '.join(metrics)} |", "|---" * (2 + len(metrics)) + "|"]
        for group, systems in groups.items():
            for system, row in systems.items():
                gains = {name: f", {Gain(**gain)}" for name, gain in row.get("gains", {}).items()}
                cells = [f"{row[name]:.1f}{gains.get(name, '')}" for name in metrics]
                lines.append(f"| {group} | {system} | {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines + [f"{name}: {signature}" for name, signature in comparison["signatures"].items()])


def _scorer(name: str, signatures: dict[str, str]) -> Any:
    if name == "COMET":
        from .metrics import Comet

        comet, signatures[name] = Comet(), Comet.MODEL

    def score(test: TestSet, translations: Sequence[str]) -> np.ndarray:
        if name == "COMET":
            scores = comet.compute(predictions=translations, references=test.references, sources=test.sources)["scores"]
            return draws(len(scores)) @ scores / len(scores)
        samples = resampled(metric := METRICS[name](), translations, test.references)
        signatures[name] = str(metric.get_signature())
        return samples

    return score


def _groups(tests: Sequence[TestSet], levels: Mapping[str, str]) -> dict[str, dict[str, list[int]]]:
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, test in enumerate(tests):
        way, other = ("xx→en", test.source) if test.target == "en" else ("en→xx", test.target)
        groups["Test set"][f"{test.domain} {test.source}→{test.target}"].append(place)
        groups["Direction"][way].append(place)
        if other in levels:
            groups["Resource level"][f"{levels[other]} {way}"].append(place)
        groups["Domain"][test.domain].append(place)
        groups["All"]["mean"].append(place)
    return groups
