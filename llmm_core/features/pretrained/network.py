"""Running DINOv2, one image a thread."""

import hashlib
import math
import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from llmm_core.cache import Arrays, Cache, stage_key
from llmm_core.data.scaling import resized
from llmm_core.errors import InputError
from llmm_core.features.pretrained import weights
from llmm_core.features.pretrained.shape import TILE, TRAINED_GRID, WIDTH

#: Raise it when the graph changes, so that a prepared one is not reused.
GRAPH_VERSION = 1

_loading = threading.Lock()


class Network:
    """A session that any number of threads may run at once."""

    def __init__(self, prepared: Arrays, sha256: str) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.sha256 = sha256
        self._session = onnxruntime.InferenceSession(
            prepared["graph"].tobytes(), options, providers=["CPUExecutionProvider"]
        )
        self._class_offset, self._tile_offsets = prepared["class_offset"], prepared["tile_offsets"]
        self._offsets = lru_cache(maxsize=32)(self._interpolated_offsets)

    def tokens(self, colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The int8 class token, (384,), and patch tokens, (rows, columns, 384), of RGB bytes."""
        rows, columns = token_grid(*colour.shape[:2])
        pixels = resized(colour, columns * TILE, rows * TILE)
        tiles = np.zeros((1, 1 + rows * columns, TILE * TILE * 3), np.uint8)
        by_tile = pixels.reshape(rows, TILE, columns, -1).swapaxes(1, 2)
        tiles[0, 1:] = by_tile.reshape(rows * columns, -1)
        (tokens,) = self._session.run(
            None, {"tiles": tiles, "offsets": self._offsets(rows, columns)}
        )
        return tokens[0, 0], tokens[0, 1:].reshape(rows, columns, WIDTH)

    def _interpolated_offsets(self, rows: int, columns: int) -> np.ndarray:
        """(1, tokens, 384), with the trained grid's offsets resampled bicubically."""
        # OpenCV takes only so many channels at a time.
        parts = [
            cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC)
            for part in np.dsplit(self._tile_offsets, 6)
        ]
        return np.vstack([self._class_offset, np.dstack(parts).reshape(-1, WIDTH)])[None]


def token_grid(height: int, width: int) -> tuple[int, int]:
    """The nearest rows and columns of tiles, but no more tiles than the network was trained on."""
    zoom = min(1 / TILE, TRAINED_GRID / math.sqrt(height * width))
    rows = max(1, round(height * zoom))
    return rows, max(1, min(round(width * zoom), TRAINED_GRID**2 // rows))


def load_network(sha256: str) -> Network:
    """The network of the weights on this computer, which must have `sha256` unless it is empty."""
    path = weights.weights_path()
    try:
        status = path.stat()
        with _loading:
            network = _load(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"{path}: DINOv2's weights cannot be read: {error.strerror}") from error
    except ImportError as error:
        raise InputError(f"{weights.HOW_TO_INSTALL} ({error})") from error
    if sha256 not in ("", network.sha256):
        raise InputError(
            f"{path}: these are not the weights that the model was trained with: "
            f"their SHA-256 begins {network.sha256[:12]}, not {sha256[:12]}"
        )
    return network


@lru_cache(maxsize=1)
def _load(path: Path, *_version: int) -> Network:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if path.parent == weights.cache_folder() and sha256 != weights.PUBLISHED_SHA256:
        raise InputError(f"{path}: the download is damaged; delete it to have it fetched again")
    graphs = Cache(weights.cache_folder() / "graphs", gigabytes=1)
    prepared = graphs.remember(stage_key(sha256, GRAPH_VERSION), lambda: _prepare(path))
    graphs.trim()
    return Network(prepared, sha256)


def _prepare(path: Path) -> Arrays:
    import safetensors.numpy

    from llmm_core.features.pretrained.graph import prepare

    try:
        return prepare(safetensors.numpy.load_file(path))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: does not hold the weights of facebook/dinov2-small") from error
