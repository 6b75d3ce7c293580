import shlex

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox

from classifire.__main__ import main
from classifire.workspace.documents.project_file import load_project
from classifire.workspace.documents.recovery import unsaved_work
from classifire.workspace.project.painting import marks_on
from llmm_core import load, preset
from llmm_core.data.marks.marks import Brush


def brushes(user):
    user.do("Paint marks")
    return user.stage.tool_view(user.viewer.mode)


def paint(user, view, keys, *points):
    QTest.keyClicks(view.canvas, keys)
    frame = view.canvas.frame()
    on_screen = [
        frame.topLeft() + QPointF(x * frame.width(), y * frame.height()) for x, y in points
    ]
    user.drag(view.canvas, *on_screen)


def marks(user, catalogue=None):
    """Those of all images, and those of the one in view."""
    return [
        marks_on(catalogue or user.workspace.catalogue, file) for file in (None, user.viewer.file)
    ]


def test_strokes_land_where_they_are_drawn_and_are_undone_one_by_one(user, photos, quick):
    user.open(photos, quick)
    view = brushes(user)
    paint(user, view, "l", (0.25, 0.75), (0.75, 0.75))
    paint(user, view, "ia]]", (0.1, 0.1))
    shared, own = marks(user)
    assert np.argwhere(own.cells == Brush.LOOK).mean(0) == pytest.approx((47.5, 31.5), abs=1)
    assert shared.brushes == {Brush.IGNORE} and shared.cells[6, 6] and not shared.cells[20, 20]
    paint(user, view, "e", (0.5, 0.75))
    assert marks(user) == [shared, own] and "on this image" in user.notice
    paint(user, view, "a", (0.5, 0.75))
    assert marks(user)[1].cells[48, [18, 32]].tolist() == [Brush.LOOK, Brush.NONE]
    user.click(view.clear)
    assert marks(user) == [None, None]
    for _ in range(2):
        user.do("Undo")
    assert marks(user) == [shared, own]
    user.do("Undo")
    assert marks(user) == [None, own]


def test_the_keyboard_paints_too(user, photos, quick):
    user.open(photos, quick)
    view = brushes(user)
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Left, Qt.Key.Key_Space):
        QTest.keyClick(view.canvas, key)
    row, column = np.argwhere(marks(user)[1].cells).mean(0)
    assert row == pytest.approx(31.5, abs=1) and column < 28


def test_marks_outdate_the_model_and_training_heeds_them(
    user, photos, quick, tmp_path, monkeypatch
):
    user.open(photos, quick)
    user.do("Train")
    view = brushes(user)
    assert user.panel.judgement.heat is not None and not view.train.isEnabled()
    paint(user, view, "]]]", (0.8, 0.8))
    paint(user, view, "a", (0, 0.05), (1, 0.05))
    assert user.workspace.outdated() == "other marks"
    user.click(view.train)
    assert not user.workspace.outdated() and user.viewer.scene.left_out[:8].all()
    assert (user.panel.places[:, 1] - user.panel.places[:, 2] / 2 > 8).all()

    user.do("Copy as command")
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    file, model = user.workspace.catalogue.entries[-1].source, user.workspace.result.predictor
    assert load("model.llmm").predict(file).scores == model.predict(file).scores


def test_marks_are_saved_recovered_and_loaded(user, photos, quick, tmp_path):
    user.open(photos, quick)
    view = brushes(user)
    paint(user, view, "l", (0.5, 0.5))
    paint(user, view, "ia", (0.1, 0.1))
    painted = marks(user)
    user.session.documents.autosave()
    user.wait()
    user.do("Copy as command")
    words = shlex.split(QApplication.clipboard().text())
    user.drop(photos)
    assert marks(user) == [None, None]
    (unsaved,) = unsaved_work()
    user.session.documents.recover(unsaved)
    user.wait()
    assert marks(user) == painted and all(painted)
    user.do("Save project", path := tmp_path / "marked.classifire")
    assert marks(user, load_project(path).catalogue) == painted
    user.click(brushes(user).clear)
    user.answer(type(path)(words[words.index("--marks") + 1]))
    user.click(view.load)
    assert marks(user) == painted


def test_a_stroke_that_would_teach_nothing_says_so(user, shapes, quick):
    user.open(shapes, quick)
    user.viewer.show(user.workspace.catalogue.splits.test.sources[0])
    paint(user, view := brushes(user), "", (0.5, 0.5))
    assert "does not learn from this image" in user.notice
    user.workspace.update(settings=preset("detector"))
    paint(user, view, "a", (0.5, 0.5))
    assert "no effect" in user.notice and marks(user) == [None, None]


def switch(user, density):
    user.do("Densities")
    boxes = user.window.view("Densities").findChildren(QCheckBox)
    name = f"Density {density + 1} counts"
    box = next(each for each in boxes if each.isVisible() and each.accessibleName() == name)
    user.click(box, QPointF(6, box.height() / 2))


def test_a_density_that_is_off_makes_a_run_with_its_own_figures(user, shapes, quick, tmp_path):
    user.open(shapes, quick)
    user.do("Train")
    first = user.workspace.result
    for density in (0, 1):
        switch(user, density)
    assert [each.number for each in user.workspace.project.results] == [1, 2]
    off = user.workspace.result
    assert len(off.predictor.switches.off) == 2 and list(off.evaluations) == ["test"]
    scores = off.evaluations["test"].scores
    assert np.array_equal(scores, off.predictor.evaluate(shapes).scores)
    assert not np.allclose(scores, first.evaluations["test"].scores)
    user.do("Image")
    assert user.panel.judgement.erased.any()
    user.do("Save project", path := tmp_path / "off.classifire")
    user.drop(shapes)
    user.drop(path)
    assert user.workspace.result.predictor.switches.off == off.predictor.switches.off
    user.viewer.set_part(min(off.predictor.switches.off).part)
    user.viewer.set_label(min(off.predictor.switches.off).label)
    for density in (0, 1):
        switch(user, density)
    assert user.workspace.result.number == 1 and "validation" in user.workspace.result.evaluations
