"""The lecture: the example, step by step."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from classifire.workspace.documents.project_file import load_project
from classifire.workspace.documents.recovery import unsaved_work


def colours(user):
    judgement = user.panel.judgement
    return {judgement.regions.legend.ink(density) for density in judgement.densities.tolist()}


def test_four_detectors_share_one_zoom(user):
    user.do("Synthetic example")
    user.click(user.stage.compare)
    user.choose(user.stage.panes[3].detector, "sift")
    user.wait()
    panels = user.viewer.scene.panels
    assert [p.features[0].points[0].kind for p in panels] == ["wavelet", "dog", "grid", "sift"]
    assert all(len(panel.places) for panel in panels)
    before = user.stage.panes[3].canvas.frame().width()
    QTest.keyClick(user.canvas, "+")
    assert user.stage.panes[3].canvas.frame().width() == pytest.approx(1.5 * before)


def test_stepping_through_splits_then_pausing_and_going_on(user):
    user.do("Synthetic example")
    toolbar, seen = user.window.toolbar, []
    for _ in range(25):
        user.click(toolbar.step)
        seen.append((user.training.step.event or user.training.step.note, len(colours(user))))
    assert seen[:3] == [("one Gaussian", 1), ("Gaussians are split", 2), ("EM step 1 of 10", 2)]
    assert [seen[at][0] for at in (11, 22, 23, 24)] == ["split", "split", "LLMM", ""]
    assert seen[22][1] > 2
    assert user.workspace.jobs.paused and user.workspace.result is None
    user.click(toolbar.play)
    assert user.workspace.result.curve["step"].tolist() == list(range(50))


def test_stopping_keeps_the_model_and_it_can_go_further(user):
    user.do("Synthetic example")
    for _ in range(6):
        user.do("One step")
    paused = user.training.step.model.parameters()
    user.click(user.window.toolbar.stop)
    stopped = user.workspace.result
    assert np.array_equal(stopped.predictor.model.parameters(), paused)
    user.click(user.window.toolbar.further)
    further = user.workspace.result
    assert (stopped.remark, further.remark) == ("stopped", "trained further")
    assert further.curve["step"].tolist() == list(range(len(stopped.curve) + 26))
    assert further.curve["criterion"][-1] > stopped.curve["criterion"][-1]


def test_a_gmd_becomes_the_start_of_an_llmm(user):
    user.do("Synthetic example")
    kind = user.window.form.fields["model.kind"].choice
    user.choose(kind, "gmd")
    assert "training.steps" not in user.window.form.fields
    user.do("Train")
    gaussians = user.workspace.result.predictor.model.parameters()
    user.choose(user.window.form.fields["model.kind"].choice, "llmm")
    user.do("Train further")
    assert np.array_equal(user.workspace.result.baseline.model.parameters(), gaussians)


def test_cancelling_keeps_the_features_and_no_model(user):
    user.do("Synthetic example")
    user.do("One step")
    user.click(user.window.job_bars[0].cancel)
    assert user.workspace.result is None and user.training.extracted is not None
    assert user.viewer.scene.mode == "points"


def test_dragging_along_the_curve_replays_the_alignment(example):
    plot, final = example.window.image_tab.curves.plot, example.panel.judgement.densities
    example.drag(plot.viewport(), QPointF(400, 40), QPointF(5, 40))
    assert example.training.replayed.event == "one Gaussian"
    assert not example.panel.judgement.densities.any()
    QTest.keyClick(plot, Qt.Key.Key_Right)
    example.wait()
    assert len(colours(example)) == 2
    QTest.keyClick(plot, Qt.Key.Key_End)
    example.wait()
    assert np.array_equal(example.panel.judgement.densities, final)


def test_gmd_and_llmm_stand_side_by_side_for_any_class(example):
    example.do("Side by side")
    example.choose(example.stage.classes, "stripes")
    example.wait()
    gmd, llmm = (panel.judgement for panel in example.viewer.scene.panels)
    assert gmd.label == llmm.label == "stripes" != llmm.explanation.verdict.label
    assert not np.allclose(gmd.evidence, llmm.evidence)


def test_a_density_leads_to_real_patches_that_are_aligned_to_it(example):
    legend = example.stage.legend
    at = example.panel.judgement.regions.spots()[0].density
    density, point = legend.keys[at].density, legend.boxes()[at][0].center()
    plain = example.canvas.grab().toImage()
    QTest.mouseMove(legend, point.toPoint())
    assert example.canvas.grab().toImage() != plain
    example.click(legend, point)
    assert example.window.tab == "Densities"
    gallery = example.window.view("Densities").galleries[density]
    training_patch = gallery.training_patches[1]
    example.click(gallery, gallery.box(1).center())
    panel, row = example.viewer.selected()
    assert (example.window.tab, example.viewer.file) == ("Image", training_patch.sample.source)
    assert panel.judgement.densities[row] == density


def test_erasing_the_decisive_patches_flips_the_verdict(example):
    example.click(example.stage.modes.buttons["evidence"])
    example.click(example.stage.eraser)
    first = example.panel.judgement
    for _ in range(60):
        judgement = example.panel.judgement
        scores = judgement.explanation.verdict.scores
        odds = scores[judgement.label] - scores[judgement.rival]
        assert judgement.evidence.sum() + judgement.bias == pytest.approx(odds, abs=1e-3)
        if odds < 0:
            break
        example.drag(example.canvas, example.patch_point(judgement.evidence.argmax()))
    assert judgement.explanation.verdict.label != first.label == judgement.label
    example.click(example.stage.restore)
    assert example.panel.judgement.explanation.verdict == first.explanation.verdict


def test_every_tab_fits_a_small_screen_in_both_themes_and_in_presentation(example):
    window = example.window
    for theme, dark in (("Dark", True), ("Light", False)):
        example.do(theme)
        for tab in window.TABS:
            example.do(tab)
            assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
            assert window.size().toTuple() == (1280, 720)
            corner = window.view(tab).grab().toImage().pixelColor(2, 2)
            assert (corner.lightness() < 128) == dark
    example.do("Image")
    letters = example.stage.legend.fontMetrics().height()
    example.do("Presentation")
    assert example.stage.legend.fontMetrics().height() > 1.3 * letters
    assert not window.images.isVisible()
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert window.images.isVisible()


def test_erased_patches_count_nowhere_and_are_said_to_be_erased(example):
    example.viewer.select(0, int(example.panel.judgement.evidence.argmax()))
    for _ in range(4):
        example.viewer.eraser.erase_strongest()
        example.wait()
    assert example.stage.verdict.detail.text() == "With 12 patches erased"
    assert not example.panel.judgement.evidence[list(example.viewer.eraser.erased)].any()
    assert not example.window.patch.classes.bars


@pytest.mark.parametrize("then", ["Train", "Synthetic example"])
def test_erased_patches_do_not_outlast_their_run(example, then):
    example.do("Evidence")
    example.click(example.stage.eraser)
    example.click(example.stage.strongest)
    if then == "Train":
        example.workspace.set("image.size", 80)
    example.do(then)
    assert not example.viewer.eraser.erased and not example.stage.restore.isVisible()


def test_the_legend_opens_a_density_by_keyboard(example):
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Return):
        QTest.keyClick(example.stage.legend, key)
    assert example.window.tab == "Densities"


def test_runs_on_the_example_are_kept_once_it_has_a_file(example, tmp_path):
    example.do("Save project", tmp_path / "Synthetic example.classifire")
    example.do("Train")
    example.window.close()
    assert len(load_project(unsaved_work()[0].path).results) == 2
