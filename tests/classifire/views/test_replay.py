"""The curves, the replay, and what the stage keeps in view."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from classifire.views.viewer.overlays import Crosses
from classifire.workspace.training import replay
from classifire.workspace.viewing.viewer import PatchAddress
from llmm_core.classifier.overrides import changed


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
    example = (steps > marks["LLMM"]) & (steps < marks["back to the best"])
    assert marks["best on validation"] == steps[example][errors[example].argmin()]
    assert marks["back to the best"] == marks["best on validation"] + 7
    user.training.replay(marks["best on validation"])
    kept = user.workspace.result.predictor.model
    assert np.array_equal(user.training.step.model.parameters(), kept.parameters())


def test_playing_passes_every_event_and_ends_at_the_final_model(example, monkeypatch):
    for name in ("_STEP_MILLISECONDS", "_EVENT_MILLISECONDS"):
        monkeypatch.setattr(replay, name, 1)
    training, seen = example.training, []
    training.model_changed.connect(lambda: seen.append(training.step))
    example.click(example.window.image_tab.curves.play)
    example.qtbot.waitUntil(lambda: not training.playing, timeout=60_000)
    events = [step.event for step in seen[:-1] if step.event]
    assert events == ["one Gaussian", "split", "split", "LLMM"] and seen[-1] is None
    training.play_replay()
    training.nudge(1)
    assert not training.playing and training.step.number == 1


def test_erased_patches_are_crossed_out_and_come_back_stroke_by_stroke(example):
    user, canvas = example, example.canvas
    user.do("Evidence")
    user.click(user.stage.eraser)
    user.click(user.stage.strongest)
    first, score = user.viewer.eraser.erased, user.panel.judgement.explanation.scores
    frame = canvas.frame()
    user.drag(
        canvas,
        *(frame.topLeft() + QPointF(frame.width(), frame.height()) * (n / 9) for n in range(1, 9)),
    )
    assert user.viewer.eraser.erased > first
    (crosses,) = (each for each in canvas.overlays if isinstance(each, Crosses))
    assert np.array_equal(crosses.places, user.panel.places[sorted(user.viewer.eraser.erased)])
    edits = user.workspace.undo.index()
    QTest.keyClick(canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert user.viewer.eraser.erased == first and user.workspace.undo.index() == edits
    assert np.array_equal(user.panel.judgement.explanation.scores, score)
    user.click(user.stage.undo)
    assert not user.viewer.eraser.erased and not any(
        isinstance(o, Crosses) for o in canvas.overlays
    )


def test_the_curves_give_way_to_four_detectors_and_fold_away(example):
    curves, before = example.window.image_tab.curves, example.canvas.height()
    example.click(curves.fold)
    assert example.canvas.height() > before + 80 and curves.play.isVisible()
    example.click(curves.fold)
    example.do("Points")
    example.do("Side by side")
    assert not curves.isVisible()
    assert min(pane.canvas.frame().height() for pane in example.stage.panes) > 170
    example.do("Side by side")
    assert curves.plot.isVisible()


def test_boxes_are_offered_only_where_there_are_some(example, scenes):
    offered = example.stage.modes.buttons[example.detection.tool]
    assert not offered.isVisible()
    example.do("Draw boxes")
    assert offered.isVisible()
    example.answer(True)
    example.drop(scenes / "train.csv")
    example.do("Points")
    assert offered.isVisible()


def test_a_patch_that_is_chosen_along_with_other_settings_stays_chosen(example, baseline):
    """As a lesson does it, before the picture has followed."""
    example.do("Points")
    example.click(example.canvas, example.patch_point(3))
    example.workspace.update(settings=changed(baseline, {"sizes": [15]}))
    example.wait()
    assert example.window.patch.report is None
    example.workspace.update(settings=baseline)
    example.viewer.patch = PatchAddress(0, 0, 0)
    example.wait()
    assert example.window.patch.report.patch_stages.reconstruction.values.shape == (9, 9)
