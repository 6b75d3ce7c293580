import cv2
import numpy as np
import pytest

from llmm_core import open_data
from llmm_core.features import extraction


@pytest.fixture
def drawn(tmp_path, draw_shape):
    """Makes class folders from {folder: (shape, count)}, and opens them."""

    def make(folders, **options):
        random = np.random.default_rng(1)
        for folder, (kind, count) in folders.items():
            (tmp_path / "drawn" / folder).mkdir(parents=True)
            for number in range(count):
                file = tmp_path / "drawn" / folder / f"{number}.png"
                cv2.imwrite(str(file), draw_shape(kind, random))
        return open_data(tmp_path / "drawn", **options)

    return make


@pytest.fixture
def described(monkeypatch):
    """Grows by one for every feature type of an image that does not come from the cache."""
    calls, describe = [], extraction.describe
    monkeypatch.setattr(extraction, "describe", lambda *given: calls.append(1) or describe(*given))
    return calls
