"""Functions of tensors, run by ONNX Runtime in int8. Each graph is made by calling its function on symbols."""

import os
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import optree

from .calibration import Ranges
from .symbols import Graph

# Its official builds report to Microsoft, and keep an id of the machine, unless they are told this before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

onnxruntime.disable_telemetry_events()  # in case it was loaded already, and for Windows' own tracing


class Graphs:
    """The graphs of one network's functions, made as they are first needed. They keep the weights of that moment."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges, self._lock = ranges, Lock()
        self._made: WeakKeyDictionary[object, dict[Hashable, Callable[[Any], Any]]] = WeakKeyDictionary()

    def run(self, name: Hashable, adapter: object, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """
        NumPy arrays go in and come out, nested as the function's tensors are, and alike for each `name`.
        If the function uses an `adapter`, that is merged into a graph of its own, which lasts as long as it does.
        """
        with self._lock:
            if name not in (made := self._made.setdefault(adapter or self, {})):
                made[name] = self._compile(function, arguments, is_shared=adapter is None)
        return made[name](arguments)

    def _compile(self, function: Callable[..., Any], examples: Any, is_shared: bool) -> Callable[[Any], Any]:
        graph = Graph(self._ranges)
        symbols = optree.tree_map(graph.input, examples)
        outputs, nesting = optree.tree_flatten(function(*symbols))
        names, tables = [symbol.name for symbol in optree.tree_leaves(symbols)], graph.tables
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # each batch has a core of its own
        options.enable_mem_pattern = False  # it would plan anew for every shape
        options.enable_cpu_mem_arena = is_shared  # or each adapter's graph would keep the memory of its largest batch
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(graph.serialise(outputs), options, providers=["CPUExecutionProvider"])

        def run(arguments: Any) -> Any:
            inputs = dict(zip(names, optree.tree_leaves(arguments), strict=True))
            return nesting.unflatten(session.run(None, inputs | tables))

        return run
