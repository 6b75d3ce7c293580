"""Nothing is computed again for a label, written for a paste, or trained for a measurement."""

import csv
import shutil
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

import llmm_core
from llmm_core.data.audit import check, duplicates
from llmm_core.encoding import pipeline
from llmm_core.user_folders import data_folder


def test_a_changed_label_costs_no_features_pca_or_search(trained, photos, quick, monkeypatch):
    calls, file = [], trained.viewer.file
    with monkeypatch.context() as patch:
        for owner, name in (
            (pipeline, "fit_pipeline"),
            (pipeline.Pipeline, "encode_all"),
            (duplicates, "copies_in"),
            (check, "copies_in"),
        ):
            patch.setattr(owner, name, lambda *_, name=name: calls.append(name))
        trained.pick(trained.window.images.image_menu(), "Label as", "stripes")
        assert trained.window.toolbar.extract.text().endswith("Extracted")
        trained.do("Train")
    assert not calls and trained.session.documents.report.classes["stripes"] == 16
    result = trained.workspace.result
    anew = llmm_core.train(result.catalogue.splits, quick)
    assert result.number == 2
    assert result.predictor.predict(file).scores == pytest.approx(
        anew.predict(file).scores, abs=1e-3
    )


def test_a_pasted_picture_needs_no_file_and_is_never_lost(trained, shapes, tmp_path):
    original = shapes / "test/rings/0.png"
    QApplication.clipboard().setImage(QImage(str(original)))
    for _ in range(2):
        trained.do("Paste image")
    trained.click(trained.window.view("Classify").accept)
    trained.do("Train")
    trained.do("Save project", path := tmp_path / "p.classifire")
    trained.do("Synthetic example")
    trained.drop(path)
    trained.do("Classify")
    (pasted,) = trained.workspace.project.new_images
    assert pasted in trained.workspace.catalogue.by_file and trained.viewer.scene.file == pasted
    assert not (data_folder("pasted").exists() or trained.workspace.outdated())

    trained.answer(tmp_path / "sorted")
    trained.click(trained.window.view("Classify").sort)
    trained.do("Labels as CSV", table := tmp_path / "labels.csv")
    with table.open(encoding="utf-8-sig") as rows:
        (listed,) = (Path(row["file"]) for row in csv.DictReader(rows) if "pasted-" in row["file"])
    for copy in (listed, next(tmp_path.glob("sorted/*/*"))):
        assert (
            Image.open(copy).convert("RGB").tobytes()
            == Image.open(original).convert("RGB").tobytes()
        )


def test_a_saved_model_is_measured_without_the_images_that_it_knows(trained, shapes, tmp_path):
    trained.do("Save model", model := tmp_path / "m.llmm")
    folder = shutil.copytree(shapes / "test", tmp_path / "new")
    shutil.copy(shapes / "train/rings/3.png", folder / "rings/known.png")
    expected = llmm_core.load(model).evaluate(folder)
    assert "leaves out 1 image" in expected.headline
    trained.drop(model)
    trained.do("Measure on a folder", folder)
    trained.do("Save project", path := tmp_path / "p.classifire")
    for _ in range(2):
        assert expected.headline in trained.window.view("Results").findings.text()
        assert sum(map(len, trained.listed.values())) == 16 and not trained.workspace.outdated()
        trained.drop(path)
        trained.do("Results")


def test_a_detector_on_its_own_is_measured(user, detector, scenes, tmp_path):
    detector.save(model := tmp_path / "m.llmm")
    user.drop(model)
    user.do("Measure on a table", scenes / "test.csv")
    assert detector.evaluate(scenes / "test.csv").headline in user.window.status.text()


def test_a_runs_warnings_are_told_and_stay_under_results(user, photos, quick):
    shutil.copy(photos / "rings/0.png", photos / "stripes/copy.png")
    user.open(photos, quick)
    user.do("Train")
    user.do("Results")
    assert "different labels" in user.notice
    assert user.notice in [each.text() for each in user.window.view("Results").warnings]


def test_a_replaced_file_shows_its_new_pixels(user, photos):
    user.drop(photos)
    file, thumbnails = user.viewer.file, user.window.thumbnails
    thumbnails.get(file)
    user.wait()
    Image.new("RGB", (64, 64), "red").save(file)
    user.qtbot.waitUntil(lambda: "changed on the disk" in user.notice, timeout=60_000)
    thumbnails.get(file)
    user.wait()
    assert (user.viewer.scene.photo == (255, 0, 0)).all()
    assert thumbnails.get(file).pixelColor(5, 5).name() == "#ff0000"
