"""Back-translation of a corpus: in shards, which processes share and a stopped run does not repeat."""

import json
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from itertools import count, islice
from multiprocessing import current_process, get_context
from pathlib import Path

import torch
from tqdm.auto import tqdm
from xxhash import xxh3_64_hexdigest

from lexgraft.modeling.adapters import fingerprint
from lexgraft.modeling.core import Core
from lexgraft.modeling.loading import load_model
from lexgraft.modeling.pack import ENGLISH
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.texts import translate_texts

from .data.files import check_text_name, write_bytes

SHARD = 2000  # lines


@dataclass(frozen=True)
class Job:
    model: str
    packs: tuple[str, ...]
    source: str  # the language of the text
    target: str
    beams: int = 4


def backtranslate(job: Job, lines: Iterable[str], out: Path, processes: int = 1) -> None:
    """Write pairs to `out`, with English second. Until it is whole, finished shards wait in a folder beside it."""
    check_text_name(out)
    folder = out.with_name(f"{out.name}.shards")
    try:
        stamp = _stamp(job)
        folder.mkdir(parents=True, exist_ok=True)
        shards = list(tqdm(_finished(job, _shards(lines, folder, stamp), processes), unit="shard", delay=2))
    finally:
        _model.cache_clear()
    with write_bytes(folder / out.name) as whole:
        for shard in shards:
            whole.write(shard.read_bytes())
    (folder / out.name).replace(out)
    shutil.rmtree(folder)


def _shards(lines: Iterable[str], folder: Path, stamp: str) -> Iterator[tuple[list[str], Path]]:
    """A shard is named by all that it depends on, so one from another text or model is never taken for it."""
    texts = filter(None, (" ".join(line.split()) for line in lines))
    for number in count():
        if not (chunk := list(islice(texts, SHARD))):
            return
        yield chunk, folder / f"{number:07d}-{xxh3_64_hexdigest(json.dumps([stamp, chunk]).encode())}.tsv"


def _finished(job: Job, shards: Iterator[tuple[list[str], Path]], processes: int) -> Iterator[Path]:
    if processes <= 1:
        yield from (_translate(job, *shard) for shard in shards)
        return
    threads, waiting = max(torch.get_num_threads() // processes, 1), list[Future[Path]]()
    with ProcessPoolExecutor(processes, get_context("spawn"), _settle, (threads,)) as workers:
        for shard in shards:
            waiting.append(workers.submit(_translate, job, *shard))
            if len(waiting) > 2 * processes:  # the text is never all in memory
                yield waiting.pop(0).result()
        yield from (each.result() for each in waiting)


def _settle(threads: int) -> None:
    torch.set_num_threads(threads)
    if torch.cuda.is_available():
        torch.cuda.set_device(int(current_process().name.rpartition("-")[2]) % torch.cuda.device_count())


def _translate(job: Job, texts: list[str], path: Path) -> Path:
    if not path.exists():
        results = translate_texts(_model(job), texts, job.source, job.target, SearchOptions(job.beams))
        pairs = zip(texts, (result.text for result in results), strict=True)
        rows = ("\t".join(pair[::-1] if job.source == ENGLISH else pair) + "\n" for pair in pairs)
        path.with_suffix(".part").write_bytes("".join(rows).encode())
        path.with_suffix(".part").replace(path)
    return path


def _stamp(job: Job) -> str:
    model = _model(job)
    reader, _, adapter = model.direction(job.source, job.target)
    factors = {name: b for name, (_, b) in adapter.factors.items()} if adapter else {}
    return json.dumps([asdict(job), model.identity().weights, reader.lexicon.fingerprint, fingerprint(factors)])


@cache
def _model(job: Job) -> Core:
    return load_model(job.model, job.packs)
