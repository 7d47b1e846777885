"""Test sets, found by patterns."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lexgraft.evaluation.comparison import TestSet
from lexgraft.modeling.pack import ENGLISH

from ..recipe import fill
from .corpora import read_pairs
from .files import kind_of, read_lines
from .records import has_records


def read_tests(patterns: Mapping[str, str], directions: Sequence[Sequence[str]], every: int = 1) -> list[TestSet]:
    """
    `patterns`, by domain, name line-aligned files or files of pairs, with {language}. A domain may lack some
    directions, but not all, and every direction needs some domain.
    """
    tests = []
    for domain, pattern in patterns.items():
        if fill(pattern, "") == pattern and len({code for way in directions for code in way}) > 2:
            raise ValueError(f"{pattern} can hold only one language. For several, name the files with {{language}}.")
        if not (found := [(a, b, sides) for a, b in directions if (sides := _sides(pattern, a, b))]):
            raise FileNotFoundError(f"There is no {pattern} for any of these languages.")
        tests += [TestSet(domain, source, target, a[::every], b[::every]) for source, target, (a, b) in found]
    if missing := {tuple(way) for way in directions} - {(test.source, test.target) for test in tests}:
        raise FileNotFoundError(f"No test set has {' to '.join(min(missing))}.")
    return tests


def _sides(pattern: str, source: str, target: str) -> tuple[list[str], list[str]] | None:
    if kind_of(pattern) == ".tsv" or has_records(pattern):
        name = fill(pattern, language := target if source == ENGLISH else source)
        if not (pairs := list(read_pairs(name, language)) if has_records(name) or Path(name).exists() else []):
            return None
        other, english = map(list, zip(*pairs, strict=True))
        return (english, other) if source == ENGLISH else (other, english)
    names = fill(pattern, source), fill(pattern, target)
    if names[0] == names[1]:
        raise ValueError(f"{pattern} must be a .tsv of pairs, or have {{language}} for line-aligned files.")
    if not all(Path(name).exists() for name in names):
        return None
    sources, references = (list(read_lines(name)) for name in names)
    if len(sources) != len(references) or not sources:
        raise ValueError(f"{names[0]} has {len(sources):,} lines and {names[1]} has {len(references):,}.")
    return sources, references
