"""What each command does with its options."""

import json
import logging
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lexgraft

if TYPE_CHECKING:
    from lexgraft.modeling.glossary import Glossary

logger = logging.getLogger(__name__)
_LINES_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 500_000
_UNKNOWN_KEPT = 100_000


def translate(options: Namespace) -> None:
    from tqdm.auto import tqdm

    from lexgraft.modeling.sentences import check_segmented
    from lexgraft.training.data.files import decode_lines, read_lines

    glossary = _glossary(options) if options.glossary else None
    translator = lexgraft.Translator(options.model, options.pack)
    translator.translate([], options.source, options.target, options.beams)  # fail before waiting for input
    is_piped = options.file in (None, "-")
    name = "Standard input" if is_piped else options.file
    lines = decode_lines(sys.stdin.buffer, name) if is_piped else read_lines(name)
    is_typed = is_piped and sys.stdin.isatty()
    unknown: Counter[str] = Counter()
    # On a screen that shows the translations, a bar would run into them.
    with tqdm(unit=" lines", delay=2, disable=is_typed or sys.stdout.isatty()) as bar:
        for chunk in _chunks(lines, 1 if is_typed else _LINES_AT_ONCE):
            check_segmented(chunk, f"{name}, line")
            texts = list(chunk.values())
            results = translator.results(texts, options.source, options.target, options.beams, bar, glossary)
            _write(result.text for result in results)
            found = (word for result in results for word in result.unknown)
            unknown.update(word for word in found if word in unknown or len(unknown) < _UNKNOWN_KEPT)
    if unknown:
        commonest = ", ".join(word for word, _ in unknown.most_common(10))
        logger.warning("Unknown words (%d): %s%s", len(unknown), commonest, ", …" * (len(unknown) > 10))


def add_language(options: Namespace) -> None:
    from lexgraft.training.lexicons.mapped import VectorSettings

    chosen = options.vectors, options.epochs, options.moses, options.induce
    report = lexgraft.add_language(
        options.language,
        _inputs(options.dictionary),
        _inputs(options.pairs),
        options.text,
        vectors=VectorSettings(*chosen) if any(chosen) else None,
        **_picked(options, "model", "method", "adapter", "english", "rounds", "update", "out", "overwrite"),
    )
    _write([str(report)])


def gaps(options: Namespace) -> None:
    from lexgraft.evaluation.inspection import find_gaps
    from lexgraft.training.data.corpora import read_sentences

    from . import sheet
    from .staged_files import staged_file

    if options.out and options.out.suffix.lower() not in sheet.KINDS:
        raise ValueError(f"{options.out}: a sheet ends in {', '.join(sheet.KINDS)}.")
    with staged_file(options.out, options.overwrite) if options.out else nullcontext() as path:
        model = lexgraft.Translator(options.model, options.pack).model
        reader, english, _ = model.direction(options.source, "en")
        found = find_gaps(read_sentences(options.file, options.source), reader, english, max(options.words, 0))
        if path:
            sheet.write_sheet(found, path)
        else:
            _write(sheet.as_text(found).splitlines())
    logger.info(
        "Fill in the English column. Then: lexgraft add-language %s --update PACK --dictionary SHEET", options.source
    )


def serve(options: Namespace) -> None:
    from .page import serve

    serve(lexgraft.Translator(options.model, options.pack), options.host, options.port)


def push(options: Namespace) -> None:
    chosen = _picked(options, "license", "revision", "subfolder")
    _write([lexgraft.push_to_hub(options.folder, options.repository, private=not options.public, **chosen)])


def pull(options: Namespace) -> None:
    _write([str(lexgraft.pull(options.repository, **_picked(options, "out", "overwrite", "revision", "subfolder")))])


def packs(options: Namespace) -> None:
    if not (found := lexgraft.find_packs(options.model, options.language)):
        logger.info("The Hub has no such pack for this base.")
    _write("\t".join(each) for each in found)


def evaluate(options: Namespace) -> None:
    from lexgraft.evaluation.comparison import as_text

    from .evaluating import evaluate

    named = [test.partition("=")[::2] if re.match(r"[\w-]+=", test) else (test, test) for test in options.test]
    # `--from af --to en` is one direction, as for `translate`.
    directions = [(code, "en") for code in options.sources] + [("en", code) for code in options.targets]
    systems = [(options.model, *options.pack), *map(tuple, options.against)]
    levels = {code: name for name, *codes in options.level for code in codes}
    ways = [way for way in directions if way != ("en", "en")]
    comparison = evaluate(dict(named), ways, systems, options.translations, levels, options.beams, options.comet)
    _write([json.dumps(comparison, ensure_ascii=False) if options.json else as_text(comparison)])


def audit(options: Namespace) -> None:
    from lexgraft.training.cleaning.audit import AuditSettings, audit

    from .staged_files import staged_file

    settings = AuditSettings(**_picked(options, "like", "test", "longest", "ratio", "score_column", "min_score"))
    with staged_file(options.out, options.overwrite) if options.out else nullcontext() as path:
        findings = audit(options.file, settings, path)
    _write([json.dumps(findings.figures()) if options.json else str(findings)])


def backtranslate(options: Namespace) -> None:
    from lexgraft.training.backtranslation import Job, backtranslate
    from lexgraft.training.data.corpora import read_sentences

    from .staged_files import check_file_free

    check_file_free(options.out, options.overwrite)
    job = Job(options.model, tuple(options.pack), options.source, options.target, options.beams)
    backtranslate(job, read_sentences(options.file, options.source), options.out, options.processes)


def sweep(options: Namespace) -> None:
    from lexgraft.training.extras import require

    require("matplotlib", "plots")
    from lexgraft.training.sweeps.running import Runner
    from lexgraft.training.sweeps.summary import summarise

    out = options.out or Path.home() / ".cache" / "lexgraft" / "sweeps" / options.file.stem
    runner = Runner(options.file, options.settings, out, lexgraft.STARTER)
    _write([summarise(runner.run(), runner.sweep.plots, out)])
    logger.info("The tables and plots are in %s", out)


def _inputs(groups: list[list[str]]) -> list[Any]:
    """An option has one file, or two that are line-aligned."""
    if crowded := next((group for group in groups if len(group) > 2), None):
        raise ValueError(f"{', '.join(crowded)}: give one file, or two line-aligned ones. For more, repeat the option.")
    return [group[0] if len(group) == 1 else tuple(group) for group in groups]


def _picked(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _glossary(options: Namespace) -> Glossary:
    from lexgraft.modeling.glossary import Glossary
    from lexgraft.training.data.tables import read_glossary

    return Glossary(entry for path in options.glossary for entry in read_glossary(path, options.source, options.target))


def _chunks(lines: Iterable[str], most: int) -> Iterator[dict[int, str]]:
    """Numbered lines, a bounded amount at a time."""
    chunk, size = dict[int, str](), 0
    for number, line in enumerate(lines, 1):
        chunk[number], size = line, size + len(line)
        if len(chunk) == most or size > _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = {}, 0
    yield from [chunk] * bool(chunk)


def _write(lines: Iterable[str]) -> None:
    """In UTF-8, whatever the locale."""
    sys.stdout.buffer.write("".join(line + "\n" for line in lines).encode())
    sys.stdout.buffer.flush()
