"""Finding defects in the window: the offer, the map, the spot, the threshold and what is kept."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QPushButton

from classifire.examples import brackets
from classifire.views.anomaly import defect_view
from classifire.workspace.documents.project_file import load_project
from classifire.workspace.tasks.request import Tab
from llmm_core import changed, finish, load, preset


@pytest.fixture(scope="module")
def small():
    return changed(preset("anomaly-sift"), {"image.size": 196, "centres": 128})


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brackets")
    counts = {("train", "good"): 8, ("test", "good"): 2, ("test", "rust"): 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(brackets, "COUNTS", counts)
        finish(brackets._draw_all(folder))
    return folder


def view_of(user):
    return user.stage.tool_view(user.session.tasks.of(preset("anomaly")).tool)


def test_from_the_example_to_a_saved_model(user, parts, small, monkeypatch, tmp_path):
    def example_folder():
        yield from ()
        return parts

    monkeypatch.setattr(brackets, "example_folder", example_folder)
    user.do("Synthetic parts with defects")
    assert user.window.toolbar.preset.value == "anomaly-sift"
    assert not [key for key in user.window.form.fields if key.startswith(("model", "training"))]
    user.workspace.update(settings=small)
    user.do("Train")
    rusty, view, first = parts / "test/rust/000.jpg", view_of(user), user.workspace.result
    user.viewer.show(rusty)
    user.wait()
    expected = first.predictor.predict(rusty)
    assert view.isVisible() and view.panel.title.text() == "1 defect"
    assert f"{expected.area:,.0f} pixels" in view.panel.detail.text()
    spot = view.panel.pictures.spot
    assert spot.score == pytest.approx(expected.score) and len(spot.good) == 3
    assert {each.source.parent for each in spot.good} == {parts / "train" / "good"}
    scores, frame = expected.map.pixels(), view.canvas.frame()
    y, x = np.divide(np.unravel_index(scores.argmax(), scores.shape), scores.shape)
    on_rust = frame.topLeft() + QPointF(x * frame.width(), y * frame.height())

    calm = int(expected.map.scores.argmin())
    x, y = view.canvas.panel.places[calm, :2].tolist()
    user.click(view.canvas, view.canvas.to_screen().map(QPointF(x + 0.5, y + 0.5)))
    assert view.panel.pictures.spot.cell == calm == view.canvas.selected

    warm = view.canvas.grab().toImage().pixelColor(on_rust.toPoint())
    assert warm.red() > warm.blue() + 60

    user.choose(view.panel.limit.rate, 0.2)
    threshold = first.predictor.with_limit(false_alarms=0.2).threshold
    assert user.workspace.result.predictor.threshold == threshold < first.predictor.threshold
    assert f"threshold {threshold:.2f}" in view.panel.detail.text()
    assert not user.workspace.outdated() and len(user.workspace.project.results) == 1
    user.do("Results")
    results = user.window.view(Tab.RESULTS)
    assert results.limit.rate.value == 0.2 and "8 held-out good images" in results.findings.text()

    user.session.predictions.add([parts / "test"])
    user.do("Classify")
    listed = {row.file: row.bare for row in user.session.predictions.rows}
    assert (listed[rusty].label, listed[rusty].threshold) == ("defect", threshold)

    user.session.documents.save(tmp_path / "work.classifire")
    user.wait()
    kept = load_project(tmp_path / "work.classifire").current
    assert kept.evaluations["test"].as_json() == user.workspace.result.evaluations["test"].as_json()
    kept.predictor.save(tmp_path / "model.llmm")
    user.do("Undo")
    assert user.workspace.result.predictor.threshold == first.predictor.threshold

    user.drop(tmp_path / "model.llmm")
    user.viewer.show_in_front(rusty)
    user.wait()
    assert load(tmp_path / "model.llmm").threshold == threshold
    assert view.panel.title.text().endswith(("defect", "defects"))
    assert not view.panel.pictures.spot.good and "training images" in view.panel.note.text()


def test_a_folder_of_one_class_offers_it(user, parts, small, monkeypatch, tmp_path):
    monkeypatch.setattr(defect_view, "preset", lambda _: small)
    shutil.copytree(parts / "train" / "good", tmp_path / "shop" / "train" / "brackets")
    user.drop(tmp_path / "shop")
    assert user.window.toolbar.offer.text().startswith("Find defects")
    dict(user.window.notices.notice.actions)["Find defects"]()
    user.wait()
    user.click(view_of(user).train)
    assert user.workspace.result.predictor.classes == ("brackets", "defect")
    assert view_of(user).panel.title.text() == "Good"


def test_a_flat_folder_offers_it(user, parts, tmp_path):
    user.drop(shutil.copytree(parts / "train" / "good", tmp_path / "parts"))
    buttons = user.window.view(Tab.SORT).findChildren(QPushButton)
    user.click(next(each for each in buttons if each.text() == "These are all good parts"))
    assert user.workspace.settings == preset("anomaly")
    assert [sample.label for sample in user.workspace.catalogue.splits.train.samples] == [
        "good"
    ] * 8
