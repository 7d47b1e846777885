"""FLORES devtest, from text to text, beside CTranslate2. Each side is loaded, and has seen three other sentences."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from lexgraft import Translator
from lexgraft.evaluation.scores import score
from lexgraft.modeling import words
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.texts import translate_texts
from lexgraft.training.data.files import read_lines

_LANGUAGE = "af"
_REPEATS = 3  # of which the best counts
_BATCHES = 16, 32, 64  # sentences


@dataclass
class Work:
    name: str
    beams: int
    at_once: int  # sentences in a call
    sentences: int


def run(data: Path) -> None:
    from .ctranslate import Peer, build  # which needs the `benchmark` extra

    texts, others = (list(read_lines(data / f"test/flores-{split}/{_LANGUAGE}.txt.xz")) for split in ("devtest", "dev"))
    threads, model = torch.get_num_threads(), Translator().model
    works = [Work("Beam 4", 4, len(texts), len(texts)), Work("Beam 1", 1, len(texts), len(texts))]
    print("| Seconds | lexgraft | CTranslate2 | Ratio | With its shortlist | Ratio |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        build(model.config, len(model.english_words), texts, Path(folder))
        for work in [*works, Work("Beam 4, the first 100 one at a time", 4, 1, 100)]:
            seconds, written = min(_ours(work, texts, others[:3]) for _ in range(_REPEATS))
            lengths = {text: len(words.split(line)) + 1 for text, line in zip(texts, written, strict=False)}
            cells = [work.name, f"{seconds:.2f}"]
            for shortlist in (False, True):
                times = {}
                # A worker to each thread, or one worker with them all.
                for workers, size in [*((threads, size) for size in _BATCHES[: work.at_once]), (1, _BATCHES[-1])]:
                    peer = Peer(Path(folder), workers, threads // workers, size, shortlist)
                    translate = partial(peer.translate, lengths=lengths, beams=work.beams)
                    translate(texts[:3])
                    times[translate] = _timed(work, texts, translate)[0]
                best = min(times, key=times.__getitem__)
                theirs = min(times[best], *(_timed(work, texts, best)[0] for _ in range(_REPEATS - 1)))
                cells += [f"{theirs:.2f}", f"{theirs / seconds:.2f}"]
            print("|", " | ".join(cells), "|", flush=True)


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


def _ours(work: Work, texts: Sequence[str], others: Sequence[str]) -> tuple[float, list[str]]:
    """With a new translator, which has looked up none of the words."""
    for cached in (each for each in vars(words).values() if hasattr(each, "cache_clear")):
        cached.cache_clear()
    translate = partial(Translator(device="cpu").translate, source=_LANGUAGE, beams=work.beams)
    translate(others)
    return _timed(work, texts, translate)


def _timed(
    work: Work, texts: Sequence[str], translate: Callable[[Sequence[str]], list[str]]
) -> tuple[float, list[str]]:
    start = time.perf_counter()
    calls = [translate(texts[first : first + work.at_once]) for first in range(0, work.sentences, work.at_once)]
    return time.perf_counter() - start, [line for lines in calls for line in lines]
