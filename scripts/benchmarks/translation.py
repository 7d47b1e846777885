"""FLORES devtest, from text to text, beside CTranslate2. Each side is loaded, and has seen some other sentences."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from lexgraft import Translator
from lexgraft.evaluation.scores import score
from lexgraft.modeling import words
from lexgraft.modeling.memo import Memo
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.texts import translate_texts
from lexgraft.training.data.files import read_lines

_LANGUAGE = "af"
_REPEATS = 10  # of which the best counts. With fewer, one side may miss a quiet spell that the other had
_WARM_UP = 60  # sentences: enough for batches side by side
_BATCHES = 16, 32, 64  # sentences

Translate = Callable[[Sequence[str]], list[str]]


@dataclass
class Work:
    name: str
    beams: int
    at_once: int  # sentences in a call
    sentences: int


def run(data: Path) -> None:
    from .ctranslate import build  # which needs the `benchmark` extra

    texts, others = (list(read_lines(data / f"test/flores-{split}/{_LANGUAGE}.txt.xz")) for split in ("devtest", "dev"))
    model = Translator().model
    works = [Work("Beam 4", 4, len(texts), len(texts)), Work("Beam 1", 1, len(texts), len(texts))]
    print("| Seconds | lexgraft | CTranslate2 | Ratio | With its shortlist | Ratio |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        build(model.config, len(model.english_words), texts, Path(folder))
        for work in [*works, Work("Beam 4, the first 100 one at a time", 4, 1, 100)]:
            written = _ours(work, texts, others)[1]
            lengths = {text: len(words.split(line)) + 1 for text, line in zip(texts, written, strict=False)}
            peers = [_best_peer(work, texts, Path(folder), lengths, shortlist) for shortlist in (False, True)]
            # In turns, so that a host's busy spells fall on both sides.
            turns = [
                [_ours(work, texts, others)[0], *(_timed(work, texts, peer)[0] for peer in peers)]
                for _ in range(_REPEATS)
            ]
            ours, *theirs = map(min, zip(*turns, strict=True))
            cells = (f"{seconds:.2f} | {seconds / ours:.2f}" for seconds in theirs)
            print("|", " | ".join([work.name, f"{ours:.2f}", *cells]), "|", flush=True)


def run_exactness(data: Path) -> None:
    """The shipped packs in `Translator`, and in float32 over all output words, as `generate` searches."""
    fast, plain = Translator(device="cpu"), Translator(device="cpu").model.float()
    options, tests = SearchOptions(shortlist=False, int8=False), data / "test" / "flores-devtest"
    references = list(read_lines(tests / "en.txt.xz"))
    print("| BLEU | `Translator` | Plain float32 |\n|---|---|---|")
    for language in [code for code in plain.languages if code != "en"]:
        texts = list(read_lines(tests / f"{language}.txt.xz"))
        exact = [result.text for result in translate_texts(plain, texts, language, "en", options)]
        scores = (f"{score(each, references).bleu:.2f}" for each in (fast.translate(texts, language), exact))
        print("|", " | ".join([language, *scores]), "|", flush=True)


def _best_peer(work: Work, texts: Sequence[str], folder: Path, lengths: dict[str, int], shortlist: bool) -> Translate:
    """With a worker to each thread, or one worker with them all."""
    from .ctranslate import Peer

    threads, times = torch.get_num_threads(), {}
    for workers, size in [*((threads, size) for size in _BATCHES[: work.at_once]), (1, _BATCHES[-1])]:
        peer = Peer(folder, workers, threads // workers, size, shortlist)
        translate = partial(peer.translate, lengths=lengths, beams=work.beams)
        translate(texts[:_WARM_UP])
        times[translate] = _timed(work, texts, translate)[0]
    torch.set_num_threads(threads)  # a peer's setting is also OpenMP's
    return min(times, key=times.__getitem__)


def _ours(work: Work, texts: Sequence[str], others: Sequence[str]) -> tuple[float, list[str]]:
    """With a new translator, which has its graphs and indexes, but has looked up none of the words."""
    translator = Translator(device="cpu")
    translate, pack = (
        partial(translator.translate, source=_LANGUAGE, beams=work.beams),
        translator.model.languages[_LANGUAGE].pack,
    )
    _timed(replace(work, sentences=_WARM_UP), others[:_WARM_UP], translate)
    assert pack is not None
    translator.model.add_pack(pack)  # with a new reader
    for lexicon in (pack.lexicon, translator.model.english):
        lexicon._relatives[1].found = Memo()
    for cached in (each for each in vars(words).values() if hasattr(each, "cache_clear")):
        cached.cache_clear()
    return _timed(work, texts, translate)


def _timed(work: Work, texts: Sequence[str], translate: Translate) -> tuple[float, list[str]]:
    start = time.perf_counter()
    calls = [translate(texts[first : first + work.at_once]) for first in range(0, work.sentences, work.at_once)]
    return time.perf_counter() - start, [line for lines in calls for line in lines]
