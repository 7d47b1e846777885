"""
Score packs on FLORES, as a Markdown table: python scripts/score.py DATA af tl

Each language's pack is built from DATA/new/LANG/, with the settings of `add-language`.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from lexgraft import STARTER, Translator
from lexgraft.evaluation.faithfulness import confidence_correlation, numbers_kept, repeating
from lexgraft.evaluation.lookup import word_by_word
from lexgraft.evaluation.scores import score
from lexgraft.modeling.pack import ENGLISH, Pack
from lexgraft.training.data.files import read_lines
from lexgraft.training.data.kit import read_kit
from lexgraft.training.lexicons.anchored import Anchoring
from lexgraft.training.lexicons.mapped import VectorSettings
from lexgraft.training.packs import PackSettings, build_pack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("languages", nargs="+")
    parser.add_argument("--model", default=STARTER)
    parser.add_argument("--split", choices=["dev", "devtest"], default="devtest")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score every Nth sentence")
    parser.add_argument("--lexicon-only", action="store_true", help="no guesses and no adapter")
    parser.add_argument("--no-text", action="store_true", help="leave the kit's plain text out")
    parser.add_argument("--words", type=int, help="keep only this many of the dictionary's most frequent words")
    parser.add_argument("--method", choices=["anchored", "rcsls"], default="anchored")
    parser.add_argument("--adapter", choices=["checked", "paper"], default="checked")
    parser.add_argument("--shipped", action="store_true", help="score the model's own packs")
    parser.add_argument("--pack", action="append", default=[], help="score this pack")
    parser.add_argument("--from-english", action="store_true", help="the other direction, with --shipped or --pack")
    options = parser.parse_args()

    translator, rows = Translator(options.model, options.pack), []
    for language in options.languages:
        row = {"": language} | ({} if options.shipped or options.pack else _graft(translator, language, options))
        source, target = (ENGLISH, language) if options.from_english else (language, ENGLISH)
        rows.append(row | _measure(translator, source, target, options))
        if len(rows) == 1:
            print("|", " | ".join(rows[0]), "|\n" + "|---" * len(rows[0]) + "|")
        print("|", " | ".join(rows[-1].values()), "|", flush=True)


def _graft(translator: Translator, language: str, options: argparse.Namespace) -> dict[str, str]:
    start, folder = time.perf_counter(), options.data / "new" / language
    files = [sorted(folder.glob(f"{name}.*")) for name in ("dictionary", "pairs", "text")]
    kit = read_kit(translator.model.english, *files)
    kit = kit.with_frequent_words(options.words) if options.words else kit
    kit, model, strength = replace(kit, text=()) if options.no_text else kit, translator.model, 0.0
    if options.lexicon_only:
        pack = Pack(language, Anchoring(model.english, kit.dictionary, kit.text).build(kit.pairs))
    else:
        settings = PackSettings(VectorSettings() if options.method == "rcsls" else None, options.adapter)
        pack, report = build_pack(model, language, kit, settings)
        strength = report.check.strength if report.check else len(pack.adapters)
    model.add_pack(pack)
    return {"Build": f"{time.perf_counter() - start:.0f} s", "Adapter": f"{strength:.0%}"}


def _measure(translator: Translator, source: str, target: str, options: argparse.Namespace) -> dict[str, str]:
    model, tests = translator.model, options.data / "test" / f"flores-{options.split}"
    sources, references = (list(read_lines(tests / f"{code}.txt.xz"))[:: options.every] for code in (source, target))

    def scored(translations: list[str]) -> str:
        scores = score(translations, references)
        return f"{scores.bleu:.2f} / {scores.chrf:.2f}"

    start = time.perf_counter()
    results = translator.results(sources, source, target)
    seconds = time.perf_counter() - start
    texts = plain = [result.text for result in results]
    if (pack := model.languages[target if source == ENGLISH else source].pack) and pack.adapters:
        model.add_pack(replace(pack, adapters={}))
        plain = translator.translate(sources, source, target)
    reader, vocabulary, _ = model.direction(source, target)
    meanings = None if target == ENGLISH else model.languages[target].reader
    return {
        "BLEU / chrF++": scored(texts),
        "No adapter": scored(plain),
        "Word by word": scored(word_by_word(sources, reader, vocabulary, meanings)),
        "Numbers kept": f"{numbers_kept(sources, texts):.1%}",
        "Repeating": f"{repeating(sources, texts):.1%}",
        "Confidence": f"{confidence_correlation([result.confidence for result in results], texts, references):.2f}",
        "Translation": f"{seconds:.1f} s",
    }


if __name__ == "__main__":
    main()
