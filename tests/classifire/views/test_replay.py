"""The curves, the replay, and what the stage keeps in view."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from classifire.views.viewer.overlays import Crosses
from classifire.workspace.training import replay
from classifire.workspace.viewing.viewer import PatchAddress
from llmm_core.classifier.overrides import changed


@pytest.fixture
def trained(user):
    user.do("Synthetic example")
    user.do("Train")
    return user


def test_the_first_step_is_seen_on_the_plot(user):
    user.do("Synthetic example")
    user.do("One step")
    curves = user.window.image_tab.curves
    drawn = {name: dots.getData()[1].tolist() for name, dots in curves.dots.items()}
    assert drawn == {name: [error] for name, error in user.training.step.errors.items()}


def test_the_best_step_on_validation_is_marked_where_it_was(user, baseline):
    user.do("Synthetic example")
    user.workspace.update(settings=changed(baseline, {"patience": 6, "steps": 60}))
    user.do("Train")
    curve = user.training.curve()
    marks = {event: number for number, event in curve.events}
    steps, errors = curve.measured("validation")
    trained = (steps > marks["LLMM"]) & (steps < marks["back to the best"])
    assert marks["best on validation"] == steps[trained][errors[trained].argmin()]
    assert marks["back to the best"] == marks["best on validation"] + 7
    user.training.replay(marks["best on validation"])
    kept = user.workspace.result.predictor.model
    assert np.array_equal(user.training.step.model.parameters(), kept.parameters())


def test_playing_passes_every_event_and_ends_at_the_final_model(trained, monkeypatch):
    for name in ("_STEP_MILLISECONDS", "_EVENT_MILLISECONDS"):
        monkeypatch.setattr(replay, name, 1)
    training, seen = trained.training, []
    training.model_changed.connect(lambda: seen.append(training.step))
    trained.click(trained.window.image_tab.curves.play)
    trained.qtbot.waitUntil(lambda: not training.playing, timeout=60_000)
    events = [step.event for step in seen[:-1] if step.event]
    assert events == ["one Gaussian", "split", "split", "LLMM"] and seen[-1] is None
    training.play_replay()
    training.nudge(1)
    assert not training.playing and training.step.number == 1


def test_erased_patches_are_crossed_out_and_come_back_stroke_by_stroke(trained):
    user, canvas = trained, trained.canvas
    user.do("Evidence")
    user.click(user.stage.eraser)
    user.click(user.stage.strongest)
    first, score = user.viewer.erased, user.panel.judgement.explanation.scores
    frame = canvas.frame()
    user.drag(
        canvas,
        *(frame.topLeft() + QPointF(frame.width(), frame.height()) * (n / 9) for n in range(1, 9)),
    )
    assert user.viewer.erased > first
    (crosses,) = (each for each in canvas.overlays if isinstance(each, Crosses))
    assert np.array_equal(crosses.places, user.panel.places[sorted(user.viewer.erased)])
    edits = user.workspace.undo.index()
    QTest.keyClick(canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert user.viewer.erased == first and user.workspace.undo.index() == edits
    assert np.array_equal(user.panel.judgement.explanation.scores, score)
    user.click(user.stage.undo)
    assert not user.viewer.erased and not any(isinstance(o, Crosses) for o in canvas.overlays)


def test_the_curves_give_way_to_four_detectors_and_fold_away(trained):
    curves, before = trained.window.image_tab.curves, trained.canvas.height()
    trained.click(curves.fold)
    assert trained.canvas.height() > before + 80 and curves.play.isVisible()
    trained.click(curves.fold)
    trained.do("Points")
    trained.do("Side by side")
    assert not curves.isVisible()
    assert min(pane.canvas.frame().height() for pane in trained.stage.panes) > 170
    trained.do("Side by side")
    assert curves.plot.isVisible()


def test_boxes_are_offered_only_where_there_are_some(trained, scenes):
    offered = trained.stage.modes.buttons[trained.detection.tool]
    assert not offered.isVisible()
    trained.do("Draw boxes")
    assert offered.isVisible()
    trained.answer(True)
    trained.drop(scenes / "train.csv")
    trained.do("Points")
    assert offered.isVisible()


def test_a_patch_that_is_chosen_along_with_other_settings_stays_chosen(trained, baseline):
    """As a lesson does it, before the picture has followed."""
    trained.do("Points")
    trained.click(trained.canvas, trained.patch_point(3))
    trained.workspace.update(settings=changed(baseline, {"sizes": [15]}))
    trained.wait()
    assert trained.window.patch.report is None
    trained.workspace.update(settings=baseline)
    trained.viewer.patch = PatchAddress(0, 0, 0)
    trained.wait()
    assert trained.window.patch.report.anatomy.reconstruction.values.shape == (9, 9)
