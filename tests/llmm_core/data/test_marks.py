import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from llmm_core import InputError, open_data, with_marks
from llmm_core.data.marks.files import mark_files
from llmm_core.data.marks.marks import Brush, Marks, covered_shares, painted, stroke

LEFT = np.indices((6, 8))[1] < 3
NAMES = "ants/1.jpg", "ants/2.jpg", "bees/1.jpg", "bees/café.jpg", "bees/all-images.jpg"


@pytest.fixture
def data(touch):
    return open_data(touch(*(f"photos/{name}" for name in NAMES)) / "photos")


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, image in files.items():
            (file := tmp_path / "marks" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(image) if isinstance(image, bytes) else image.save(file)
        return tmp_path / "marks"

    return write


def marks_by_name(data):
    return {f"{s.label}/{s.file.name}": s.marks for s in data.train.samples if s.marks}


@given(st.integers(0, 1499), st.integers(1, 300), st.integers(1, 300))
def test_a_hairline_stays_at_any_size(column, width, height):
    cells = np.zeros((20, 1500), np.uint8)
    cells[:, column] = Brush.LOOK
    columns = np.flatnonzero(Marks.of(cells).mask(Brush.LOOK, width, height).all(0))
    assert len(columns) == 1 and abs(columns[0] + 0.5 - (column + 0.5) * width / 1500) < 1.1


def test_a_later_stroke_wins_and_the_eraser_leaves_nothing():
    marks = painted(painted(None, Brush.LOOK, np.ones((3, 4), bool)), Brush.IGNORE, LEFT)
    assert np.array_equal(marks.cells, np.where(LEFT, Brush.IGNORE, Brush.LOOK))
    assert painted(marks, Brush.NONE, np.ones((2, 2), bool)) is None


def test_a_dab_is_round_on_an_oblong_picture():
    rows, columns = np.nonzero(stroke([(0.25, 0.5)], 0.05, 400, 100))
    assert (rows.mean(), columns.mean()) == pytest.approx((49.5, 99.5), abs=1)
    assert len(rows) == pytest.approx(np.pi * 20**2, rel=0.1)


def test_covered_shares_agree_with_counting():
    places = np.array([[2.5, 2.5, 4, 0], [6, 3, 3, 0], [0, 0, 5, 0]])
    assert covered_shares(LEFT, places).tolist() == [0.5, 0, 1]


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(LEFT),
        Image.fromarray(LEFT.astype(np.uint8)),
        Image.fromarray(LEFT * np.uint16(65535)),
        Image.fromarray(np.where(LEFT, 250, 4).astype(np.uint8)).convert("RGB"),
        Image.fromarray(LEFT[..., None] * np.uint8([255, 0, 0])).quantize(),
        Image.fromarray(np.dstack([np.full((6, 8, 3), 255), LEFT * 255]).astype(np.uint8)),
    ],
    ids=lambda image: image.mode,
)
def test_masks_as_programs_save_them(data, folder, image):
    assert marks_by_name(with_marks(data, folder({"2.png": image}))) == {
        "ants/2.jpg": painted(None, Brush.LOOK, LEFT)
    }


@pytest.mark.parametrize(
    ("name", "image", "brush"),
    [
        ("2.jpg.png", "ants/2.jpg", Brush.LOOK),
        ("2_mask.PNG", "ants/2.jpg", Brush.LOOK),
        ("bees/1.ignore.png", "bees/1.jpg", Brush.IGNORE),
        (unicodedata.normalize("NFD", "café.png"), "bees/café.jpg", Brush.LOOK),
    ],
)
def test_a_file_finds_its_image_and_a_stray_is_told_of(data, folder, name, image, brush):
    marked = with_marks(data, folder(dict.fromkeys([name, "9.png"], Image.fromarray(LEFT))))
    assert marks_by_name(marked) == {image: painted(None, brush, LEFT)}
    assert any("9.png" in warning for warning in marked.warnings)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"1.png": Image.fromarray(LEFT)}, "fits both"),
        ({"9.png": Image.fromarray(LEFT)}, "no PNG file that is named like"),
        ({"2.png": b"no picture"}, "cannot be read"),
        ({}, "no such folder"),
    ],
)
def test_bad_folders_are_refused(data, folder, files, words):
    with pytest.raises(InputError, match=words):
        with_marks(data, folder(files))


def test_written_marks_are_read_back(data, folder):
    random = np.random.default_rng(0)
    shared, *own = (Marks.of(random.integers(0, 3, (5, 7), np.uint8)) for _ in range(6))
    samples = tuple(replace(s, marks=m) for s, m in zip(data.train.samples, own, strict=True))
    marked = replace(data, train=replace(data.train, samples=samples, shared_marks=shared))
    files = mark_files(marked)
    assert not any(Path(name).is_absolute() for name in files)
    assert with_marks(data, folder(files)) == marked


def test_damaged_marks_are_refused():
    tree = (marks := painted(None, Brush.LOOK, LEFT)).tree()
    assert Marks.from_tree(tree) == marks
    for damage in ({"rows": 7}, {"cells": tree["cells"][2:]}):
        with pytest.raises(ValueError):
            Marks.from_tree(tree | damage)
