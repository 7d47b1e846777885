"""FLORES devtest, from text to text, beside CTranslate2. Each side is loaded, and has seen three other sentences."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from lexgraft import Translator
from lexgraft.modeling import words
from lexgraft.training.data.files import read_lines

_LANGUAGE = "af"
_REPEATS = 3  # of which the best counts
_BATCHES = 16, 32, 64, 128  # sentences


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
        for work in [*works, Work("Beam 4, the first 200 one at a time", 4, 1, 200)]:
            seconds, written = min(_ours(work, texts, others[:3]) for _ in range(_REPEATS))
            lengths = {text: len(words.split(line)) + 1 for text, line in zip(texts, written, strict=False)}
            cells = [work.name, f"{seconds:.2f}"]
            for shortlist in (False, True):
                times = {}
                for workers in {1, threads}:
                    for size in _BATCHES[: work.at_once]:
                        peer = Peer(Path(folder), workers, threads // workers, size, shortlist)
                        translate = partial(peer.translate, lengths=lengths, beams=work.beams)
                        translate(texts[:3])
                        times[translate] = _timed(work, texts, translate)[0]
                best = min(times, key=times.__getitem__)
                theirs = min(times[best], *(_timed(work, texts, best)[0] for _ in range(_REPEATS - 1)))
                cells += [f"{theirs:.2f}", f"{theirs / seconds:.2f}"]
            print("|", " | ".join(cells), "|", flush=True)


def _ours(work: Work, texts: Sequence[str], others: Sequence[str]) -> tuple[float, list[str]]:
    """With a new translator, which has looked up none of the words."""
    for function in vars(words).values():
        getattr(function, "cache_clear", int)()
    translate = partial(Translator().translate, source=_LANGUAGE, beams=work.beams)
    translate(others)
    return _timed(work, texts, translate)


def _timed(
    work: Work, texts: Sequence[str], translate: Callable[[Sequence[str]], list[str]]
) -> tuple[float, list[str]]:
    start = time.perf_counter()
    calls = [translate(texts[first : first + work.at_once]) for first in range(0, work.sentences, work.at_once)]
    return time.perf_counter() - start, [line for lines in calls for line in lines]
