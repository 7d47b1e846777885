"""The command line's options. Commands import what they need when they run, so that `--help` is instant."""

import argparse
import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from lexgraft import STARTER, commands

Parser = argparse.ArgumentParser
_ADDRESS = "owner/name[/subfolder][@revision]"


def run() -> int:
    """As a process of its own, which need not search the libraries' million objects for garbage, or free them."""
    gc.set_threshold(200_000)
    status: int | None = None

    @atexit.register  # before the libraries' handlers, so it runs after them
    def leave() -> None:
        if status is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    status = main()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    handler, log = logging.StreamHandler(), logging.getLogger("lexgraft")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        getattr(commands, options.command.replace("-", "_"))(options)
    except BrokenPipeError:  # as after `| head`. Python would fail again on flushing at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, ModuleNotFoundError, FloatingPointError) as error:
        print(f"lexgraft: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _parser() -> Parser:
    parser = Parser(prog="lexgraft", description="Add a language to a translation model, and use it.")
    parser.add_argument("--version", action="version", version=version("lexgraft"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def add(name: str, summary: str, *groups: Callable[[Parser], None]) -> None:
        command = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        for add_options in groups:
            add_options(command)

    add("translate", "translate text, line for line", _search, _translate)
    add("add-language", "build a pack for a new language", _base, _add_language)
    add("gaps", "list a text's least known words, as a sheet to fill in", _packs, _gaps)
    add("serve", "open a page to translate on and to build packs", _packs, _serve)
    add("push", "publish a pack or a base on the Hub", _push)
    add("pull", "fetch a pack or a base from the Hub", _pull)
    add("packs", "list the Hub's packs for a base", _base, _list_packs)
    add("evaluate", "score and compare systems", _packs, _evaluate)
    add("audit", "find a corpus's faults, and write it without them", _audit)
    add("backtranslate", "turn plain text into synthetic pairs", _search, _backtranslate)
    add("sweep", "run a grid of experiments, and draw its plots", _sweep)
    return parser


def _base(parser: Parser) -> None:
    parser.add_argument("--model", default=STARTER, metavar="M", help="a folder or Hub id (default: the starter)")


def _packs(parser: Parser) -> None:
    _base(parser)
    parser.add_argument("--pack", action="append", default=[], metavar="P", help="a folder or Hub id; repeatable")


def _search(parser: Parser) -> None:
    parser.add_argument("--from", dest="source", required=True, metavar="LANG")
    parser.add_argument("--to", dest="target", default="en", metavar="LANG", help="(default: en)")
    _packs(parser)
    parser.add_argument("--beams", type=int, default=4, metavar="N", help="(default: 4)")


def _out(parser: Parser, kind: str, holds: str, required: bool = False) -> None:
    parser.add_argument("--out", type=Path, required=required, metavar=kind, help=holds)
    parser.add_argument("--overwrite", action="store_true", help=f"replace what is in {kind}")


def _translate(parser: Parser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="UTF-8, plain or compressed (default: standard input)")
    parser.add_argument(
        "--glossary", action="append", default=[], metavar="F", help="terms, then what they must become"
    )


def _pairs(parser: Parser) -> None:
    holds = "sentences: the new language, then English; or two line-aligned files; repeatable"
    parser.add_argument("--pairs", action="append", nargs="+", default=[], metavar="F", help=holds)


def _add_language(parser: Parser) -> None:
    parser.add_argument("language", metavar="LANG", help="a code of your choice, such as myv or pt-BR")
    holds = "words: the new language, then English; repeatable"
    parser.add_argument("--dictionary", action="append", nargs="+", default=[], metavar="F", help=holds)
    _pairs(parser)
    parser.add_argument("--text", action="extend", nargs="+", default=[], metavar="F", help="plain text; repeatable")
    holds = "plain English text, to learn to write the language by back-translation; repeatable"
    parser.add_argument("--english", action="extend", nargs="+", default=[], metavar="F", help=holds)
    parser.add_argument("--rounds", type=int, default=1, metavar="N", help="of back-translation (default: 1)")
    parser.add_argument("--update", metavar="P", help="a pack to add to, or to rebuild for this base")
    parser.add_argument("--method", choices=["anchored", "rcsls"], help="(default: anchored, or rcsls with --vectors)")
    parser.add_argument("--adapter", choices=["checked", "paper", "none"], default="checked", help="(default: checked)")
    _out(parser, "DIR", "the pack's folder", required=True)
    group = parser.add_argument_group("for the rcsls method")
    group.add_argument(
        "--vectors", metavar="F", help="fastText's .bin or .vec, or a Hub id (default: trained on the text)"
    )
    group.add_argument("--epochs", type=int, metavar="N", help="(default: chosen on held-out dictionary words)")
    group.add_argument("--moses", metavar="LANG", help="tokenize the text by Moses's rules for this language")
    group.add_argument("--induce", action="store_true", help="extend a small or noisy dictionary by self-learning")


def _gaps(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="plain text")
    parser.add_argument("--from", dest="source", required=True, metavar="LANG")
    parser.add_argument("--words", type=int, default=200, metavar="N", help="(default: 200)")
    _out(parser, "SHEET", ".xlsx, .csv or .tsv (default: standard output)")


def _serve(parser: Parser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="(default: this machine only; the page has no login)")
    parser.add_argument("--port", type=int, default=7860, help="(default: 7860)")


def _place(parser: Parser) -> None:
    parser.add_argument("repository", metavar="REPO", help=_ADDRESS)
    parser.add_argument("--revision", metavar="R")
    parser.add_argument("--subfolder", metavar="S")


def _push(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a pack or a base. A pack reveals its word list")
    _place(parser)
    parser.add_argument("--license", "--licence", metavar="ID", help="the Hub's name for it, such as cc-by-nc-sa-4.0")
    parser.add_argument("--public", action="store_true", help="(default: private)")


def _pull(parser: Parser) -> None:
    _place(parser)
    _out(parser, "DIR", "(default: the Hub's cache)")


def _list_packs(parser: Parser) -> None:
    parser.add_argument("language", nargs="?", metavar="LANG", help="(default: all)")


def _evaluate(parser: Parser) -> None:
    add = partial(parser.add_argument, action="append", default=[])
    add(
        "--test", required=True, metavar="[NAME=]F", help="a .tsv of pairs, or line-aligned files named with {language}"
    )
    parser.add_argument("--from", dest="sources", nargs="+", default=[], metavar="LANG", help="to score into English")
    parser.add_argument("--to", dest="targets", nargs="+", default=[], metavar="LANG", help="to score out of English")
    add("--against", nargs="+", metavar=("M", "P"), help="another system: a model, or `starter`, and its packs")
    add("--translations", metavar="F", help="another system: files named with {test}, {source} and {target}")
    add("--level", nargs="+", metavar=("NAME", "LANG"), help="a resource level and its languages")
    parser.add_argument("--beams", type=int, default=4, metavar="N", help="(default: 4)")
    parser.add_argument("--comet", action="store_true", help="add COMET, which needs its extra and a download")
    parser.add_argument("--json", action="store_true")


def _audit(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="plain text, a .tsv of pairs, or a Hub dataset")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--like", metavar="F", help="trusted text in the language (default: the corpus's main one)")
    parser.add_argument("--test", action="append", default=[], metavar="F", help="drop what overlaps it; repeatable")
    _out(parser, "F", "for the lines without a fault")
    group = parser.add_argument_group("for pairs")
    group.add_argument("--longest", type=int, default=250, metavar="N", help="words in a side (default: 250)")
    group.add_argument("--ratio", type=float, default=3.0, metavar="R", help="of the sides' lengths (default: 3)")
    group.add_argument("--score-column", metavar="C", help="its number, from 1, or its name in a dataset")
    group.add_argument("--min-score", type=float, default=0.5, metavar="S", help="(default: 0.5)")


def _backtranslate(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="plain text in the --from language, or a Hub dataset")
    parser.add_argument("--processes", type=int, default=1, metavar="N", help="(default: 1)")
    _out(parser, "F", "for the pairs, with English second. A stopped run resumes", required=True)


def _sweep(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="YAML")
    parser.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="overrides, such as data=~/corpora")
    parser.add_argument("--out", type=Path, metavar="DIR", help="(default: ~/.cache/lexgraft/sweeps/NAME)")
