"""`lexgraft evaluate`: from systems and test files to a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

from tqdm.auto import tqdm

from lexgraft import STARTER
from lexgraft.evaluation.comparison import TestSet, compare
from lexgraft.evaluation.scores import METRICS
from lexgraft.training.data.files import read_lines
from lexgraft.training.data.testsets import read_tests
from lexgraft.training.extras import require

from .translator import Translator


def evaluate(
    patterns: Mapping[str, str],
    directions: Sequence[tuple[str, str]],
    systems: Sequence[tuple[str, ...]],
    translations: Sequence[str] = (),
    levels: Mapping[str, str] = {},
    beams: int = 4,
    comet: bool = False,
) -> dict[str, Any]:
    """Each of `systems` is a model and its packs. `translations` are the files of others. The first is the baseline."""
    if not directions:
        raise ValueError("Name the languages to score, with --from, --to or both.")
    if comet:
        require("comet", "comet")
    tests = read_tests(patterns, directions)
    given = {pattern: [_read(pattern, test) for test in tests] for pattern in translations}
    outputs = {}
    for model, *packs in systems:
        translator = Translator(STARTER if model == "starter" else model, packs)
        name = " + ".join(["starter" if model == STARTER else model, *packs])
        sets = tqdm(tests, name, delay=2)
        outputs[name] = [translator.translate(test.sources, test.source, test.target, beams) for test in sets]
    return compare(tests, outputs | given, levels, [*METRICS, *["COMET"] * comet])


def _read(pattern: str, test: TestSet) -> list[str]:
    path = pattern.replace("{test}", test.domain).replace("{source}", test.source).replace("{target}", test.target)
    if len(lines := list(read_lines(path))) != len(test.sources):
        raise ValueError(f"{path} has {len(lines):,} lines, but the test set {test.domain} has {len(test.sources):,}.")
    return lines
