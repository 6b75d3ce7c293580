import errno

import cv2
import numpy as np
import platformdirs
import pytest

from classifire.examples import synthetic
from classifire.examples.home import made_once
from classifire.examples.synthetic import example_folder, example_settings
from llmm_core.cache import Cache
from llmm_core.data.audit.check import check
from llmm_core.data.opening import open_data
from llmm_core.errors import InputError
from llmm_core.experiments.fitting import fit
from llmm_core.progress import finish


def move_home(patch, folder):
    patch.setattr(platformdirs, "user_cache_path", lambda *_, **__: folder)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        move_home(patch, tmp_path_factory.mktemp("home"))
        return finish(example_folder())


@pytest.fixture(scope="module")
def fitted(example):
    return finish(fit(open_data(example), example_settings(), compare=True))


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path)
    monkeypatch.setattr(synthetic, "IMAGES_A_CLASS", {"train": 2, "test": 1})


def test_it_is_clean_data_that_calls_itself_synthetic(example):
    data = open_data(example)
    assert data.train.classes == data.test.classes == ("aeroplane", "bicycle", "face")
    report = finish(check(data, Cache()))
    assert not report.warnings and not report.duplicates
    assert "synthetic" in example.name
    assert "synthetic" in (example / "README.txt").read_text()


def test_the_llmm_is_mostly_right_and_visibly_beats_the_gmd(fitted):
    gmd, llmm = fitted.baseline_test.measures.error_rate, fitted.step.errors["test"]
    assert llmm <= 0.06
    assert gmd >= max(2 * llmm, llmm + 0.04)


def test_the_evidence_lies_on_the_objects(example, fitted):
    backdrops, on, off, strongest = synthetic.landscapes(), 0, 0, []
    for kind in fitted.predictor.classes:
        for number, file in enumerate(sorted((example / "test" / kind).iterdir())[:10], 1):
            cover = cv2.dilate(synthetic.scene(kind, "test", number, backdrops)[1], np.ones((9, 9)))
            explanation = fitted.predictor.explain(file)
            x, y = explanation.places[:, :2].astype(int).T
            evidence, inside = explanation.evidence(kind)[0], cover[y, x] > 64
            on, off = on + evidence[inside].sum(), off + evidence[~inside].sum()
            strongest += inside[np.argsort(-evidence)[:20]].tolist()
    assert on > 4 * abs(off)
    assert np.mean(strongest) > 2 / 3


def test_it_is_drawn_once_and_always_alike(tiny, example):
    folder = finish(example_folder())
    for file in (files := list(folder.glob("*/*/*.jpg"))):
        assert file.read_bytes() == (example / file.relative_to(folder)).read_bytes()
    assert len(files) == 9
    assert list(example_folder()) == []


def test_cancelling_leaves_nothing(tiny, tmp_path):
    work = example_folder()
    next(work)
    work.close()
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_folder_that_a_cleaner_emptied_is_drawn_again(tiny):
    folder = finish(example_folder())
    for file in [*folder.glob("*/*/*.jpg"), folder / "README.txt"]:
        file.unlink()
    assert len(open_data(finish(example_folder())).train) == 6


def test_the_example_opens_where_the_cache_cannot_be_written(tiny, tmp_path):
    (tmp_path / "examples").touch()
    assert len(open_data(finish(example_folder())).train) == 6


def test_a_full_disk_is_named(tiny):
    def fill(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match="large: cannot be written: No space left"):
        finish(made_once("large", "", fill))
