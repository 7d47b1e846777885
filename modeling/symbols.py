"""Symbols stand in for tensors, and write down what a function does with them as an ONNX graph."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional as F
from xxhash import xxh3_64_hexdigest

from . import int8
from .attention import Heads, attend, keep, rotate, speeds
from .calibration import Ranges
from .linear import adapted, deferred, linear_frozen, linear_picked, linear_unrounded, look_up, made_by, pick
from .topk import top

_OPSETS = {"": 23, int8.DOMAIN: 1}
_LARGE = 1 << 14  # bytes
_END = np.iinfo(np.int64).max


class Graph:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.tables: dict[str, np.ndarray] = {}  # constants that are given to every run, to spare copying them
        self.weights: dict[str, np.ndarray] = {}  # large constants, which are kept out of the protobuf for the same end
        self._shape: Symbol | None = None
        self._proto = onnx.GraphProto(name="lexgraft")
        self._constants: set[str] = set()
        self._names = map(str, count())

    def input(self, example: np.ndarray) -> Symbol:
        kind, name = helper.np_dtype_to_tensor_dtype(example.dtype), next(self._names)
        self._proto.input.append(helper.make_tensor_value_info(name, kind, [None] * example.ndim))
        return Symbol(self, name)

    def table(self, values: Tensor) -> Symbol:
        symbol = self.input(array := values.detach().contiguous().numpy())
        self.tables[symbol.name] = array
        return symbol

    def shape_of(self, states: Symbol) -> Symbol:
        """[2]: sentences and places. All a graph's layers have the same, so what follows from it is computed once."""
        self._shape = self._shape or states.then("Shape", end=2)
        return self._shape

    def add(self, operation: str, inputs: Sequence[Any], outputs: int, **attributes: Any) -> list[Symbol]:
        names = [next(self._names) for _ in range(outputs)]
        self._proto.node.append(helper.make_node(operation, list(map(self._name, inputs)), names, **attributes))
        return [Symbol(self, name) for name in names]

    def serialise(self, outputs: Sequence[Symbol]) -> bytes:
        taken = {each.name for each in self._proto.input}
        for output in outputs:  # each must be an array of its own
            taken.add(name := output.then("Identity").name if output.name in taken else output.name)
            self._proto.output.append(helper.make_empty_tensor_value_info(name))
        needed = {each.name for each in self._proto.output}
        for place, node in reversed(list(enumerate(self._proto.node))):  # the runtime would compute what nothing reads
            if needed.isdisjoint(node.output):
                del self._proto.node[place]
            else:
                needed.update(node.input)
        self.weights = {name: array for name, array in self.weights.items() if name in needed}
        opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
        return helper.make_model(self._proto, ir_version=11, opset_imports=opsets).SerializeToString()

    def _name(self, value: Any) -> str:
        if value is None or isinstance(value, Symbol):
            return value.name if value is not None else ""
        array = _array(value)
        # Equal constants get one name, so that the runtime can do equal work once.
        if (name := f"{array.dtype}{array.shape}{xxh3_64_hexdigest(array.tobytes())}") not in self._constants:
            self._constants.add(name)
            if array.nbytes < _LARGE:
                self._proto.initializer.append(numpy_helper.from_array(array, name))
            else:
                self.weights[name], kind = array, helper.np_dtype_to_tensor_dtype(array.dtype)
                stub = self._proto.initializer.add(name=name, data_type=kind, dims=array.shape)
                stub.data_location = stub.EXTERNAL
                stub.external_data.add(key="location", value="memory")
        return name


