"""Building an ONNX graph with Python's own operators."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from llmm_core.cache import content_digest

if TYPE_CHECKING:
    import onnx

#: The operators are those of ONNX 1.12, which runtimes have had since 2022.
_OPSET, _IR_VERSION = 17, 8

#: An axis that varies has a name in the place of its length.
Shape: TypeAlias = Sequence[int | str]


def _binary(operator: str, *, swapped: bool = False) -> Callable[[Value, Any], Value]:
    def apply(value: Value, other: Any) -> Value:
        pair = value, value.alike(other)
        dtype = bool if operator in ("Less", "Greater", "Equal") else value.dtype
        return value.graph.add(operator, *(pair[::-1] if swapped else pair), dtype=dtype)

    return apply


@dataclass(frozen=True, eq=False)
class Value:
    """An array that a graph will compute. Numbers and arrays that meet it take its type."""

    graph: Graph
    name: str
    dtype: np.dtype

    # Otherwise NumPy would take it for one entry of an array.
    __array_ufunc__ = None

    __add__, __radd__ = _binary("Add"), _binary("Add", swapped=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    #: Only for integers that are not negative.
    __floordiv__, __rfloordiv__ = __truediv__, __rtruediv__
    __mod__, __pow__, __matmul__ = _binary("Mod"), _binary("Pow"), _binary("MatMul")
    __lt__, __gt__, equals = _binary("Less"), _binary("Greater"), _binary("Equal")
    __and__, at_least, at_most = _binary("And"), _binary("Max"), _binary("Min")

    def then(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """An operator whose first input this is."""
        return self.graph.add(operator, self, *inputs, **attributes)

    def alike(self, other: Any) -> Value:
        """A value as it is, or anything else as a constant of this one's type."""
        if isinstance(other, Value):
            return other
        return self.graph.constant(np.asarray(other, self.dtype))

    def astype(self, dtype: DTypeLike) -> Value:
        return self.then("Cast", to=np.dtype(dtype), dtype=dtype)

    def length(self, axis: int) -> Value:
        return self.then("Shape", dtype=np.int64).take(axis)

    def take(self, indices: Any, axis: int = 0) -> Value:
        return self.then("Gather", indices, axis=axis)

    def reshape(self, *lengths: Value | int) -> Value:
        """A 0 keeps that axis as it is."""
        return self.then("Reshape", self.graph.vector(*lengths))

    def transpose(self, *axes: int) -> Value:
        return self.then("Transpose", perm=axes)

    def expanded(self, *axes: int) -> Value:
        """With new axes of length 1 at these places."""
        return self.then("Unsqueeze", axes)

    def sum(self, *axes: int) -> Value:
        return self.then("ReduceSum", axes, keepdims=0)

    def max(self, *axes: int) -> Value:
        return self.then("ReduceMax", axes=axes, keepdims=0)

    def indices(self) -> Value:
        """0, 1, … up to this integer, without it."""
        return self.graph.add("Range", 0, self, 1)

    def replaced(self, where: Value, other: Any) -> Value:
        return self.graph.add("Where", where, self.alike(other), self, dtype=self.dtype)


class _Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class _Branch(NamedTuple):
    nodes: list[_Node]
    result: Value


class Graph:
    """Collects nodes. An input that is no `Value` becomes a constant, and None is left out."""

    def __init__(self) -> None:
        self._nodes: list[_Node] = []
        self._constants: dict[str, np.ndarray] = {}
        self._inputs: list[tuple[Value, Shape]] = []
        self._outputs: list[tuple[Value, Shape]] = []
        self._domains = {"": _OPSET}
        self._count = 0

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> Value:
        self._inputs.append((value := Value(self, name, np.dtype(dtype)), shape))
        return value

    def output(self, name: str, value: Value, shape: Shape) -> None:
        self._nodes.append(_Node("Identity", [value.name], [name], {}))
        self._outputs.append((Value(self, name, value.dtype), shape))

    def constant(self, values: Any) -> Value:
        """Python's integers become int64. Equal arrays are stored once."""
        if isinstance(values, Value):
            return values
        array = np.asarray(values)
        name = f"{array.dtype}{list(array.shape)}{content_digest(array.tobytes())}"
        self._constants[name] = array
        return Value(self, name, array.dtype)

    def vector(self, *integers: Value | int) -> Value:
        if not any(isinstance(each, Value) for each in integers):
            return self.constant(integers)
        return self.add("Concat", *(self.constant(each).expanded(0) for each in integers), axis=0)

    def add(
        self, operator: str, *inputs: Any, dtype: DTypeLike | None = None, **attributes: Any
    ) -> Value:
        """Its result has the type of the first input, unless a `dtype` is given."""
        values = [None if each is None else self.constant(each) for each in inputs]
        own = next(filter(None, values)).dtype if dtype is None else dtype
        return self.add_many([own], operator, *values, **attributes)[0]

    def add_many(
        self, dtypes: Sequence[DTypeLike], operator: str, *inputs: Any, **attributes: Any
    ) -> list[Value]:
        """An operator with a result of each of these types."""
        names = ["" if each is None else self.constant(each).name for each in inputs]
        outputs = [f"value{self._count}.{at}" for at in range(len(dtypes))]
        self._count += 1
        self._domains.setdefault(attributes.get("domain", ""), 1)
        self._nodes.append(_Node(operator, names, outputs, attributes))
        return [Value(self, n, np.dtype(own)) for n, own in zip(outputs, dtypes, strict=True)]

    def choose(self, condition: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """Of the two, only the one that is chosen is computed."""
        first, second = self._branch(yes), self._branch(no)
        return condition.then("If", then_branch=first, else_branch=second, dtype=first.result.dtype)

    def _branch(self, compute: Callable[[], Value]) -> _Branch:
        outer, self._nodes = self._nodes, []
        branch = _Branch(self._nodes, compute().then("Identity"))
        self._nodes = outer
        return branch

    def serialised(self, metadata: Mapping[str, str] | None = None) -> bytes:
        from onnx import helper, numpy_helper

        graph = helper.make_graph(
            [*map(_written, self._nodes)],
            "classifire",
            [_declared(*each) for each in self._inputs],
            [_declared(*each) for each in self._outputs],
            [numpy_helper.from_array(array, name) for name, array in self._constants.items()],
        )
        operators = [helper.make_opsetid(*each) for each in self._domains.items()]
        model = helper.make_model(
            graph, opset_imports=operators, ir_version=_IR_VERSION, producer_name="ClassiFIRE"
        )
        helper.set_model_props(model, dict(metadata or {}))
        return model.SerializeToString()


def _declared(value: Value, shape: Shape | None) -> onnx.ValueInfoProto:
    from onnx import helper

    kind = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(value.name, kind, shape)


def _written(node: _Node) -> onnx.NodeProto:
    from onnx import helper

    def attribute(given: Any) -> Any:
        if isinstance(given, _Branch):
            nodes, outputs = [*map(_written, given.nodes)], [_declared(given.result, None)]
            return helper.make_graph(nodes, given.result.name, [], outputs)
        return helper.np_dtype_to_tensor_dtype(given) if isinstance(given, np.dtype) else given

    attributes = {name: attribute(given) for name, given in node.attributes.items()}
    return helper.make_node(node.operator, node.inputs, node.outputs, **attributes)
