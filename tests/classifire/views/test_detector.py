"""Finding objects in the window: true boxes, drawing, training, found boxes, new images."""

import csv
import json
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import llmm_core
from classifire.workspace.documents.project_file import load_project
from classifire.workspace.viewing import scene
from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Box
from llmm_core.registry import preset


def on_screen(view, *points):
    return [view.canvas.to_screen().map(QPointF(*point)) for point in points]


def boxes_of(user):
    return user.workspace.catalogue.by_file[user.viewer.file].sample.boxes


def run(*words, folder):
    command = [sys.executable, "-m", "classifire", *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_a_detector_is_trained_explained_measured_and_kept(user, scenes, quick_detector, tmp_path):
    user.drop(scenes / "train.csv")
    view, finder = user.boxes, user.detection.finder
    assert user.window.toolbar.preset.value == "detector" and view.isVisible()
    assert [f.place.getRect() for f in view.canvas.frames] == [
        (b.x, b.y, b.width, b.height) for b in boxes_of(user)
    ]
    user.workspace.update(settings=quick_detector)
    user.training.extract()
    user.wait()
    assert "Press Train" in user.notice
    user.do("One step")
    user.do("One step")
    assert len(user.training.curve()) == 2 and user.window.image_tab.curves.isVisible()
    user.do("Cancel")
    assert user.workspace.result is None
    user.do("Train")
    result = user.workspace.result
    assert (np.diff(result.curve["step"]) > 0).all()

    user.viewer.show(scenes / "test-0.png")
    user.wait()
    expected = llmm_core.find(result.predictor, scenes / "test-0.png")
    assert finder.boxes == expected.above() and len(view.canvas.frames) == len(finder.boxes) >= 2
    second = finder.boxes[1]
    user.click(view.canvas, *on_screen(view, (second.x + second.width / 2, second.y + 9)))
    judgement = user.viewer.scene.close_up.panels[0].judgement
    assert finder.why.detection == second
    assert judgement.evidence.sum() + judgement.bias == pytest.approx(second.score, abs=0.01)
    user.click(view.findings.canvases["evidence"])
    assert (
        user.panel.excerpt.window == finder.why.window
        and user.canvas.isVisible()
        and not view.isVisible()
    )
    user.click(user.canvas, user.patch_point(20))
    assert (
        user.window.patch.report.panel.excerpt.window == finder.why.window
        and user.window.patch.alike.training_patches
    )
    user.do("Boxes")
    view.findings.slider.setValue(view.findings.slider.minimum())
    assert len(view.canvas.frames) == len(expected.above(-6))
    assert {key.text: int(key.detail) for key in view.legend.keys[:2]} == expected.counts(-6)
    user.click(view.findings.reset)
    assert finder.boxes == expected.above()

    user.do("Results")
    measured = llmm_core.evaluate_boxes(result.predictor, result.catalogue.splits.test)
    cell = user.window.view("Results").tables[0].model().index(0, 2).data()
    assert cell == f"{measured.measures('cross').average_precision:.3f}"
    user.do("Report as HTML", report := tmp_path / "report.html")
    assert "Mean average precision" in report.read_text("utf-8")
    user.do("Densities")
    densities = user.window.view("Densities")
    assert densities.overview.profiles
    user.click(densities.views.buttons["many images"])
    assert densities.sheet.aligned_images
    user.do("Runs")
    assert "mean AP" in user.window.view("Runs").table.model().index(0, 3).data()

    user.do("Save project", path := tmp_path / "scenes.classifire")
    user.drop(path)
    assert user.workspace.result.evaluations["test"].as_json() == measured.as_json()
    assert view.isVisible() and finder.findings


def test_a_classifier_takes_the_detectors_place_and_back(user, scenes, quick_detector, quick):
    user.open(scenes / "train.csv", quick_detector)
    user.do("Train")
    first = user.workspace.result
    bare = user.workspace.catalogue.boxed(scenes / "train-0.png", ())
    user.workspace.update(settings=quick, catalogue=bare.boxed(scenes / "train-1.png", ()))
    user.wait()
    assert user.window.toolbar.offer.isVisible()
    user.do("Train")
    assert user.panel.judgement.classifier.labelling == "tags"
    user.do("Results")
    assert user.window.view("Results").tables[0].isVisible()
    user.workspace.restore(first)
    user.wait()
    assert "objects" in user.window.view("Results").findings.text()
    user.do("Image")
    assert user.boxes.findings.isVisible()


def test_boxes_are_drawn_on_a_turned_photo_of_a_plain_folder(user, scenes, tmp_path):
    (folder := tmp_path / "holiday").mkdir()
    pixels, turn = np.zeros((100, 160, 3), np.uint8), Image.Exif()
    pixels[20:60, 100:150], turn[0x0112] = 255, 6
    Image.fromarray(np.rot90(pixels)).save(folder / "turned.jpg", exif=turn)
    shutil.copy(scenes / "train-0.png", folder)
    user.drop(folder)
    user.click(user.window.view("Sort").status.offers["Draw boxes"])
    before = user.workspace.project
    user.viewer.show(folder / "turned.jpg")
    user.do("Draw boxes")
    view = user.boxes
    shown = view.canvas.grab().toImage()
    for point, lightness in zip(on_screen(view, (105, 25), (95, 25)), (255, 0), strict=True):
        assert abs(shown.pixelColor(point.toPoint()).lightness() - lightness) < 40
    user.drag(view.canvas, *on_screen(view, (150, 60), (120, 40), (100, 20)))
    assert boxes_of(user) == (Box("object", 100, 20, 50, 40),)
    assert user.workspace.settings == preset("detector")
    user.drag(view.canvas, *on_screen(view, (120, 40), (110, 45)))
    user.drag(view.canvas, *on_screen(view, (140, 65), (200, 80)))
    assert boxes_of(user) == (Box("object", 90, 25, 70, 55),)
    user.answer("=lamp")
    user.click(view.editor.add)
    assert boxes_of(user)[0].label == "=lamp" and "object" not in user.workspace.catalogue.classes
    user.do("Save project", path := tmp_path / "drawn.classifire")
    assert load_project(path).catalogue.by_file[user.viewer.file].sample.boxes == boxes_of(user)
    QTest.keyClick(view.canvas, Qt.Key.Key_Delete)
    assert boxes_of(user) == () and not view.canvas.frames
    for _ in range(5):
        user.do("Undo")
    assert user.workspace.catalogue is before.catalogue
    assert user.workspace.settings == before.settings


def test_images_not_boxed_yet_stay_out_of_training_and_the_command(
    user, scenes, quick_detector, tmp_path
):
    folder = shutil.copytree(scenes, tmp_path / "plain", ignore=shutil.ignore_patterns("*.csv"))
    user.open(folder, quick_detector)
    user.click(user.window.view("Sort").status.offers["Draw boxes"])
    view = user.boxes
    with (scenes / "train.csv").open() as table:
        for name, label, *place in list(csv.reader(table))[1:]:
            if label == "ring":
                x, y, width, height = map(int, place)
                user.viewer.show(folder / name)
                user.wait()
                user.drag(view.canvas, *on_screen(view, (x, y), (x + width, y + height)))
    assert "5 not boxed yet" in user.window.status.text()
    assert len(user.workspace.catalogue.without_class("not boxed yet").entries) == 12
    user.do("Train")
    assert view.findings.isVisible()
    figures = user.workspace.result.run.metrics
    user.do("Copy as command")
    words = shlex.split(QApplication.clipboard().text())
    told = json.loads(run(*words[1:], "--json", folder=tmp_path))
    assert told["training_images"] == 12
    one, other = told["validation"], figures["validation"]
    assert one["mean_average_precision"] == other["mean_average_precision"]
    scores = (each["classes"]["object"]["curve"]["thresholds"] for each in (one, other))
    assert next(scores) == pytest.approx(next(scores), abs=1e-9)


def test_crops_are_offered_the_detector(user, photos, scenes, quick_detector, tmp_path):
    (photos / "stripes").rename(photos / "Background")
    user.drop(photos)
    user.click(user.window.toolbar.offer)
    assert user.workspace.settings == preset("detector")
    user.workspace.update(settings=quick_detector)
    user.do("Train")
    user.do("Results")
    assert "crops laid side by side" in user.window.view("Results").findings.text()
    tested = set(photos.glob("*/[012].png"))
    user.workspace.edit_data("", lambda data: data.moved(tested, "test"))
    user.do("Train")
    assert len(user.workspace.result.evaluations["test"].data) == 9
    user.do("Use the test images for training")

    lines = (scenes / "test.csv").read_text().splitlines()
    rows = [
        f"{scenes / line}".replace(",ring,", ",rings,").replace(",cross,", ",crosses,")
        for line in lines[1:]
    ]
    (table := tmp_path / "boxes.csv").write_text("\n".join([lines[0], *rows]))
    user.do("Test table", table)
    user.do("Train")
    assert "10 objects in 5 images" in user.window.view("Results").findings.text()
    assert "not boxed" not in user.window.status.text()
    user.do("Copy as command")
    words = shlex.split(QApplication.clipboard().text())
    told = json.loads(run(*words[1:], "--json", folder=tmp_path))
    assert (told["training_images"], told["objects"]) == (45, 10)


def test_a_detector_on_its_own_searches_a_folder(user, scenes, detector, tmp_path):
    detector.save(model := tmp_path / "rings.llmm")
    folder = shutil.copytree(scenes, tmp_path / "new", ignore=shutil.ignore_patterns("train*"))
    (folder / "torn.png").write_bytes(b"not an image")
    user.drop(model)
    user.drop(folder)
    tab = user.window.view("Classify")
    assert "6 images" in tab.summary.text() and "1 unreadable" in tab.summary.text()
    found = llmm_core.detect(detector, folder / "test-0.png")
    assert len(tab.stage.tool_view(user.detection.tool).canvas.frames) == len(found) > 0
    user.answer(table := tmp_path / "window.csv")
    user.click(tab.save)
    run("detect", model, folder, "--out", "command.csv", folder=tmp_path)
    assert table.read_text("utf-8-sig") == (tmp_path / "command.csv").read_text("utf-8-sig")
    tab.stage.tool_view(user.detection.tool).findings.slider.setValue(-120)
    weak = llmm_core.detect(detector, folder / "test-0.png", -6)
    counts = tab.grid.caption(tab.grid.current).text.split(", ")
    assert sum(int(count.split()[0]) for count in counts) == len(weak)
    user.do("Results")
    assert user.window.view("Results").empty.isVisible()


def test_a_box_is_only_ever_explained_by_the_detector_that_found_it(
    user, scenes, quick_detector, monkeypatch
):
    """Another model would read its patches by the wrong length, past the ends of their arrays."""
    judgement, fitting = scene.Judgement.of, []

    def checked(classifier, whole, request):
        fitting.append(classifier.pipeline is whole.pipeline)
        assert fitting[-1]
        return judgement(classifier, whole, request)

    monkeypatch.setattr(scene.Judgement, "of", checked)
    user.drop(scenes / "train.csv")
    for settings in (quick_detector, changed(quick_detector, {"features.dimensions": 6})):
        user.workspace.update(settings=settings)
        user.do("Train")
    assert user.detection.finder.why
    # So that each request is served, and none is replaced by the next.
    user.workspace.settings_changed.connect(user.viewer.lane.finish)
    user.workspace.restore(user.workspace.project.results[0])
    user.wait()
    user.do("Undo")
    assert all(fitting) and user.viewer.scene.close_up


def test_a_detector_is_stopped_replayed_swept_and_tuned(user, scenes, quick_detector):
    user.open(scenes / "train.csv", quick_detector)
    for _ in range(3):
        user.do("One step")
    paused = user.training.step.model.parameters()
    assert user.detection.finder.findings
    user.do("Stop and keep")
    stopped = user.workspace.result
    assert stopped.remark == "stopped"
    assert np.array_equal(stopped.predictor.windows.model.parameters(), paused)
    user.training.replay(0)
    user.wait()
    early = llmm_core.find(user.training.replayed.predictor(), user.viewer.file)
    assert user.detection.finder.findings.boxes == early.boxes
    assert early.boxes != llmm_core.find(stopped.predictor, user.viewer.file).boxes

    user.do("Runs")
    runs = user.window.view("Runs")
    user.click(runs.kinds.buttons["sweep"])
    user.session.sweeps.plan.vary("training.steps", alone=True)
    user.session.sweeps.plan.set_values("training.steps", [1, 2])
    user.session.sweeps.plan.set_values("task.rounds", [0])
    user.click(runs.sweep.start)
    figure = user.workspace.project.sweep[1].metrics["test_mean_average_precision"]
    assert runs.sweep.table.model().index(1, 2).data().endswith(f"{figure:.3f}")
    user.session.sweeps.tune(0.01)
    user.wait()
    assert "best on the validation" in user.notice and user.workspace.result is not stopped


def test_a_detector_without_test_images_marks_its_mistakes(user, scenes, quick_detector, tmp_path):
    folder = shutil.copytree(scenes, tmp_path / "scenes", ignore=shutil.ignore_patterns("test*"))
    # Nothing is there, so no model finds it.
    Image.new("RGB", (160, 100), "grey").save(blank := folder / "train-0.png")
    user.open(folder / "train.csv", changed(quick_detector, {"folds": 5}))
    user.do("Train")
    user.choose(user.window.images.filter, "wrong")
    assert blank in user.listed["ring"]
    user.viewer.account_for(blank)
    user.wait()
    assert user.boxes.isVisible() and "is shown" in user.stage.fold_note.text.text()