class Symbol:
    """As much of a tensor as the network uses. It has no shape, so a graph fits every size. Reals are float32."""

    dtype = torch.float32
    origin: int8.Origin | None = None
    in_parts: Callable[[int], list[Symbol]] | None = None  # a product as several, which spares copying its chunks

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def then(self, operation: str, *others: Any, **attributes: Any) -> Symbol:
        return self.graph.add(operation, [self, *others], 1, **attributes)[0]

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        return _FUNCTIONS[function](*args, **kwargs or {})

    def __add__(self, other: Any) -> Symbol:
        return self.then("Add", other)

    def __mul__(self, other: Any) -> Symbol:
        return self.then("Mul", other)

    def __truediv__(self, other: Any) -> Symbol:
        return self.then("Div", other)

    def __matmul__(self, other: Any) -> Symbol:
        return self.then("MatMul", other)

    def __lt__(self, other: Any) -> Symbol:
        return self.then("Less", other)

    def __eq__(self, other: Any) -> Symbol:  # type: ignore[override]
        return self.then("Equal", other)

    def __getitem__(self, index: tuple[Any, ...]) -> Symbol:
        """A slice or None, after an ellipsis or colons."""
        last, axis = index[-1], -1 if index[0] is Ellipsis else len(index) - 1
        if last is None:
            return self.then("Unsqueeze", [axis])
        start = last.start if isinstance(last.start, Symbol) else [last.start or 0]
        return self.then("Slice", start, [_END if last.stop is None else last.stop], [axis])

    def __neg__(self) -> Symbol:
        return self.then("Neg")

    def size(self, axis: int) -> Symbol:
        return self.then("Shape", start=axis, end=axis + 1 or None)

    def expand_as(self, other: Symbol) -> Symbol:
        return self.then("Expand", other.then("Shape"))

    def clone(self) -> Symbol:
        return self

    @property
    def mT(self) -> Symbol:
        return self.then("Transpose", perm=[0, 2, 1])

    def to(self, dtype: torch.dtype) -> Symbol:
        return self.float()

    def float(self) -> Symbol:
        return self.then("Cast", to=onnx.TensorProto.FLOAT)

    def chunk(self, parts: int, axis: int) -> list[Symbol]:
        if self.in_parts and axis == -1:
            return self.in_parts(parts)
        return self.graph.add("Split", [self], parts, axis=axis, num_outputs=parts)

    def sum(self, axis: int, keepdim: bool) -> Symbol:
        return self.then("ReduceSum", [axis], keepdims=keepdim)

    def clamp(self, min: Any = None, max: Any = None) -> Symbol:
        return self.then("Clip", min, max)

    def argmax(self, axis: int, keepdim: bool = False) -> Symbol:
        return self.then("ArgMax", axis=axis, keepdims=keepdim)

    def softmax(self, axis: int, dtype: torch.dtype) -> Symbol:
        return self.then("Softmax", axis=axis)

    def scatter_add_(self, axis: int, index: Symbol, values: Symbol) -> Symbol:
        return self.then("ScatterElements", index, values, axis=axis, reduction="add")

    def scatter_(self, axis: int, index: Symbol, value: int) -> Symbol:
        values = index.then("Shape").then(
            "ConstantOfShape", value=numpy_helper.from_array(np.array([value], np.float32))
        )
        return self.then("ScatterElements", index, values, axis=axis)

    mul_ = __mul__


def _array(value: Any) -> np.ndarray:
    if isinstance(value, Tensor):
        return (value.float() if value.is_floating_point() else value).detach().contiguous().numpy()
    return np.asarray(value, np.float32 if isinstance(value, float) else None)


def _rotate(x: Symbol, positions: Symbol | None, heads: Heads) -> Symbol:
    if positions is None:
        positions = (x.graph.shape_of(x).then("ConstantOfShape") + 1.0).then("CumSum", 1, exclusive=1)
    angles = positions.float()[..., None] * speeds(heads.width)
    return x.then("RotaryEmbedding", angles.then("Cos"), angles.then("Sin"), interleaved=1, num_heads=heads.count)


def _cat(parts: Sequence[Any], axis: int) -> Symbol:
    return parts[0].then("Concat", *parts[1:], axis=axis)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    F.linear: int8.linear,
    F.layer_norm: int8.layer_norm,
    F.gelu: lambda x, **_: x.then("Gelu", approximate="tanh"),
    F.dropout: lambda x, **_: x,
    F.embedding: lambda ids, table, *_, **__: ids.graph.table(table.half()).then("Gather", ids).float(),
    F.pad: lambda x, pad, value, **_: x.then("Pad", pad, value, [-1]),
    torch.cat: _cat,
    torch.take_along_dim: lambda x, places, axis: x.then("GatherND", places, batch_dims=axis),
    torch.maximum: lambda x, y: x.then("Max", y),
    torch.where: lambda condition, x, y: condition.then("Where", x, y),
    adapted: int8.linear,
    linear_frozen: int8.linear,
    linear_unrounded: int8.linear_unrounded,
    made_by: int8.made_by,
    deferred: int8.deferred,
    look_up: int8.look_up,
    pick: int8.pick,
    linear_picked: int8.linear_picked,
    rotate: _rotate,
    keep: int8.keep,
    attend: int8.attend,
    top: lambda x, k: x.graph.add("TopK", [x, [k]], 2),
}
