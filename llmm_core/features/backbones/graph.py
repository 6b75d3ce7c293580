"""DINOv2 as an ONNX graph with 8-bit weights, in standard operators or in onnxruntime's own.

The graph takes one image: `tiles`, (1, tokens, stride·stride·3) bytes, and `offsets`, (1, tokens,
width), which are added to the embedded tiles. The first rows of `tiles` are zero, and stand for the
class token and any registers. Activations are quantised over that image alone.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from llmm_core.cache import Arrays
from llmm_core.features.backbones.backbone import TOKEN_UNIT, Backbone
from llmm_core.portable.graph import Graph, Value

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
    """The bytes of the fused graph, and the offsets of the leading tokens and of the tiles."""
    network, graph = _FusedTransformer(backbone, weights), Graph()
    tiles = graph.input("tiles", np.uint8, [1, "tokens", "values"])
    offsets = graph.input("offsets", np.float32, shape := (1, "tokens", backbone.width))
    graph.output("tokens", network.tokens(tiles, offsets, layers), shape)
    return {
        "graph": np.frombuffer(graph.serialised(), np.uint8),
        "class_offset": network.leading_offsets,
        "tile_offsets": network.tile_offsets,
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


class Transformer:
    """The network in standard operators."""

    def __init__(self, backbone: Backbone, weights: Mapping[str, np.ndarray]) -> None:
        weights = {name: np.asarray(array, np.float32) for name, array in weights.items()}
        self._backbone, self._weights = backbone, weights
        # (x/255 − mean)/spread is linear, so it moves into the projection and the offsets.
        projection, bias = self._parameters("embeddings.patch_embeddings.projection")
        projection = projection.transpose(2, 3, 1, 0) / _SPREAD[:, None]
        # Not by BLAS: its rounding differs between machines, and 8-bit layers magnify that.
        bias = bias - (_MEAN[:, None] * projection.sum((0, 1))).sum(0)
        positions = weights["embeddings.position_embeddings"][0]
        width, side = backbone.width, math.isqrt(len(positions) - 1)
        leading = [positions[0] + weights["embeddings.cls_token"].reshape(width)]
        if "embeddings.register_tokens" in weights:
            leading += list(weights["embeddings.register_tokens"][0])
        self._projection = projection.reshape(-1, width) / 255
        #: (leading tokens, width), and (side, side, width) for the grid that it was trained on.
        self.leading_offsets = np.stack(leading)
        self.tile_offsets = (positions[1:] + bias).reshape(side, side, width)

    def tokens(self, tiles: Value, offsets: Value, layers: Sequence[int] = ()) -> Value:
        """(1, tokens, width) int8, in steps of `TOKEN_UNIT`.

        With `layers`, which count from 1, it ends at the last one and gives their `mixed` tokens.
        """
        x = tiles.astype(np.float32) @ self._projection + offsets
        depth, outputs = sum(name.endswith(".norm1.weight") for name in self._weights), []
        for layer in range(max(layers, default=depth)):
            x = self.block(x, f"encoder.layer.{layer}")
            outputs.append(x)
        x = self.mixed([outputs[at - 1] for at in layers]) if layers else self.norm(x, "layernorm")
        return x.then("QuantizeLinear", np.float32(TOKEN_UNIT), np.int8(0), dtype=np.int8)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def norm(self, x: Value, name: str) -> Value:
        return x.then("LayerNormalization", *self._parameters(name), epsilon=1e-6)

    def mixed(self, outputs: Sequence[Value]) -> Value:
        """standardised(Σ standardised(output)), token by token, so that all layers weigh alike."""
        gain = np.full(self._backbone.width, _MIXED_SPREAD, np.float32)
        first, *others = (x.then("LayerNormalization", gain, epsilon=1e-6) for x in outputs)
        return first.then("Sum", *others).then("LayerNormalization", gain, epsilon=1e-6)

    def block(self, x: Value, name: str) -> Value:
        """x += λ₁ · attention(norm(x)); x += λ₂ · perceptron(norm(x))"""
        first, second = (self._weights[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2))
        mixed = self.attention(self.norm(x, f"{name}.norm1"), f"{name}.attention.attention")
        x += self.linear(mixed, f"{name}.attention.output.dense", first)
        groups = self.alike_tokens(self.norm(x, f"{name}.norm2"))
        outputs = [self.perceptron(group, f"{name}.mlp", second) for group in groups]
        return x + (x.graph.add("Concat", *outputs, axis=1) if len(outputs) > 1 else outputs[0])

    def linear(self, x: Value, name: str, gain: np.ndarray | float = 1) -> Value:
        """gain · (W x + b)"""
        weight, bias = self._parameters(name)
        weight, scale = quantised(weight)
        return self.product(x, weight, scale * gain, bias * gain)

    def attention(self, x: Value, name: str) -> Value:
        parts = [self._parameters(f"{name}.{part}") for part in ("query", "key", "value")]
        weight, bias = map(np.concatenate, zip(*parts, strict=True))
        return self.attend(x, *quantised(weight), bias)

    def perceptron(self, x: Value, name: str, gain: np.ndarray) -> Value:
        hidden = self.gelu(self.linear(x, f"{name}.fc1"))
        if self._backbone.outlier_tiles:
            return self.linear_by_token(hidden, f"{name}.fc2", gain)
        return self.linear(hidden, f"{name}.fc2", gain)

    def linear_by_token(self, x: Value, name: str, gain: np.ndarray) -> Value:
        """`linear` for the output of a GELU, with each token rounded at its own scale."""
        weight, bias = self._parameters(name)
        weight, scale = quantised(weight)
        peaks = x.then("ReduceMax", axes=[2]).at_least(_LEAST_PEAK)
        return self.product(x / peaks, weight, scale * gain, None) * peaks + bias * gain

    def alike_tokens(self, x: Value) -> list[Value]:
        """The groups of tokens that can share one scale.

        A register's activations reach 40 times those of a tile, whose own would all round to 0.
        """
        if (leading := len(self.leading_offsets)) == 1:
            return [x]
        edges = np.array([[0], [leading], [np.iinfo(np.int64).max]])
        return [x.then("Slice", *ends, [1]) for ends in pairwise(edges)]

    def product(
        self, x: Value, weight: np.ndarray, scale: np.ndarray, bias: np.ndarray | None
    ) -> Value:
        """x · weight · scale + bias, with x rounded to bytes."""
        x, x_scale, x_zero = _in_bytes(x)
        sums = x.then("MatMulInteger", weight, x_zero, dtype=np.int32)
        scaled = sums.astype(np.float32) * (x_scale * scale)
        return scaled if bias is None else scaled + bias

    def attend(self, x: Value, weight: np.ndarray, scale: np.ndarray, bias: np.ndarray) -> Value:
        """softmax(Q Kᵀ / √depth) V for each head, where one `product` gives Q, K and V."""
        heads, width = self._backbone.heads, self._backbone.width
        joined = self.product(x, weight, scale, bias).reshape(-1, 3, heads, width // heads)
        query, key, value = map(joined.transpose(1, 2, 0, 3).take, range(3))
        fits = query @ key.transpose(0, 2, 1) * (width // heads) ** -0.5
        return (fits.then("Softmax") @ value).transpose(1, 0, 2).reshape(1, -1, width)

    def gelu(self, x: Value) -> Value:
        return x * ((x / math.sqrt(2)).then("Erf") + 1) * 0.5


class _FusedTransformer(Transformer):
    """The same values, sooner, by operators that only onnxruntime has."""

    def product(
        self, x: Value, weight: np.ndarray, scale: np.ndarray, bias: np.ndarray | None
    ) -> Value:
        return x.then("DynamicQuantizeMatMul", weight, scale, None, bias, domain=_FUSED)

    def attend(self, x: Value, weight: np.ndarray, scale: np.ndarray, bias: np.ndarray) -> Value:
        x, x_scale, x_zero = _in_bytes(x)
        inputs, heads = (weight, bias, x_scale, scale, None, x_zero), self._backbone.heads
        return x.then("QAttention", *inputs, num_heads=heads, domain=_FUSED, dtype=np.float32)

    def gelu(self, x: Value) -> Value:
        return x.then("Gelu", domain=_FUSED)


def _in_bytes(x: Value) -> list[Value]:
    """The bytes, their scale, and the byte that stands for 0."""
    return x.graph.add_many([np.uint8, np.float32, np.uint8], "DynamicQuantizeLinear", x)
