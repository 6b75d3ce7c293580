import hashlib
import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.special import erf, softmax
from sklearn.datasets import load_sample_images

from llmm_core.errors import InputError
from llmm_core.features.backbones import BACKBONES, DINOV2_SMALL, network, weights
from llmm_core.features.descriptors import Dinov2, Dinov2Layers
from llmm_core.features.detectors import TilePoints, WholeImage
from llmm_core.features.picture import Picture
from llmm_core.progress import finish
from llmm_core.threads import map_threads

pytestmark = pytest.mark.skipif(not weights.is_installed(), reason="needs onnxruntime")


@pytest.fixture(scope="module")
def published(published_weights):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLASSIFIRE_WEIGHTS", str(published_weights.parent))
        yield published_weights


@pytest.fixture(scope="module", autouse=True)
def private_graphs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network, "cache_folder", lambda name: folder / name)
        yield


@pytest.fixture(scope="module")
def reference(published):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    model = transformers.Dinov2Model.from_pretrained(
        published.parent, config=config, local_files_only=True
    )

    @torch.inference_mode()
    def run(pixels):
        values = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        return model(torch.tensor(values).float().permute(2, 0, 1)[None])[0][0].numpy()

    return run


def photos(size):
    return [cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in load_sample_images().images]


def tokens(pixels):
    picture = Picture(pixels)
    whole = Dinov2(token="class").describe(picture, WholeImage().find(picture, 14), 14)
    return np.vstack([whole, Dinov2().describe(picture, TilePoints().find(picture, 14), 14)])


@pytest.mark.parametrize("size", [(224, 224), (182, 182), (252, 140)])
def test_tokens_agree_with_transformers(reference, size):
    for pixels in photos(size):
        ours, theirs = tokens(pixels) * Dinov2.unit, reference(pixels)
        lengths = np.linalg.norm([ours, theirs], axis=2)
        cosines = (ours * theirs).sum(1) / lengths.prod(0)
        assert cosines[0] > 0.98
        assert cosines[1:].mean() > 0.98
        np.testing.assert_allclose(*lengths.mean(1), rtol=0.01)


def by_numpy(w, pixels, stride, heads):
    """The class token and the tiles' tokens of a one-layer network, on its trained grid."""

    def linear(x, name):
        return x @ w[f"{name}.weight"].reshape(-1, x.shape[1]).T + w[f"{name}.bias"]

    def norm(x):
        return 2 * (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)

    values = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    tiles = values.reshape(4, stride, 4, stride, 3).transpose(0, 2, 4, 1, 3).reshape(16, -1)
    x = linear(tiles, "embeddings.patch_embeddings.projection")
    x = np.vstack([w["embeddings.cls_token"][0], x]) + w["embeddings.position_embeddings"][0]
    x = np.vstack([x, *w.get("embeddings.register_tokens", ())])
    attention = "encoder.layer.0.attention"
    q, k, v = (
        linear(norm(x), f"{attention}.attention.{name}").reshape(len(x), heads, -1).swapaxes(0, 1)
        for name in ("query", "key", "value")
    )
    mixed = softmax(q @ k.swapaxes(1, 2) / q.shape[2] ** 0.5, 2) @ v
    x = x + 0.5 * linear(np.hstack(mixed), f"{attention}.output.dense")
    hidden = linear(norm(x), "encoder.layer.0.mlp.fc1")
    x = x + 0.5 * linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, "encoder.layer.0.mlp.fc2")
    return norm(x)[:17]


@pytest.mark.parametrize(
    ("width", "stride", "heads", "registers"), [(384, 14, 6, 0), (96, 8, 3, 4), (32, 16, 2, 0)]
)
def test_another_backbone_is_one_record(
    monkeypatch, tmp_path, random_weights, width, stride, heads, registers
):
    toy = replace(DINOV2_SMALL, name="toy", width=width, stride=stride, heads=heads)
    monkeypatch.setitem(BACKBONES, "toy", toy)
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    given = random_weights(tmp_path / "toy", width, stride, registers)
    picture = Picture(photos((4 * stride, 4 * stride))[0])
    descriptor = finish(Dinov2().model_copy(update={"network": "toy"}).ready())
    tiles = descriptor.describe(picture, TilePoints().find(picture, stride), stride)
    assert tiles.shape == (16, descriptor.length(stride))
    found = np.vstack([toy.tokens(picture.colour).whole, tiles]) * Dinov2.unit
    np.testing.assert_allclose(found, by_numpy(given, picture.pixels, stride, heads), atol=0.3)


def test_inner_layers_are_standardised_and_can_leave_tiles_out(
    monkeypatch, tmp_path, random_weights
):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    given, pixels = random_weights(tmp_path, 384, 14, 0), photos((56, 56))[0]
    inner, points = Dinov2Layers(layers=(1,)), TilePoints().find(Picture(pixels), 14)
    found = inner.describe(Picture(pixels), points, 14)
    np.testing.assert_allclose(
        found * inner.unit, 1.25 * by_numpy(given, pixels, 14, 6)[1:], atol=0.4
    )
    backwards = inner.describe_alone(Picture(pixels), points[::-1], 14)
    np.testing.assert_array_equal(backwards[::-1], found)
    other = np.vstack([pixels[:28], 255 - pixels[28:]])
    upper = (inner.describe_alone(Picture(each), points[:8], 14) for each in (pixels, other))
    np.testing.assert_array_equal(*upper)


