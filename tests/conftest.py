"""Every test runs without a display, a network or the user's own folders."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

BYTES_A_WORKER = 2 * 10**9

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    QT_FAULT = f"the window's tests are left out, as Qt cannot load: {error}"
    collect_ignore = ["classifire/views", "classifire/workspace"]
else:
    QT_FAULT = None
    pytest_plugins = ["pytestqt.plugin"]


def pytest_xdist_auto_num_workers():
    """One for every core that a container allows, as far as its memory goes."""
    from llmm_core.machine import usable_cores, usable_memory

    return max(1, min(usable_cores(), usable_memory() // BYTES_A_WORKER))


def pytest_terminal_summary(terminalreporter):
    if QT_FAULT:
        terminalreporter.write_line(QT_FAULT, yellow=True)


@pytest.fixture(autouse=True, scope="session")
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CLASSIFIRE_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", os.environ["XDG_DATA_HOME"])
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of public image sets, which are not part of the repository."""
    folder = os.environ.get("CLASSIFIRE_DATA")
    if not folder:
        pytest.skip("set CLASSIFIRE_DATA to the folder of public image sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def published_weights():
    """The file of the network's weights. No test downloads it."""
    from llmm_core.features.backbones import DINOV2_SMALL, weights

    if not (weights.is_installed() and weights.is_downloaded(DINOV2_SMALL)):
        pytest.skip("needs onnxruntime and the weights of dinov2-small, which .ci/run downloads")
    return weights.weights_path(DINOV2_SMALL)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        body = b"<html>Sorry</html>" if server.status else server.files.get(self.path, b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.resumes else 0
        self.send_response(server.status or ((206 if start else 200) if body else 404))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        server.may_answer.wait(10)
        self.wfile.write(body[start:][: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def file_server(monkeypatch):
    """Serves its `files` by path on the loopback address. Answers break off after its `cuts`."""
    from huggingface_hub import constants, file_download

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.requests, server.cuts = {}, [], []
        server.status, server.resumes, server.may_answer = None, True, threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture(scope="session")
def random_weights():
    """A function that writes a one-layer network of DINOv2's family, and returns its weights."""

    def write(folder, width=384, stride=14, registers=0):
        save_file = pytest.importorskip("safetensors.numpy").save_file
        layer = "encoder.layer.0"
        linear = {
            f"{layer}.attention.attention.{n}": (width, width) for n in ("query", "key", "value")
        }
        linear |= {
            f"{layer}.attention.output.dense": (width, width),
            f"{layer}.mlp.fc1": (2 * width, width),
            f"{layer}.mlp.fc2": (width, 2 * width),
            "embeddings.patch_embeddings.projection": (width, 3, stride, stride),
        }
        random, weights = np.random.default_rng(0), {}
        for name, shape in linear.items():
            weights[f"{name}.weight"] = random.normal(size=shape) / np.prod(shape[1:]) ** 0.5
            weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
        for name in (f"{layer}.norm1", f"{layer}.norm2", "layernorm"):
            weights[f"{name}.weight"], weights[f"{name}.bias"] = np.full(width, 2), np.zeros(width)
        for number in (1, 2):
            weights[f"{layer}.layer_scale{number}.lambda1"] = np.full(width, 0.5)
        rows = {"cls_token": 1, "position_embeddings": 1 + 4 * 4, "register_tokens": registers}
        for name in filter(rows.get, rows):
            weights[f"embeddings.{name}"] = random.normal(size=(1, rows[name], width))
        weights = {name: array.astype(np.float32) for name, array in weights.items()}
        folder.mkdir(parents=True, exist_ok=True)
        save_file(weights, folder / "model.safetensors")
        return weights

    return write


@pytest.fixture(scope="session")
def draw_shape():
    """A function that draws a noisy RGB picture of "crosses", "rings" or "stripes"."""

    def draw(kind, random, side=64):
        picture = np.full((side, side, 3), random.integers(40, 110, 3), np.uint8)
        for _ in range(5):
            x, y = random.integers(10, side - 10, 2).tolist()
            r, ink = int(random.integers(5, 10)), random.integers(170, 256, 3).tolist()
            if kind == "rings":
                cv2.circle(picture, (x, y), r, ink, 2, cv2.LINE_AA)
            elif kind == "crosses":
                for sign in (1, -1):
                    cv2.line(
                        picture, (x - r, y - sign * r), (x + r, y + sign * r), ink, 2, cv2.LINE_AA
                    )
            else:
                cv2.line(picture, (x - 2 * r, y), (x + 2 * r, y), ink, 2)
        return (picture + random.normal(0, 6, picture.shape)).clip(0, 255).astype(np.uint8)

    return draw


@pytest.fixture(scope="session")
def write_video(draw_shape):
    """A function that writes an AVI or MP4 file, with a frame for each kind of shape in a list."""

    def write(path, kinds, rate):
        draft, random = path.with_stem("draft"), np.random.default_rng(len(kinds))
        codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
        writer = cv2.VideoWriter(str(draft), codec, rate, (64, 64))
        for kind in kinds:
            writer.write(draw_shape(kind, random)[..., ::-1])
        writer.release()
        return draft.rename(path)

    return write


@pytest.fixture(scope="session")
def shapes(tmp_path_factory, draw_shape):
    """Three easy classes, with 15 images each in train/ and 5 in test/. Only read the folder."""
    root, random = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    for split, count in (("train", 15), ("test", 5)):
        for kind in ("crosses", "rings", "stripes"):
            (root / split / kind).mkdir(parents=True)
            for number in range(count):
                cv2.imwrite(str(root / split / kind / f"{number}.png"), draw_shape(kind, random))
    return root


@pytest.fixture(scope="session")
def quick():
    """The default preset, cut down to learn `shapes` in a moment."""
    from llmm_core.classifier.overrides import changed
    from llmm_core.registry import preset

    smaller = {"image.size": 64, "features.0.sizes": [12, 20], "features.dimensions": 12}
    briefer = {"densities": 2, "fisher_densities": 4, "steps": 8, "patch_share": 0.5, "folds": 1}
    return changed(preset("accurate"), smaller | briefer)


@pytest.fixture(scope="session")
def draw_scene():
    """A function that draws a red ring and a blue cross among lines. Returns RGB and boxes."""

    def draw(random, width=160, height=100, sizes=(28, 40)):
        picture = np.full((height, width, 3), random.integers(70, 130), np.uint8)
        for _ in range(4):
            start, end = random.integers(0, (width, height), (2, 2)).tolist()
            cv2.line(picture, start, end, (170, 170, 170), 2, cv2.LINE_AA)
        boxes = []
        for half, label in enumerate(random.permutation(["ring", "cross"]).tolist()):
            side = int(random.integers(*sizes))
            x, y = random.integers(0, (width // 2 - side, height - side)).tolist()
            x, ink = x + half * width // 2, side // 9
            if label == "ring":
                middle = x + side // 2, y + side // 2
                cv2.circle(picture, middle, side // 2 - ink, (240, 60, 60), ink, cv2.LINE_AA)
            else:
                for top, bottom in ((y, y + side), (y + side, y)):
                    cv2.line(picture, (x, top), (x + side, bottom), (60, 90, 250), ink, cv2.LINE_AA)
            boxes.append((label, x, y, side, side))
        return (picture + random.normal(0, 4, picture.shape)).clip(0, 255).astype(np.uint8), boxes

    return draw


@pytest.fixture(scope="session")
def scenes(tmp_path_factory, draw_scene):
    """A folder of scenes, with their boxes in train.csv (12) and test.csv (5). Only read it."""
    root, random = tmp_path_factory.mktemp("scenes"), np.random.default_rng(0)
    for split, count in (("train", 12), ("test", 5)):
        lines = ["file,label,x,y,width,height"]
        for name in (f"{split}-{number}.png" for number in range(count)):
            picture, boxes = draw_scene(random)
            cv2.imwrite(str(root / name), picture[..., ::-1])
            lines += [",".join(map(str, (name, *box))) for box in boxes]
        (root / f"{split}.csv").write_text("\n".join(lines))
    return root


@pytest.fixture(scope="session")
def quick_detector():
    """The preset `detector`, cut down to learn `scenes` in a moment."""
    from llmm_core.classifier.overrides import changed
    from llmm_core.registry import preset

    smaller = {"image.size": 30, "features.dimensions": 10, "densities": 6, "batch": 64}
    return changed(preset("detector"), smaller | {"steps": 4, "rounds": 1, "folds": 1})


@pytest.fixture(scope="session")
def detector(scenes, quick_detector):
    from llmm_core import train

    return train(scenes / "train.csv", quick_detector)


@pytest.fixture
def reader_folder(tmp_path, shapes):
    """What the examples of the manual expect: `photos`, `inbox` and `new.jpg`."""
    shutil.copytree(shapes, tmp_path / "photos")
    shutil.copytree(shapes / "test" / "rings", tmp_path / "inbox")
    with Image.open(shapes / "test" / "rings" / "0.png") as image:
        image.save(tmp_path / "new.jpg")
    return tmp_path


@pytest.fixture
def toy_task(monkeypatch):
    """Registers the task of the architecture page, with its preset "colours"."""
    from llmm_core import registry

    page = (Path(__file__).parent.parent / "docs" / "architecture.md").read_text("utf-8")
    code = page.partition("## Adding a task")[2].partition("```python")[2].partition("\nprint(")[0]
    monkeypatch.setattr(registry, "TASKS", [*registry.TASKS])
    exec(code, {"__name__": __name__})


@pytest.fixture(scope="session")
def draw_arrangement():
    """A function that draws a "ring above" or a "ring below" a cross, at any place and size.

    It returns the grey picture, and the left, top, right and bottom of the two shapes.
    """

    def draw(label, random, side=96):
        picture = random.normal(90, 6, (side, side)).astype(np.uint8)
        half = int(random.integers(side // 12, side // 7))
        x, y = (int(random.integers(n * half + 2, side - n * half - 2)) for n in (1, 2))
        ring, cross = (y - half, y + half) if label == "ring above" else (y + half, y - half)
        cv2.circle(picture, (x, ring), half - 2, 230, 2, cv2.LINE_AA)
        cv2.drawMarker(picture, (x, cross), 230, cv2.MARKER_TILTED_CROSS, 2 * half - 4, 2)
        return picture, (x - half, y - 2 * half, x + half, y + 2 * half)

    return draw
