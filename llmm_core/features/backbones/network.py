"""Running a backbone, one image a thread."""

import math
import os
import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from llmm_core.cache import Arrays, Cache, stage_key
from llmm_core.data.images.scaling import resized
from llmm_core.errors import InputError
from llmm_core.features.backbones import BACKBONES, weights
from llmm_core.features.backbones.backbone import Backbone, Tokens
from llmm_core.user_folders import cache_folder

#: Raise it when the graph changes, so that a prepared one is not reused.
GRAPH_VERSION = 1

#: OpenCV takes only so many channels at a time.
_CHANNELS = 64
_loading = threading.Lock()


class Network:
    """A session that any number of threads may run at once."""

    def __init__(self, backbone: Backbone, prepared: Arrays) -> None:
        # Otherwise the import leaves a device id, and reports to Microsoft some seconds later.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            prepared["graph"].tobytes(), options, providers=["CPUExecutionProvider"]
        )
        self._backbone = backbone
        self._leading_offsets = np.atleast_2d(prepared["class_offset"])
        self._tile_offsets = prepared["tile_offsets"]
        self._offsets = lru_cache(maxsize=32)(self._interpolated_offsets)

    def tokens(self, colour: np.ndarray) -> Tokens:
        shape = token_grid(colour.shape[:2], self._backbone.stride, len(self._tile_offsets))
        tokens = self._run(colour, *shape, slice(None))
        return Tokens(tokens[0], tokens[len(self._leading_offsets) :].reshape(*shape, -1))

    def tokens_of(self, colour: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """(tiles, width) for a (rows, columns) mask of tiles. It sees nothing of the others."""
        rows, columns = seen.shape
        leading = np.ones(len(self._leading_offsets), bool)
        return self._run(colour, rows, columns, np.r_[leading, seen.ravel()])[len(leading) :]

    def _run(
        self, colour: np.ndarray, rows: int, columns: int, kept: np.ndarray | slice
    ) -> np.ndarray:
        stride, leading = self._backbone.stride, len(self._leading_offsets)
        pixels = resized(colour, columns * stride, rows * stride)
        tiles = np.zeros((1, leading + rows * columns, stride * stride * 3), np.uint8)
        by_tile = pixels.reshape(rows, stride, columns, -1).swapaxes(1, 2)
        tiles[0, leading:] = by_tile.reshape(rows * columns, -1)
        inputs = {"tiles": tiles[:, kept], "offsets": self._offsets(rows, columns)[:, kept]}
        return self._session.run(None, inputs)[0][0]

    def _interpolated_offsets(self, rows: int, columns: int) -> np.ndarray:
        """(1, tokens, width)"""
        tiles = resampled(self._tile_offsets, rows, columns, self._backbone.antialias)
        return np.vstack([self._leading_offsets, tiles.reshape(rows * columns, -1)])[None]


def resampled(grid: np.ndarray, rows: int, columns: int, antialias: bool) -> np.ndarray:
    """(rows, columns, width) from a float32 grid of any size, bicubically, as PyTorch does it."""
    size, width = (columns, rows), grid.shape[2]
    if antialias:
        planes = (Image.fromarray(grid[..., channel]) for channel in range(width))
        return np.dstack([np.asarray(p.resize(size, Image.Resampling.BICUBIC)) for p in planes])
    parts = np.dsplit(grid, range(_CHANNELS, width, _CHANNELS))
    return np.dstack([cv2.resize(part, size, interpolation=cv2.INTER_CUBIC) for part in parts])


def token_grid(shape: tuple[int, ...], stride: int, trained_side: int) -> tuple[int, int]:
    """The nearest rows and columns of tiles, but no more tiles than the network was trained on."""
    height, width = shape
    zoom = min(1 / stride, trained_side / math.sqrt(height * width))
    rows = max(1, round(height * zoom))
    return rows, max(1, min(round(width * zoom), trained_side**2 // rows))


def load_network(backbone: Backbone, sha256: str, layers: tuple[int, ...] = ()) -> Network:
    """The network of the weights on this computer, which must have `sha256` unless it is empty."""
    path = weights.weights_path(backbone)
    with _loading:
        if not (weights.own_folder() or weights.is_downloaded(backbone)):
            raise InputError(
                f"{path}: {backbone.title}'s weights are missing or damaged; "
                f"train with it once to download them, {weights.OTHER_WAY}"
            )
        found = weights.sha256_of(path)
        for other in BACKBONES.values():
            if found == other.sha256 != backbone.sha256:
                raise InputError(
                    f"{path}: holds the weights of {other.repository}; put those of "
                    f"{backbone.repository} into the folder {weights.own_folder()}/{backbone.name}"
                )
        if sha256 not in ("", found):
            raise InputError(
                f"{path}: these are not the weights that the model was trained with: "
                f"their SHA-256 begins {found[:12]}, not {sha256[:12]}"
            )
        try:
            return _load(backbone, path, found, layers)
        except ImportError as error:
            raise InputError(f"{weights.HOW_TO_INSTALL} ({error})") from error


@lru_cache(maxsize=len(BACKBONES))
def _load(backbone: Backbone, path: Path, sha256: str, layers: tuple[int, ...]) -> Network:
    graphs = Cache(cache_folder(backbone.name) / "graphs", gigabytes=1)
    key = stage_key(sha256, GRAPH_VERSION, *layers)
    prepared = graphs.remember(key, lambda: _prepare(backbone, path, layers))
    graphs.trim()
    return Network(backbone, prepared)


def _prepare(backbone: Backbone, path: Path, layers: tuple[int, ...]) -> Arrays:
    import safetensors.numpy

    from llmm_core.features.backbones.graph import prepare

    try:
        return prepare(backbone, safetensors.numpy.load_file(path), layers)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: does not hold the weights of {backbone.repository}") from error
