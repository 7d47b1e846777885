"""Runs the steps of a search: as graphs if it is given any, or else in PyTorch."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import optree
import torch
from torch import Tensor

from .steps import Columns, Found, Last, Past, Source, Steps

if TYPE_CHECKING:
    from .adapters import Adapter
    from .graphs import Graphs


class Engine:
    """Takes NumPy arrays. A `Source` and a `Past` hold whichever arrays it computes with."""

    def __init__(self, steps: Steps, adapter: Adapter | None, graphs: Graphs | None) -> None:
        self._steps, self._graphs, self._device = steps, graphs, steps.keys.device
        self._lora = {} if adapter is None else adapter.arrays if graphs else adapter.on(self._device, steps.keys.dtype)
        self._decoder_lora = {name: pair for name, pair in self._lora.items() if not name.startswith("encoder.")}

    def near(self, queries: np.ndarray) -> np.ndarray:
        return _to_numpy(self._run(self._steps.near, (), queries))

    def encode(self, inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return _to_numpy(self._run(self._steps.encode, (*self._lora,), inputs, mask, self._lora))

    def begin(
        self, inputs: np.ndarray, mask: np.ndarray, pointers: np.ndarray, columns: Columns
    ) -> tuple[Source, Past]:
        return self._run(self._steps.begin, (*self._lora,), inputs, mask, pointers, columns, self._lora)

    def step(self, source: Source, past: Past, last: Last) -> tuple[Found, Past]:
        variant = self._steps.beams, *self._decoder_lora
        found, past = self._run(self._steps.step, variant, source, past, last, self._decoder_lora)
        return Found(*map(_to_numpy, found)), past

    def _run(self, function: Callable[..., Any], variant: tuple[object, ...], *arguments: Any) -> Any:
        if self._graphs:
            return self._graphs.run((function.__name__, *variant), function, arguments)
        return function(*optree.tree_map(lambda array: torch.as_tensor(array, device=self._device), arguments))


def _to_numpy(array: np.ndarray | Tensor) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.numpy(force=True)
