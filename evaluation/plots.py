"""Plots, as PNG files. They need the `plots` extra."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .bootstrap import Gain

_plain_text = matplotlib.rc_context({"text.parse_math": False})  # a name may hold $


@_plain_text
def curves(series: Mapping[str, Mapping[Any, float]], x_name: str, y_name: str, path: Path) -> None:
    """Amounts go on a logarithmic axis. Names, such as of corpora, are points side by side."""
    axes = (figure := Figure((6, 4), layout="constrained")).subplots()
    amounts = [x for points in series.values() for x in points]
    is_numeric = all(isinstance(x, int | float) for x in amounts)
    for name, points in series.items():
        axes.plot(
            list(points if is_numeric else map(str, points)),
            list(points.values()),
            "o-" if is_numeric else "o",
            label=name,
        )
    if is_numeric:
        axes.set_xscale("symlog", linthresh=min(filter(None, amounts), default=1))
        axes.set_xticks(ticks := sorted(set(amounts)), [f"{x:,}" for x in ticks])
        axes.minorticks_off()
    axes.set(xlabel=x_name, ylabel=y_name)
    _save(figure, path)


@_plain_text
def scatter(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]], title: str, x_name: str, y_name: str, path: Path
) -> None:
    axes = (figure := Figure((6, 4), layout="constrained")).subplots()
    for name, points in series.items():
        axes.scatter(*points, label=name)
    axes.set(title=title, xlabel=x_name, ylabel=y_name)
    _save(figure, path)


@_plain_text
def gains(panels: Mapping[str, Mapping[str, Mapping[str, Gain]]], metric: str, path: Path) -> None:
    """By panel, domain and system: bars with their intervals."""
    figure = Figure((1 + 4.5 * len(panels), 4), layout="constrained")
    systems = list(dict.fromkeys(name for domains in panels.values() for each in domains.values() for name in each))
    width = 0.8 / max(len(systems), 1)
    for axes, (title, domains) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        for place, found in enumerate(domains.values()):
            for system, (gain, low, high, _) in found.items():
                x = place - 0.4 + width * (systems.index(system) + 0.5)
                axes.bar(x, gain, width, color=f"C{systems.index(system)}", label=None if place else system)
                axes.vlines(x, low, high, color="black", linewidth=1)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_xticks(range(len(domains)), list(domains))
        axes.set_title(title)
    figure.axes[0].set_ylabel(f"Gain in {metric}")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    if figure.axes[0].get_legend_handles_labels()[0]:
        figure.legend(
            *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, fontsize="small"
        )
    figure.savefig(path, dpi=100)
