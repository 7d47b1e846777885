"""A sweep's settings, and the cells of its grid. Paths are inside the data folder."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..lexicons.mapped import VectorSettings
from ..packs import AdapterKind
from ..settings import build, changed


@dataclass
class PackCell:
    """What `add-language` is given. The files' names may have {language}."""

    language: str
    dictionary: list[str] = field(default_factory=list)
    pairs: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    pairs_used: int | None = None  # the first so many
    text_used: int | None = None  # lines
    words_used: int | None = None  # the dictionary's words that are most frequent in the kit
    model: str | None = None  # by default the starter
    vectors: VectorSettings | None = None  # with these, the method is rcsls
    adapter: AdapterKind = "checked"


@dataclass
class Plot:
    """
    curve: the score against the axis `x`, with a line for each value of `by`.
    accuracy: the score against nearest-neighbour accuracy, and their correlation within each value of `by`.
    gain: each value of `x` against its first, by test domain, for each value of `by`.
    """

    kind: Literal["curve", "accuracy", "gain"]
    x: str | None = None
    by: str | None = None
    metric: Literal["BLEU", "chrF", "chrF++"] = "BLEU"


@dataclass
class Sweep:
    """An axis is a setting with a list of values, or any name with named sets of changes to the settings."""

    data: str
    tests: dict[str, str]  # patterns, by domain
    grid: dict[str, Any]
    pack: dict[str, Any] | None = None  # a `PackCell`
    recipe: str | None = None  # or the recipe of a base, beside this file. Its `teacher` may name a cell's axes
    directions: list[list[str]] = field(default_factory=list)  # that a base is tested in
    every: int = 1  # score every Nth sentence
    skip: list[dict[str, Any]] = field(default_factory=list)  # cells that have these values
    plots: list[Plot] = field(default_factory=list)

    def __post_init__(self) -> None:
        if (self.pack is None) == (self.recipe is None):
            raise ValueError("a sweep needs either `pack` or `recipe`")
        for plot in self.plots:
            if unknown := {plot.x or ("x" * (plot.kind != "accuracy")), plot.by} - {*self.grid, None, ""}:
                raise ValueError(f"a plot's {unknown.pop()} is not an axis of the grid")

    def path(self, name: str) -> str:
        return str(Path(self.data).expanduser() / name)


class Cell(NamedTuple):
    labels: dict[str, Any]  # its value on each axis
    changes: dict[str, Any]


def cells_of(sweep: Sweep) -> list[Cell]:
    axes = [_axis(name, values) for name, values in sweep.grid.items()]
    cells = []
    for choice in product(*axes):
        labels = dict(zip(sweep.grid, (label for label, _ in choice), strict=True))
        if not any(skipped.items() <= labels.items() for skipped in sweep.skip):
            cells.append(
                Cell(labels, {name: value for _, changes in choice for name, value in (changes or {}).items()})
            )
    return cells


def _axis(name: str, values: Any) -> list[tuple[Any, Any]]:
    if isinstance(values, dict):
        return list(values.items())
    listed = values if isinstance(values, list) else [values]
    return [(str(value) if isinstance(value, list | dict) else value, {name: value}) for value in listed]


def pack_cell(sweep: Sweep, cell: Cell) -> PackCell:
    return build(PackCell, changed(sweep.pack or {}, cell.changes))
