"""Running a sweep. Each cell has a folder that is named by its settings, so finished ones are never repeated."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from xxhash import xxh3_64_hexdigest

from lexgraft.evaluation.comparison import TestSet
from lexgraft.modeling.core import Core
from lexgraft.modeling.loading import load_model
from lexgraft.modeling.pack import ENGLISH
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.texts import translate_texts

from ..data.kit import read_kit
from ..data.records import is_dataset
from ..data.testsets import read_tests
from ..launch import train_base
from ..lexicons.mapped import held_out_accuracy
from ..packs import PackSettings, build_pack
from ..recipe import Recipe, fill
from ..settings import load_settings
from ..workspace import Workspace
from .grid import Cell, PackCell, Sweep, cells_of, pack_cell

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    labels: dict[str, Any]
    tests: list[TestSet]
    translations: list[list[str]]
    nn_accuracy: float | None


class Runner:
    """Several can work on one folder at once: each takes the cells that no other has."""

    def __init__(self, path: Path, overrides: Sequence[str], out: Path, starter: str) -> None:
        self.sweep, self.path, self.out, self.starter = load_settings(Sweep, path, overrides), path, out, starter
        self.cells = cells_of(self.sweep)

    def run(self) -> list[Outcome]:
        for cell in self.cells:  # a mistake in the last cell should not wait for the others
            self._tests(self._settings(cell))
        for cell in self.cells:
            try:
                self._finish(cell, wait=False)
            except Timeout:
                logger.info("%s is being run by another process", cell.labels)
        return [self._finish(cell) for cell in self.cells]

    def _finish(self, cell: Cell, wait: bool = True) -> Outcome:
        settings = self._settings(cell)
        folder, tests = self._folder(settings), self._tests(settings)
        folder.mkdir(parents=True, exist_ok=True)
        result = folder / f"translations-{_digest(tests)}.json"
        with FileLock(folder / "lock", timeout=-1 if wait else 0):
            if not result.exists():
                logger.info("Running %s in %s", cell.labels, folder)
                model, accuracy = self._base(cell, settings) if isinstance(settings, Recipe) else self._pack(settings)
                found = [
                    translate_texts(model, test.sources, test.source, test.target, SearchOptions()) for test in tests
                ]
                values = {"translations": [[each.text for each in texts] for texts in found], "nn_accuracy": accuracy}
                result.with_suffix(".part").write_text(json.dumps(values), encoding="utf-8")
                result.with_suffix(".part").replace(result)
        return Outcome(cell.labels, tests, **json.loads(result.read_text(encoding="utf-8")))

    def _settings(self, cell: Cell) -> Recipe | PackCell:
        if self.sweep.recipe is None:
            return pack_cell(self.sweep, cell)
        changes = cell.changes | {"data": self.sweep.data}
        if teacher := self._teacher(cell):
            changes["teacher"] = str(self._folder(self._settings(teacher)) / "base")
        return self._with_tested(load_settings(Recipe, self.path.parent / self.sweep.recipe, changes=changes))

    def _with_tested(self, recipe: Recipe) -> Recipe:
        """A base needs the pack of each language that it is tested in."""
        for source, target in self.sweep.directions:
            if source not in (ENGLISH, *recipe.languages, *recipe.kits) or target not in (ENGLISH, *recipe.written):
                raise ValueError(f"{self.path}: the base of {self.sweep.recipe} cannot translate {source} to {target}.")
        tested = (code for way in self.sweep.directions for code in way if code in recipe.languages)
        return replace(recipe, ship=list(dict.fromkeys([*recipe.ship, *tested])))

    def _teacher(self, cell: Cell) -> Cell | None:
        """The cell that differs from this one as its `teacher` says."""
        if not isinstance(differences := cell.changes.get("teacher"), dict):
            return None
        if not (found := [each for each in self.cells if each.labels == cell.labels | differences and each != cell]):
            raise ValueError(f"{self.path}: no other cell has {differences} to be the teacher of {cell.labels}.")
        return found[0]

    def _folder(self, settings: Recipe | PackCell) -> Path:
        return (self.out / "cells" / _digest([asdict(settings), self.sweep.data, self._stamps(settings)])).resolve()

    def _stamps(self, settings: Recipe | PackCell) -> list[tuple[str, int, int]]:
        """The size and time of each file that the cell reads."""
        if isinstance(settings, Recipe):
            patterns = [settings.dictionaries, *(name for corpus in settings.corpora for name in corpus.files)]
            paths = [path for pattern in patterns for path in settings.files(pattern.replace("{pair}", "*"), "*")]
        else:
            names = (*settings.dictionary, *settings.pairs, *settings.text)
            paths = [Path(self._input(fill(name, settings.language))) for name in names]
            paths.append(Path(settings.model or self.starter, "model.safetensors").expanduser())
        return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]

    def _tests(self, settings: Recipe | PackCell) -> list[TestSet]:
        sweep = self.sweep
        directions = sweep.directions if isinstance(settings, Recipe) else [[settings.language, ENGLISH]]
        return read_tests({name: sweep.path(each) for name, each in sweep.tests.items()}, directions, sweep.every)

    def _base(self, cell: Cell, recipe: Recipe) -> tuple[Core, None]:
        if teacher := self._teacher(cell):
            self._finish(teacher)
        shared = self.out / "lexicons" / _digest(recipe.lexicon_settings())
        workspace = Workspace(recipe, self._folder(recipe), shared)
        train_base(workspace, workspace.folder / "base")
        return load_model(workspace.folder / "base"), None

    def _pack(self, cell: PackCell) -> tuple[Core, float | None]:
        model = load_model(str(Path(cell.model).expanduser()) if cell.model else self.starter)
        files = [
            [self._input(fill(name, cell.language)) for name in names]
            for names in (cell.dictionary, cell.pairs, cell.text)
        ]
        kit = read_kit(model.english, *files, language=cell.language, text_used=1 << 40)
        kit = replace(kit, pairs=kit.pairs[: cell.pairs_used], text=kit.text[: cell.text_used])
        kit = kit.with_frequent_words(cell.words_used) if cell.words_used else kit
        pack, _ = build_pack(model, cell.language, kit, PackSettings(cell.vectors, cell.adapter))
        model.add_pack(pack)
        return model, held_out_accuracy(pack.lexicon) if cell.vectors else None

    def _input(self, name: str) -> str:
        return name if is_dataset(name) and not Path(self.sweep.path(name)).exists() else self.sweep.path(name)


def _digest(values: object) -> str:
    return xxh3_64_hexdigest(json.dumps(values, sort_keys=True).encode())
