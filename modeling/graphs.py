"""Functions of tensors, run by ONNX Runtime in int8. Each graph is made by calling its function on symbols."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import optree

from .calibration import Ranges
from .runtime import start_session
from .symbols import Graph


class Graphs:
    """The graphs of one network's functions, made as they are first needed. They keep the weights of that moment."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges, self._lock = ranges, Lock()
        self._made: WeakKeyDictionary[object, dict[Hashable, Callable[[Any], Any]]] = WeakKeyDictionary()

    def run(
        self, name: Hashable, adapter: object, function: Callable[..., Any], arguments: tuple[Any, ...], threads: int
    ) -> Any:
        """
        NumPy arrays go in and come out, nested as the function's tensors are, and alike for each `name`.
        If the function uses an `adapter`, that is merged into a graph of its own, which lasts as long as it does.
        """
        with self._lock:
            if (key := (name, threads)) not in (made := self._made.setdefault(adapter or self, {})):
                made[key] = self._compile(function, arguments, threads)
        return made[key](arguments)

    def _compile(self, function: Callable[..., Any], examples: Any, threads: int) -> Callable[[Any], Any]:
        graph = Graph(self._ranges)
        symbols, taken = optree.tree_flatten(optree.tree_map(graph.input, examples))
        outputs, given = optree.tree_flatten(function(*taken.unflatten(symbols)))
        names, tables = [symbol.name for symbol in symbols], graph.tables
        session = start_session(graph.serialise(outputs), graph.weights, threads)

        def run(arguments: Any) -> Any:
            inputs = dict(zip(names, taken.flatten_up_to(arguments), strict=True))
            return given.unflatten(session.run(None, inputs | tables))

        return run
