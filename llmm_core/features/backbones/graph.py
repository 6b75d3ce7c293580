"""DINOv2 as an ONNX graph of onnxruntime's fused operators, with 8-bit weights.

The graph takes one image: `tiles`, (1, tokens, stride·stride·3) bytes, and `offsets`, (1, tokens,
width), which are added to the embedded tiles. The first rows of `tiles` are zero, and stand for the
class token and any registers. Activations are quantised over that image alone.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from llmm_core.cache import Arrays
from llmm_core.features.backbones.backbone import TOKEN_UNIT, Backbone

_FUSED = "com.microsoft"
#: A GELU gives no less than −0.17, which must stay small beside a peak.
_LEAST_PEAK = 0.5
#: That of the last layer's tokens, which `TOKEN_UNIT` suits.
_MIXED_SPREAD = 2.5
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def prepare(
    backbone: Backbone, weights: Mapping[str, np.ndarray], layers: Sequence[int] = ()
) -> Arrays:
    """The graph's bytes, and the offsets of the leading tokens and of the trained grid's tiles.

    With `layers`, which count from 1, it ends at the last of them and gives their `mixed` tokens.
    """
    weights = {name: np.asarray(array, np.float32) for name, array in weights.items()}
    # (x/255 − mean)/spread is linear, so it moves into the projection and the offsets.
    projection = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
    projection = projection / _SPREAD[:, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"] - _MEAN @ projection.sum((0, 1))
    positions = weights["embeddings.position_embeddings"][0]
    width, side = backbone.width, math.isqrt(len(positions) - 1)
    leading = [positions[0] + weights["embeddings.cls_token"].reshape(width)]
    if "embeddings.register_tokens" in weights:
        leading += list(weights["embeddings.register_tokens"][0])

    graph = _Graph(backbone, weights, len(leading))
    tiles = graph.add("Cast", "tiles", to=TensorProto.FLOAT)
    x = graph.add("Add", graph.add("MatMul", tiles, projection.reshape(-1, width) / 255), "offsets")
    depth, outputs = sum(name.endswith(".norm1.weight") for name in weights), []
    for layer in range(max(layers, default=depth)):
        x = graph.block(x, f"encoder.layer.{layer}")
        outputs.append(x)
    x = graph.mixed([outputs[at - 1] for at in layers]) if layers else graph.norm(x, "layernorm")
    tokens = graph.add("QuantizeLinear", x, np.float32(TOKEN_UNIT), np.int8(0))
    return {
        "graph": np.frombuffer(graph.serialised(tokens), np.uint8),
        "class_offset": np.stack(leading),
        "tile_offsets": (positions[1:] + bias).reshape(side, side, width),
    }


def quantised(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(inputs, outputs) int8 and a scale for each output, for an (outputs, inputs) `weight`.

    An x86 processor without VNNI adds the products of two neighbouring inputs in 16 bits, which
    can saturate. onnxruntime's remedies are 7-bit weights or a slower kernel. It is enough that
    each pair of weights sums to at most 128, as 255·128 < 2¹⁵, and that costs far less than a bit.
    """
    pairs = weight[:, ::2] + weight[:, 1::2]
    largest = np.maximum(np.abs(weight).max(1), np.abs(pairs).max(1))
    scale = np.maximum(largest / 127, np.finfo(np.float32).tiny)
    return np.rint(weight.T / scale).astype(np.int8), scale


class _Graph:
    """Collects nodes. A value is known by its name, and an array becomes a constant."""

    def __init__(self, backbone: Backbone, weights: Mapping[str, np.ndarray], leading: int) -> None:
        self._backbone, self._weights, self._leading = backbone, weights, leading
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.add_many(1, operator, *inputs, **attributes)[0]

    def add_many(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"value{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def norm(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self._parameters(name), epsilon=1e-6)

    def mixed(self, outputs: Sequence[str]) -> str:
        """standardised(Σ standardised(output)), token by token, so that all layers weigh alike."""
        gain = np.full(self._backbone.width, _MIXED_SPREAD, np.float32)
        alike = [self.add("LayerNormalization", x, gain, epsilon=1e-6) for x in outputs]
        return self.add("LayerNormalization", self.add("Sum", *alike), gain, epsilon=1e-6)

    def linear(self, x: str, name: str, gain: np.ndarray | float = 1) -> str:
        """gain · (W x + b)"""
        weight, bias = self._parameters(name)
        weight, scale = quantised(weight)
        inputs = x, weight, scale * gain, "", bias * gain
        return self.add("DynamicQuantizeMatMul", *inputs, domain=_FUSED)

    def attention(self, x: str, name: str) -> str:
        parts = [self._parameters(f"{name}.{part}") for part in ("query", "key", "value")]
        weight, bias = map(np.concatenate, zip(*parts, strict=True))
        weight, scale = quantised(weight)
        x, x_scale, x_zero = self.add_many(3, "DynamicQuantizeLinear", x)
        inputs = x, weight, bias, x_scale, scale, "", x_zero
        return self.add("QAttention", *inputs, num_heads=self._backbone.heads, domain=_FUSED)

    def block(self, x: str, name: str) -> str:
        """x += λ₁ · attention(norm(x)); x += λ₂ · perceptron(norm(x))"""
        first, second = (self._weights[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2))
        mixed = self.attention(self.norm(x, f"{name}.norm1"), f"{name}.attention.attention")
        x = self.add("Add", x, self.linear(mixed, f"{name}.attention.output.dense", first))
        groups = self.alike_tokens(self.norm(x, f"{name}.norm2"))
        outputs = [self.perceptron(group, f"{name}.mlp", second) for group in groups]
        joined = self.add("Concat", *outputs, axis=1) if len(outputs) > 1 else outputs[0]
        return self.add("Add", x, joined)

    def perceptron(self, x: str, name: str, gain: np.ndarray) -> str:
        hidden = self.add("Gelu", self.linear(x, f"{name}.fc1"), domain=_FUSED)
        if self._backbone.outlier_tiles:
            return self.linear_by_token(hidden, f"{name}.fc2", gain)
        return self.linear(hidden, f"{name}.fc2", gain)

    def linear_by_token(self, x: str, name: str, gain: np.ndarray) -> str:
        """`linear` for the output of a GELU, with each token rounded at its own scale."""
        weight, bias = self._parameters(name)
        weight, scale = quantised(weight)
        peaks = self.add("Max", self.add("ReduceMax", x, axes=[2]), np.float32(_LEAST_PEAK))
        inputs = self.add("Div", x, peaks), weight, scale * gain
        product = self.add("DynamicQuantizeMatMul", *inputs, domain=_FUSED)
        return self.add("Add", self.add("Mul", product, peaks), bias * gain)

    def alike_tokens(self, x: str) -> list[str]:
        """The groups of tokens that can share one scale.

        A register's activations reach 40 times those of a tile, whose own would all round to 0.
        """
        if self._leading == 1:
            return [x]
        edges = np.array([[0], [self._leading], [np.iinfo(np.int64).max]])
        return [self.add("Slice", x, *ends, np.array([1])) for ends in pairwise(edges)]

    def serialised(self, output: str) -> bytes:
        declare = helper.make_tensor_value_info
        inputs = [
            declare("tiles", TensorProto.UINT8, [1, "tokens", "values"]),
            declare("offsets", TensorProto.FLOAT, [1, "tokens", self._backbone.width]),
        ]
        outputs = [declare(output, TensorProto.INT8, [1, "tokens", self._backbone.width])]
        graph = helper.make_graph(self._nodes, "dinov2", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
