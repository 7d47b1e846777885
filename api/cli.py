"""The command line. Each command imports what it needs, so that `--help` is instant."""

import argparse
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import islice

from lexgraft import STARTER

logger = logging.getLogger(__name__)
_LINES_AT_ONCE = 2000


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    handler, log = logging.StreamHandler(), logging.getLogger("lexgraft")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        options.run(options)
    except BrokenPipeError:  # as after `| head`. Python would fail again on flushing at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"lexgraft: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lexgraft", description="Add a language to a translation model, and use it.")
    parser.add_argument("--version", action="version", version=version("lexgraft"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    base = argparse.ArgumentParser(add_help=False)
    base.add_argument("--model", default=STARTER, metavar="M", help="a folder or Hub id (default: the starter)")
    search = argparse.ArgumentParser(add_help=False, parents=[base])
    search.add_argument("--from", dest="source", required=True, metavar="LANG")
    search.add_argument("--to", dest="target", default="en", metavar="LANG", help="(default: en)")
    search.add_argument("--pack", action="append", default=[], metavar="P", help="a folder or Hub id; repeatable")
    search.add_argument("--beams", type=int, default=4, metavar="N", help="(default: 4)")

    command = commands.add_parser("translate", parents=[search], help="translate text, line for line")
    command.add_argument("file", nargs="?", metavar="FILE", help="UTF-8, plain or compressed (default: standard input)")
    command.set_defaults(run=_translate)

    command = commands.add_parser("add-language", parents=[base], help="build a pack for a new language")
    command.add_argument("language", metavar="LANG", help="a code of your choice, such as myv or pt-BR")
    for name, holds in [
        ("dictionary", "words: the new language, then English"),
        ("pairs", "sentences: the new language, then English"),
        ("text", "plain text in the new language"),
    ]:
        command.add_argument(f"--{name}", action="append", default=[], metavar="F", help=f"{holds}; repeatable")
    command.add_argument("--method", choices=["anchored"], default="anchored", help="how the lexicon is built")
    command.add_argument("--out", required=True, metavar="DIR", help="the pack's folder")
    command.add_argument("--overwrite", action="store_true", help="replace the pack that is in DIR")
    command.set_defaults(run=_add_language)
    return parser


def _translate(options: argparse.Namespace) -> None:
    from tqdm.auto import tqdm

    from lexgraft.modeling.sentences import check_segmented
    from lexgraft.training.data.files import decode_lines, read_lines

    from .translator import Translator

    translator = Translator(options.model, options.pack)
    translator.translate([], options.source, options.target, options.beams)  # fail before waiting for input
    is_piped = options.file in (None, "-")
    name = "Standard input" if is_piped else options.file
    lines = enumerate(decode_lines(sys.stdin.buffer, name) if is_piped else read_lines(name), 1)
    is_typed = is_piped and sys.stdin.isatty()
    unknown: Counter[str] = Counter()
    with tqdm(unit=" lines", delay=2, disable=is_typed) as bar:
        while chunk := dict(islice(lines, 1 if is_typed else _LINES_AT_ONCE)):
            check_segmented(chunk, f"{name}, line")
            results = translator.results(list(chunk.values()), options.source, options.target, options.beams, bar)
            _write(result.text for result in results)
            unknown.update(word for result in results for word in result.unknown)
    if unknown:
        commonest = ", ".join(word for word, _ in unknown.most_common(10))
        logger.warning("Unknown words (%d): %s%s", len(unknown), commonest, ", …" * (len(unknown) > 10))


def _add_language(options: argparse.Namespace) -> None:
    from .grafting import add_language

    files = options.dictionary, options.pairs, options.text
    report = add_language(options.language, *files, model=options.model, out=options.out, overwrite=options.overwrite)
    _write([str(report)])


def _write(lines: Iterable[str]) -> None:
    """In UTF-8, whatever the locale."""
    sys.stdout.buffer.write("".join(line + "\n" for line in lines).encode())
    sys.stdout.buffer.flush()
