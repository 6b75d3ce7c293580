"""The graph's scaling against Pillow's and OpenCV's own."""

import platform

import cv2
import numpy as np
import PIL
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from packaging.version import Version
from PIL import Image

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.scaling import resized
from llmm_core.portable.graph import Graph
from llmm_core.portable.resampling import bicubic, blurred, scaled

#: Other builds of these libraries may round a pixel the other way.
SAME_ROUNDING = platform.machine() == "x86_64" and Version(PIL.__version__) >= Version("13.1")


def as_function(build, dtype):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        onnxruntime = pytest.importorskip("onnxruntime")
    graph = Graph()
    array, size = graph.input("array", dtype, ["h", "w", 3]), graph.input("size", np.int64, [2])
    graph.output("result", build(array, (size.take(0), size.take(1))), ["rows", "columns", 3])
    session = onnxruntime.InferenceSession(graph.serialised())
    return lambda array, size: session.run(None, {"array": array, "size": np.array(size)})[0]


@pytest.fixture(scope="module")
def scale():
    return as_function(scaled, np.uint8)


@given(st.tuples(*[st.integers(8, 90) | st.integers(8, 700)] * 2))
@example((28, 42))
@example((56, 84))
@example((84, 84))
@example((20, 200))
@example((200, 20))
@example((170, 254))
@example((283, 424))
@example((650, 700))
def test_pixels_are_scaled_as_the_product_scales_them(scale, shape):
    pixels = np.random.default_rng(shape).integers(0, 256, (*shape, 3), np.uint8)
    decoded = read_image(Image.fromarray(pixels), at_least=lambda *_: (42, 28)).pixels
    gaps = np.abs(scale(pixels, (28, 42)).astype(int) - resized(decoded, 42, 28))
    assert gaps.max() <= (0 if SAME_ROUNDING else 1)


@pytest.mark.parametrize("size", [(7, 7), (4, 11), (1, 30)])
def test_the_cubic_is_opencvs(size):
    grid = np.random.default_rng(0).normal(size=(9, 9, 3)).astype(np.float32)
    expected = cv2.resize(grid, size[::-1], interpolation=cv2.INTER_CUBIC)
    assert as_function(bicubic, np.float32)(grid, size) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("shape", [(9, 12), (2, 5), (1, 8)])
def test_the_blur_is_opencvs_even_where_the_kernel_is_longer_than_the_grid(shape):
    grid = np.random.default_rng(0).normal(size=(*shape, 3)).astype(np.float32)
    blur = as_function(lambda array, _: blurred(array, cv2.getGaussianKernel(7, 1)), np.float32)
    assert blur(grid, shape) == pytest.approx(cv2.GaussianBlur(grid, (7, 7), 1), abs=1e-5)
