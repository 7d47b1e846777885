"""A finished sweep's tables and plots."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from lexgraft.evaluation import plots
from lexgraft.evaluation.bootstrap import Gain, mean_correlation
from lexgraft.evaluation.comparison import as_text, compare
from lexgraft.evaluation.scores import METRICS

from .grid import Plot
from .running import Outcome


def summarise(outcomes: Sequence[Outcome], wanted: Sequence[Plot], out: Path) -> str:
    """Write results.json, results.md and the plots. Returns the text."""
    rows = [each.labels | _scores(each) for each in outcomes]
    lines = ["| " + " | ".join(rows[0]) + " |", "|---" * len(rows[0]) + "|"]
    lines += [
        "| "
        + " | ".join(
            f"{cell:.1f}" if isinstance(cell, float) and name not in outcomes[0].labels else str(cell)
            for name, cell in row.items()
        )
        + " |"
        for row in rows
    ]
    results: dict[str, Any] = {"cells": rows}
    for plot in wanted:
        name = "-".join(filter(None, [plot.kind, plot.x, plot.by]))
        groups = _grouped(range(len(rows)), lambda place, by=plot.by: rows[place].get(by or "", ""))  # type: ignore[misc]
        if plot.kind == "curve":
            series = {str(group): _means([rows[place] for place in places], plot) for group, places in groups.items()}
            plots.curves(series, plot.x or "", plot.metric, out / f"{name}.png")
        elif plot.kind == "accuracy":
            points = {str(group): _points([rows[place] for place in places], plot) for group, places in groups.items()}
            results[name] = correlation = mean_correlation(list(points.values()))
            title = (
                "No significant correlation"
                if correlation is None
                else f"Pearson's r, by Fisher's z: {correlation:.3f}"
            )
            plots.scatter(points, title, "Nearest-neighbour accuracy (%)", plot.metric, out / f"{name}.png")
            lines += ["", f"Nearest-neighbour accuracy against {plot.metric}. {title}."]
        else:
            results[name] = found = _gains(outcomes, plot)
            bars = {
                group: {
                    domain: {system: Gain(**row["gains"][plot.metric]) for system, row in list(systems.items())[1:]}
                    for domain, systems in each["tables"]["Domain"].items()
                }
                for group, each in found.items()
            }
            plots.gains(bars, plot.metric, out / f"{name}.png")
            lines += [line for group, each in found.items() for line in ("", f"## {group}", "", as_text(each))]
    (out / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")
    (out / "results.md").write_text(text := "\n".join(lines) + "\n", encoding="utf-8")
    return text


def _scores(outcome: Outcome) -> dict[str, float]:
    sets = list(zip(outcome.tests, outcome.translations, strict=True))
    scores = {
        name: fmean(make().corpus_score(texts, [test.references]).score for test, texts in sets)
        for name, make in METRICS.items()
    }
    return scores | ({} if outcome.nn_accuracy is None else {"accuracy": 100 * outcome.nn_accuracy})


def _means(rows: list[dict[str, Any]], plot: Plot) -> dict[Any, float]:
    return {x: fmean(row[plot.metric] for row in same) for x, same in _grouped(rows, lambda row: row[plot.x]).items()}


def _points(rows: list[dict[str, Any]], plot: Plot) -> tuple[list[float], list[float]]:
    mapped = [row for row in rows if "accuracy" in row]
    return [row["accuracy"] for row in mapped], [row[plot.metric] for row in mapped]


def _gains(outcomes: Sequence[Outcome], plot: Plot) -> dict[str, dict[str, Any]]:
    """A comparison along the axis `x`, for each combination of the other axes."""
    groups = _grouped(
        outcomes, lambda each: ", ".join(f"{axis} {value}" for axis, value in each.labels.items() if axis != plot.x)
    )
    return {
        str(name): compare(
            group[0].tests, {str(each.labels[plot.x or ""]): each.translations for each in group}, metrics=[plot.metric]
        )
        for name, group in groups.items()
    }


def _grouped(items: Any, key: Callable[[Any], Hashable]) -> dict[Hashable, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