@pytest.mark.parametrize("outlier", ["register", "tile"])
def test_one_huge_token_does_not_round_the_others_away(
    monkeypatch, tmp_path, random_weights, outlier
):
    toy = replace(DINOV2_SMALL, name="toy", width=96, stride=8, heads=3)
    toy = replace(toy, outlier_tiles=outlier == "tile")
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    given, layer = (
        random_weights(tmp_path, 96, 8, int(outlier == "register")),
        "encoder.layer.0.mlp",
    )
    # One hidden unit answers to that token alone, with hundreds of times the usual strength.
    name = {"register": "register_tokens", "tile": "position_embeddings"}[outlier]
    given[f"embeddings.{name}"][0, -1] = 100 * np.eye(96)[0]
    given[f"{layer}.fc1.weight"][0], given[f"{layer}.fc1.bias"][0] = 200 * np.eye(96)[0], -2000
    given[f"{layer}.fc2.weight"][:, 0] = 0
    pytest.importorskip("safetensors.numpy").save_file(given, tmp_path / "model.safetensors")
    pixels = photos((32, 32))[0]
    found = toy.tokens(pixels).tiles.reshape(16, -1) * Dinov2.unit
    np.testing.assert_allclose(found[:-1], by_numpy(given, pixels, 8, 3)[1:-1], atol=0.5)


def test_the_weights_of_another_known_network_are_refused(monkeypatch, tmp_path, random_weights):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    random_weights(tmp_path)
    known = replace(DINOV2_SMALL, sha256=weights.sha256_of(tmp_path / "model.safetensors"))
    monkeypatch.setitem(BACKBONES, known.name, known)
    with pytest.raises(InputError, match="holds the weights of facebook/dinov2-small; put"):
        finish(Dinov2(network="dinov2-with-registers-small").ready())


def cubic_weights(given, wanted, antialias):
    """(wanted, given), by Keys' kernel. Antialiasing widens it, and drops what lies outside."""
    a, widening = (-0.5, max(1, given / wanted)) if antialias else (-0.75, 1)
    taps = np.arange(given) if antialias else np.arange(-2, given + 2)
    x = abs(taps + 0.5 - (np.arange(wanted)[:, None] + 0.5) * given / wanted) / widening
    near, far = (a + 2) * x**3 - (a + 3) * x**2 + 1, a * (x**3 - 5 * x**2 + 8 * x - 4)
    kernel = np.select([x < 1, x < 2], [near, far]) @ np.eye(given)[taps.clip(0, given - 1)]
    return kernel / kernel.sum(1, keepdims=True)


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(16, 16), (5, 50)])
def test_positions_are_resampled_by_the_cubic_kernel(antialias, rows, columns):
    grid = np.random.default_rng(0).standard_normal((37, 37, 70), np.float32)
    down, across = (cubic_weights(37, count, antialias) for count in (rows, columns))
    expected = np.einsum("ry,cx,yxw->rcw", down, across, grid, optimize=True)
    found = network.resampled(grid, rows, columns, antialias)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_tokens_do_not_depend_on_other_images_or_threads(published):
    images = photos((98, 98))
    alone = [tokens(pixels) for pixels in images]
    np.testing.assert_array_equal(map_threads(tokens, images[::-1] * 3), alone[::-1] * 3)


def test_one_pass_serves_both_tokens(published, monkeypatch):
    passes, run = [], network.Network.tokens
    monkeypatch.setattr(network.Network, "tokens", lambda *given: passes.append(1) or run(*given))
    tokens(photos((28, 28))[0])
    assert passes == [1]


@pytest.mark.parametrize("shape", [(1, 1), (5, 200), (45, 31)])
def test_grey_pictures_of_any_size_are_described(published, shape):
    assert tokens(np.zeros(shape, np.uint8)).shape == (1 + (shape[0] // 14) * (shape[1] // 14), 384)


@pytest.mark.parametrize("shape", [(4000, 4000), (16_000, 1000), (1, 16_000), (16_000, 18)])
def test_large_pictures_get_a_bounded_number_of_tiles(shape):
    assert 1000 < np.prod(network.token_grid(shape, 14, 37)) <= 37**2


def test_the_hash_is_recorded_and_other_weights_are_refused(published):
    ready = finish(Dinov2(token="class").ready())
    assert ready == Dinov2(token="class", sha256=hashlib.sha256(published.read_bytes()).hexdigest())
    with pytest.raises(InputError, match="not the weights"):
        finish(Dinov2(sha256="0" * 64).ready())


def test_a_file_of_something_else_is_named(monkeypatch, tmp_path):
    (tmp_path / "model.safetensors").write_text("<html>")
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    with pytest.raises(InputError, match=r"model\.safetensors: does not hold"):
        finish(Dinov2().ready())


def test_weights_cannot_saturate_sixteen_bits():
    from llmm_core.features.backbones.graph import quantised

    weight = np.random.default_rng(0).normal(size=(500, 64)).astype(np.float32)
    weight[0], weight[1] = 0, 1
    steps, scale = quantised(weight)
    for extreme in (np.maximum(steps, 0), np.minimum(steps, 0)):
        assert 255 * abs(extreme.astype(int).reshape(32, 2, -1).sum(1)).max() < 2**15
    assert (abs(steps * scale - weight.T) <= 0.501 * scale).all()


def test_the_prepared_network_does_not_depend_on_the_kernels_of_blas(published_weights):
    """Or a cached graph would give other answers than an ONNX file that is exported later."""
    code = f"""
import hashlib, safetensors.numpy
from llmm_core.features.backbones import DINOV2_SMALL, graph
prepared = graph.prepare(DINOV2_SMALL, safetensors.numpy.load_file({str(published_weights)!r}))
print([hashlib.sha256(array.tobytes()).hexdigest() for array in prepared.values()])
"""
    native = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    environments = native, native | {"OPENBLAS_CORETYPE": "Nehalem"}
    usual, old = (
        subprocess.check_output([sys.executable, "-c", code], env=e) for e in environments
    )
    assert usual == old
