"""The library as a guest in another program, and on a computer where it cannot write."""

import io
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import llmm_core
from llmm_core.data.images.decoding import read_image
from llmm_core.user_folders import cache_folder, data_folder, lasting_cache

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_importing_and_using_the_library_changes_nothing_for_the_process(shapes):
    script = """
import gc, importlib, logging, os, pkgutil, random, sys, warnings
# What other libraries do when they are imported is their own affair.
import cv2, numba, numpy as np, scipy.linalg, sklearn.base, threadpoolctl
from PIL import Image, ImageFile

def state():
    return {
        "Pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
        "warnings": [each for each in warnings.filters if each[2].__module__ == "builtins"],
        "environment": dict(os.environ),
        "OpenCV": (cv2.getNumThreads(), cv2.utils.logging.getLogLevel()),
        "BLAS": [each["num_threads"] for each in threadpoolctl.threadpool_info()],
        "NumPy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist()),
        "Python": (gc.get_threshold(), sys.getswitchinterval(), sys.getrecursionlimit()),
        "others": (random.getstate(), logging.root.level, [*logging.root.handlers]),
    }

before = state()
import llmm_core
for _, name, _ in pkgutil.walk_packages(llmm_core.__path__, "llmm_core."):
    importlib.import_module(name)
model = llmm_core.train(sys.argv[1], changes={"steps": 2, "folds": 1})
model.predict(cv2.imencode(".png", np.full((20, 20, 3), 999, np.uint16))[1].tobytes())
after = state()
assert after == before, [key for key in after if after[key] != before[key]]
"""
    subprocess.run([sys.executable, "-c", script, shapes / "test"], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "GIF", "WEBP"])
@pytest.mark.parametrize("limit", [100, 1500, None], ids=["refused", "warned of", "no limit"])
def test_our_pixel_limit_holds_whatever_pillows_is(monkeypatch, kind, limit):
    Image.fromarray(np.zeros((40, 50), np.uint8)).save(file := io.BytesIO(), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    filters = list(warnings.filters)
    assert read_image(file.getvalue()).width == 50
    assert (limit, filters) == (Image.MAX_IMAGE_PIXELS, warnings.filters)


@pytest.fixture(params=["no home", "a home that cannot be made"])
def homeless(request, monkeypatch, tmp_path):
    """Returns the code that does the same to another process."""
    pwd = pytest.importorskip("pwd")
    for name in [*os.environ]:
        if name.startswith(("HOME", "XDG_", "CLASSIFIRE_CACHE", "NUMBA_CACHE_DIR")):
            monkeypatch.delenv(name)
    if request.param == "no home":
        monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
        return "import pwd; pwd.getpwuid = {}.__getitem__\n"
    monkeypatch.setenv("HOME", f"{os.devnull}/home")
    return ""


def test_without_a_home_every_folder_has_a_private_stand_in(homeless):
    assert lasting_cache("features") is None
    for folder in (cache_folder("examples"), data_folder("unsaved")):
        folder.mkdir(exist_ok=True)
        assert folder.is_absolute() and not folder.parent.stat().st_mode & 0o077


def test_a_read_only_install_without_a_home_predicts(homeless, tmp_path):
    package = tmp_path / "install" / "llmm_core"
    shutil.copytree(llmm_core.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the folder's place stops root too, whom permissions do not.
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    script = """
import sys, llmm_core
from llmm_core.features.spool import scratch_folder
assert llmm_core.__file__.startswith(sys.argv[2]) and scratch_folder()
assert llmm_core.Cache().remember("key", lambda: {"a": [1]})["a"] == 1
print(llmm_core.load(sys.argv[1] + "/sum-rule.llmm").predict(sys.argv[1] + "/image.png").label)
"""
    before = set(tmp_path.rglob("*"))
    command = [sys.executable, "-c", homeless + script, FIXTURES / "model-1", package]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    assert subprocess.check_output(command, cwd=package.parent, env=environment) == b"across\n"
    assert set(tmp_path.rglob("*")) == before
