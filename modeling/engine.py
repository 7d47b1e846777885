"""Runs the steps of a search: as graphs if it is given any, or else in PyTorch."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import optree
import torch
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from .linear import NO_LORA
from .shortlist import Near, Sketch
from .steps import Columns, Found, Last, Past, Source, Steps

if TYPE_CHECKING:
    from .adapters import Adapter
    from .graphs import Graphs

_MOST_THREADS = 4  # the matrices are too small for more
_FEW_ROWS = 16  # of a light graph, which threads would only slow
_SKETCHES = WeakTensorKeyDictionary()  # by output keys


class Engine:
    """Takes NumPy arrays. A `Source` and a `Past` hold whichever arrays it computes with."""

    def __init__(self, steps: Steps, adapter: Adapter | None, graphs: Graphs | None) -> None:
        self._steps, self._adapter, self._graphs, self._device = steps, adapter, graphs, steps.keys.device
        self._lora = adapter.on(self._device, steps.dtype) if adapter else NO_LORA
        self._decoder_adapter = None if all(name.startswith("encoder.") for name in self._lora) else adapter

    def near(self, queries: np.ndarray, meanings: np.ndarray) -> Near:
        keys = self._steps.keys
        sketch = _SKETCHES.get(keys) or _SKETCHES.setdefault(keys, Sketch.of(keys))
        return Near(
            *map(_to_numpy, self._run("near", None, partial(self._steps.near, sketch=sketch), queries, meanings))
        )

    def encode(self, inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return _to_numpy(self._run("encode", self._adapter, partial(self._steps.encode, lora=self._lora), inputs, mask))

    def guess(self, states: np.ndarray) -> np.ndarray:
        return _to_numpy(self._run("guess", None, self._steps.guess, states, rows=len(states)))

    def begin(
        self, states: np.ndarray, mask: np.ndarray, pointers: np.ndarray, columns: Columns
    ) -> tuple[Source, Past]:
        begin = partial(self._steps.begin, lora=self._lora)
        return self._run("begin", self._decoder_adapter, begin, states, mask, pointers, columns, rows=len(states))

    def step(self, source: Source, past: Past, last: Last) -> tuple[Found, Past]:
        step = partial(self._steps.step, lora=self._lora)
        name = "step", self._steps.choices
        found, past = self._run(name, self._decoder_adapter, step, source, past, last, rows=last.ids.size)
        return Found(*map(_to_numpy, found)), past

    def _run(
        self,
        name: Hashable,
        adapter: Adapter | None,
        function: Callable[..., Any],
        *arguments: Any,
        rows: int | None = None,
    ) -> Any:
        if self._graphs:
            threads = 1 if rows and rows <= _FEW_ROWS else min(_MOST_THREADS, torch.get_num_threads())
            return self._graphs.run(name, adapter, function, arguments, threads)
        return function(*optree.tree_map(lambda array: torch.as_tensor(array, device=self._device), arguments))


def _to_numpy(array: np.ndarray | Tensor) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.numpy(force=True)
