"""A run learns from every labelled image, and from the pictures that the files hold now."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

import llmm_core
from classifire.__main__ import main

RELEASED = Path(__file__).parents[2] / "fixtures" / "project-1"


@pytest.fixture(params=["classes", "tags", "boxes"])
def labelling(request, photos, scenes, quick, quick_detector, tmp_path):
    """Data without test images, its settings, and two of its images."""
    if request.param == "boxes":
        folder = shutil.copytree(
            scenes, tmp_path / "scenes", ignore=shutil.ignore_patterns("test*")
        )
        return folder / "train.csv", quick_detector, sorted(folder.glob("*.png"))[:2]
    rows = [
        f"{f.parent.name}/{f.name},{int('rings' in f.parts)},{int('stripes' in f.parts)}"
        for f in sorted(photos.glob("*/*"))
    ]
    data = photos
    if request.param == "tags":
        (data := photos / "t.csv").write_text("\n".join(["file,rings,stripes", *rows]))
    return data, quick, [photos / "rings/0.png", photos / "stripes/0.png"]


def same_answers(one, other, file):
    scores = [list(model.predict(file).scores.values()) for model in (one, other)]
    return np.allclose(*scores, atol=1e-4)


def test_the_saved_model_is_the_one_that_all_images_give(user, labelling, tmp_path):
    data, settings, files = labelling
    user.open(data, settings)
    user.do("Train")
    user.do("Save model", path := tmp_path / "saved.llmm")
    assert same_answers(llmm_core.load(path), llmm_core.train(data, settings), files[0])
    assert "validation by fold models" in user.window.status.text()
    for tab in user.window.TABS:
        user.do(tab)
    assert "from fold models" in user.window.view("Results").meaning.text()
    runs = user.window.view("Runs")
    assert runs.legend.keys and runs.curves.buttons["test"].isHidden()


@pytest.mark.parametrize("role", ["test", "validation"])
def test_images_that_the_user_holds_out_measure_the_model_in_use(user, photos, quick, role):
    user.open(photos, quick)
    held = set(photos.glob("*/1?.png"))
    user.workspace.edit_data("", lambda data: data.moved(held, role))
    user.do("Train")
    user.do("Results")
    assert set(user.workspace.result.evaluations[role].data.files) == held
    assert "from the model in use." in user.window.view("Results").meaning.text()


@pytest.mark.parametrize("name", ["stripes", "scenes"])
@pytest.mark.parametrize("restore", [False, True])
def test_a_project_with_a_held_out_fifth_opens_whole_and_then_learns_from_all(
    user, tmp_path, monkeypatch, name, restore
):
    user.drop(shutil.copytree(RELEASED, tmp_path / "old") / f"{name}.classifire")
    old = user.workspace.result
    user.do("Results")
    assert "2 held out" in user.window.status.text() and not user.workspace.outdated()
    assert "If you train again" in user.window.view("Results").meaning.text()
    user.do("Train")
    if restore:
        user.workspace.restore(old)
        user.do("Train")
    new = user.workspace.result
    assert len(new.catalogue.splits.train) == 10 and len(old.catalogue.splits.test) == 2
    assert not user.workspace.outdated()
    user.do("Copy as command")
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    assert same_answers(llmm_core.load("model.llmm"), new.predictor, new.catalogue.first_file)


@pytest.mark.parametrize("way", ["moved", "opened"])
def test_the_users_test_images_take_the_place_of_a_held_out_fifth(user, tmp_path, way):
    folder = shutil.copytree(RELEASED, tmp_path / "old")
    user.drop(folder / "stripes.classifire")
    file = user.workspace.catalogue.splits.train.files[0]
    if way == "moved":
        user.viewer.show(file)
        user.pick(user.window.images.image_menu(), "Use for", "Test")
    else:
        (tmp_path / "more/across").mkdir(parents=True)
        file = Path(shutil.copy(file, tmp_path / "more/across"))
        user.do("Test folder", tmp_path / "more")
    user.do("Train")
    assert user.workspace.result.catalogue.splits.test.files == [file]


def replace_picture(file, by):
    """With the old times, as a program that restores or unpacks files leaves them."""
    before = file.stat()
    shutil.copyfile(by, file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("when", ["open", "just before Train", "closed"])
def test_a_replaced_image_outdates_the_run_and_is_learned_from(user, labelling, tmp_path, when):
    data, settings, files = labelling
    user.open(data, settings)
    user.do("Train")
    old, path = user.workspace.result, tmp_path / "p.classifire"
    if when == "closed":
        user.do("Save project", path)
        user.do("Synthetic example")
    replace_picture(*files)
    if when == "open":
        user.qtbot.waitUntil(lambda: "Out of date" in user.window.status.text(), timeout=60_000)
    elif when == "closed":
        for _ in range(2):
            user.drop(path)
            assert "Out of date" in user.window.status.text()
            user.do("Save project")
    user.do("Train")
    new = user.workspace.result.predictor
    assert not user.workspace.outdated() and not same_answers(new, old.predictor, files[1])
    assert same_answers(new, llmm_core.train(data, settings), files[1])


def test_training_further_begins_anew_on_replaced_images(user, photos, quick):
    user.open(photos, quick)
    user.do("Train")
    user.session.watch.stop()
    replace_picture(photos / "rings/0.png", photos / "stripes/0.png")
    user.do("Train further")
    model = user.workspace.result.predictor
    assert same_answers(model, llmm_core.train(photos, quick), photos / "rings/1.png")


def test_an_image_that_is_only_touched_or_away_changes_nothing(user, photos, quick):
    user.open(photos, quick)
    user.do("Train")
    catalogue = user.workspace.catalogue
    (photos / "rings/1.png").touch()
    (photos / "rings/2.png").unlink()
    user.do("Train")
    assert user.workspace.result.number == 2 and user.workspace.catalogue is catalogue


def test_a_smaller_picture_in_the_place_of_a_boxed_one_trains_as_its_table_does(
    user, scenes, quick_detector, tmp_path
):
    folder = shutil.copytree(scenes, tmp_path / "scenes", ignore=shutil.ignore_patterns("test*"))
    user.open(folder / "train.csv", quick_detector)
    file = folder / "train-0.png"
    boxes = user.workspace.catalogue.by_file[file].sample.boxes
    Image.open(file).crop((0, 0, 70, 100)).save(file)
    user.do("Train")
    assert user.workspace.catalogue.by_file[file].sample.boxes == boxes
    with pytest.warns(UserWarning, match="outside the image"):
        expected = llmm_core.train(folder / "train.csv", quick_detector)
    assert same_answers(user.workspace.result.predictor, expected, folder / "train-1.png")
    assert user.notice.startswith("train-0.png") and "left out" in user.notice
