"""The fastest device and precision that this machine has, and the best use of its cores."""

import gc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import torch

_WORKERS = 4  # more would mostly wait for the GIL


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def side_by_side[Job, Done](work: Callable[[Job], Done], jobs: Sequence[Job], device: torch.device) -> Iterator[Done]:
    """As `map`. Small tensors split badly between cores, so on a CPU each job gets cores of its own."""
    threads = torch.get_num_threads()
    workers = min(threads, len(jobs), _WORKERS) if device.type == "cpu" else 1
    if workers < 2:
        yield from map(work, jobs)
        return
    # The caller is a worker too. A new thread would have a heap of its own, and leave the caller's spare memory unused.
    pool = ThreadPoolExecutor(workers - 1, initializer=_use_threads, initargs=(threads // workers,))
    try:
        _use_threads(threads // workers)
        waiting, begun = deque(pool.submit(work, job) for job in jobs), deque[Future[Done]]()
        for job in jobs:
            if (future := waiting.popleft()).cancel():
                (future := Future[Done]()).set_result(work(job))
            begun.append(future)
            while begun and begun[0].done():
                yield begun.popleft().result()
        yield from (future.result() for future in begun)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # the last setting is also the default of threads to come


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no cycles. A full collection would stop every thread to scan torch's own."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call takes the default, which would undo the next line
    torch.set_num_threads(count)
