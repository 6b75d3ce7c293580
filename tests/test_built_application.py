"""The built application works with nothing on the path. CLASSIFIRE_APPLICATION is its folder."""

import csv
import json
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import onnx
import openpyxl
import pillow_heif
import pydicom
import pytest
import tifffile
from PIL import Image

from llmm_core import load
from llmm_core.features.backbones import DINOV2_SMALL

FOLDER = os.environ.get("CLASSIFIRE_APPLICATION", "")
PROGRAM = Path(FOLDER, "classifire").absolute()
SMALL = "--set image.size=56 --set steps=4 --set folds=1"

pytestmark = pytest.mark.skipif(not FOLDER, reason="set CLASSIFIRE_APPLICATION to a built one")


@pytest.fixture(autouse=True)
def beside_photos(reader_folder, monkeypatch):
    monkeypatch.chdir(reader_folder)


def built(line):
    """What a command of the application prints."""
    hidden = ("PYTHON", "NUMBA", "VIRTUAL_ENV", "LD_LIBRARY_PATH")
    bare = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    bare |= {"PATH": "", "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([PROGRAM, *line.split()], env=bare, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def predicted(paths):
    return list(csv.DictReader(built(f"predict m.llmm {paths}").splitlines()))


def test_deep_trains_and_answers_as_the_library_does(published_weights):
    deep = f"--preset deep --set descriptor.network={DINOV2_SMALL.name}"
    built(f"train photos {deep} {SMALL} --out m.llmm --report m.html")
    (row,), verdict = predicted("new.jpg"), load("m.llmm").predict("new.jpg")
    assert row["label"] == verdict.label == "rings"
    assert float(row["p_rings"]) == pytest.approx(verdict.probabilities["rings"], abs=1e-3)
    assert "<style>" in Path("m.html").read_text("utf-8")
    built("export m.llmm --out m.onnx")
    onnx.checker.check_model("m.onnx")


def test_worker_processes_give_the_same_figures():
    def losses(jobs):
        rows = json.loads(built(f"sweep photos {SMALL} --vary densities=2,3 --json {jobs}"))["rows"]
        return [row["validation_log_loss"] for row in rows]

    assert losses("") == pytest.approx(losses("--jobs 2"))


def test_it_has_the_readers_that_are_loaded_by_name():
    book = openpyxl.Workbook()
    for row in [("file", "label"), *((str(p), p.parent.name) for p in Path().glob("photos/*/*/*"))]:
        book.active.append(row)
    book.save("labels.xlsx")
    built(f"train labels.xlsx {SMALL} --out m.llmm")

    image = Image.open("new.jpg").convert("RGB")
    pixels = np.asarray(image)
    image.save("new.avif", quality=95), image.save("new.webp", quality=95)
    pillow_heif.from_pillow(image).save("new.heic", quality=95)
    tifffile.imwrite("new.tif", pixels.astype(np.uint16) * 257, compression="lzw")
    scan = pydicom.Dataset()
    scan.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    scan.set_pixel_data(pixels, "RGB", 8)
    scan.compress(pydicom.uid.RLELossless)
    scan.save_as("new.dcm", enforce_file_format=True)
    video = cv2.VideoWriter("new.avi", cv2.VideoWriter.fourcc(*"MJPG"), 1, image.size)
    video.write(pixels[..., ::-1].copy()), video.release()
    rows = predicted("new.avif new.webp new.heic new.tif new.dcm new.avi")
    assert [row["label"] for row in rows] == ["rings"] * 6
