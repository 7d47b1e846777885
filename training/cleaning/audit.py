"""A corpus's faults, in two passes: the first takes a sample to learn from, the second judges every line."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from rbloom import Bloom

from ..data.files import File, check_text_name, kind_of, read_lines, write_bytes
from .checks import is_garbled, is_markup, length_fault
from .language import Language
from .lines import Lines
from .overlap import Overlap
from .templates import Templates

MAX_LINES = 100_000_000  # for which the record of seen lines takes 360 MB
_MISTAKEN = 1e-6  # the chance that a new line is taken for a duplicate
_SAMPLE, _SAMPLED_LENGTH = 8000, 2000
_EXAMPLES, _EXAMPLE_LENGTH = 3, 160
_KINDS = "duplicate", "templated", "markup", "invalid_utf8", "wrong_script", "wrong_language", "empty"


@dataclass(frozen=True)
class AuditSettings:
    like: File | None = None  # trusted text in the language
    test: Sequence[File] = ()
    longest: int = 250
    ratio: float = 3.0
    score_column: str | None = None
    min_score: float = 0.5


@dataclass
class Findings:
    counts: dict[str, int]  # a line may have several faults
    finder: Templates
    lines: int = 0
    clean: int = 0
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    templates: Counter[str] = field(default_factory=Counter)

    def figures(self) -> dict[str, Any]:
        shares = {kind: count / max(self.lines, 1) for kind, count in (self.counts | {"clean": self.clean}).items()}
        return {
            "lines": self.lines,
            "shares": shares,
            "examples": self.examples,
            "templates": dict(self.templates.most_common()),
        }

    def __str__(self) -> str:
        lines = [f"{self.lines:,} lines"]
        for kind, share in self.figures()["shares"].items():
            lines += [
                f"{share:7.1%}  {kind.replace('_', ' ')}",
                *(f"           {each}" for each in self.examples.get(kind, ())),
            ]
        lines += ["Templates:"] * bool(self.templates)
        return "\n".join(
            lines + [f"{count / self.lines:7.1%}  {_shown(text)}" for text, count in self.templates.most_common(20)]
        )


def audit(source: File, settings: AuditSettings, out: Path | None = None) -> Findings:
    """`out` gets the lines that have no fault, as they were. Of duplicates, the first has none."""
    if out:
        check_text_name(out)
    lines = Lines(source, settings.score_column)
    overlap = Overlap(line for path in settings.test for line in _test_lines(path))
    size, sample = _sample((lines.cells(line)[0] for line in lines), source)
    templates = Templates(sample)
    trusted = list(islice(read_lines(settings.like), _SAMPLE)) if settings.like else None
    language = Language(trusted or [line for line in sample if not templates.match(line)] or sample)
    seen = Bloom(max(size, 1000), _MISTAKEN)
    extra = (
        ["length"] * lines.are_pairs
        + ["low_score"] * bool(settings.score_column)
        + ["test_overlap"] * bool(settings.test)
    )
    findings = Findings(dict.fromkeys([*_KINDS, *extra], 0), templates)

    def faults(number: int, line: str) -> Iterator[str]:
        cells = lines.cells(line)
        sides, text = cells[: 1 + lines.are_pairs], cells[0]
        if not all(sides):
            yield "empty"
            return
        if (key := "\t".join(sides)) in seen:
            yield "duplicate"
        seen.add(key)
        if template := templates.match(text):
            findings.templates[str(template)] += 1
            yield "templated"
        if is_garbled(key):
            yield "invalid_utf8"
        elif any(map(is_markup, sides)):
            yield "markup"
        elif language.has_other_script(text):
            yield "wrong_script"
        elif not template and language.is_other(text):
            yield "wrong_language"
        if lines.are_pairs and length_fault(text, sides[1], settings.longest, settings.ratio):
            yield "length"
        if settings.score_column and lines.score(cells, number) < settings.min_score:
            yield "low_score"
        if any(map(overlap.has, sides)):
            yield "test_overlap"

    with write_bytes(out) if out else nullcontext() as file:
        for findings.lines, line in enumerate(lines, 1):
            for kind in (found := list(faults(findings.lines, line))):
                findings.counts[kind] += 1
                if findings.counts[kind] <= _EXAMPLES:
                    findings.examples[kind].append(f"line {findings.lines}: {_shown(line)}")
            findings.clean += not found
            if file and not found:
                file.write(line.encode() + b"\n")
    return findings


def _test_lines(path: File) -> Iterable[str]:
    return ("\t".join(row) for row in csv.reader(read_lines(path))) if kind_of(path) == ".csv" else Lines(path, None)


def _sample(texts: Iterable[str], source: File) -> tuple[int, list[str]]:
    """The number of lines, and the distinct ones of an even sample (a reservoir)."""
    random, sample, size = Random(0), list[str](), 0
    for size, text in enumerate(texts, 1):
        if size <= _SAMPLE:
            sample.append(text[:_SAMPLED_LENGTH])
        elif (place := int(random.random() * size)) < _SAMPLE:
            sample[place] = text[:_SAMPLED_LENGTH]
        if size > MAX_LINES:
            raise ValueError(f"{source} has more than {MAX_LINES:,} lines, which is the limit. Audit it in parts.")
    return size, [text for text in dict.fromkeys(sample) if text and not is_garbled(text) and not is_markup(text)]


def _shown(line: str) -> str:
    """Short, and with nothing that a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line[:_EXAMPLE_LENGTH])
