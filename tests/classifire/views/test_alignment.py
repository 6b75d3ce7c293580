"""Reading an alignment in the window: names, parts, the plain photo and many images at once."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from classifire.workspace.documents.project_file import load_project
from llmm_core import load
from llmm_core.classifier.explaining.legend import legend_of


def aligned(user, shapes, settings):
    user.open(shapes, settings)
    user.do("Train")
    user.do("Alignment")
    return user


def test_a_name_shows_everywhere_is_kept_and_can_be_undone(user, shapes, baseline, tmp_path):
    judgement = aligned(user, shapes, baseline).panel.judgement
    spot = judgement.regions.spots()[0]
    user.do("Densities")
    field = user.window.view("Densities").names[spot.density]
    QTest.keyClicks(field, "rim")
    QTest.keyClick(field, Qt.Key.Key_Return)
    user.do("Image")
    assert "rim" in [key.text for key in user.stage.legend.keys]
    assert "rim" in [line.text for line in user.stage.verdict.ledger.lines]
    QTest.mouseMove(
        user.canvas, user.patch_point(np.argmax(judgement.densities == spot.density)).toPoint()
    )
    assert user.canvas.pointed_name() == "rim"
    assert user.training.history and not user.workspace.outdated()
    user.do("Save model", model := tmp_path / "m.llmm")
    user.do("Save project", project := tmp_path / "p.classifire")
    for kept in (load(model), load_project(project).current.predictor):
        assert legend_of(kept, 0, judgement.label).name(spot.density) == "rim"
    user.do("Undo")
    assert "rim" not in [key.text for key in user.stage.legend.keys]
    user.do("Redo")
    for training, kept in (("Train further", True), ("Train", False)):
        user.do(training)
        assert ("rim" in [key.text for key in user.stage.legend.keys]) == kept


def test_a_held_key_shows_the_plain_photo(user, shapes, baseline):
    aligned(user, shapes, baseline).window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    (focus := user.window.images.grid).setFocus()
    tinted = user.canvas.grab().toImage()
    QTest.keyPress(focus, Qt.Key.Key_P)
    assert user.canvas.grab().toImage() != tinted
    QTest.keyRelease(focus, Qt.Key.Key_P)
    assert user.canvas.plain is None


def test_any_part_can_be_drawn_and_the_card_names_them_all(user, shapes, quick):
    judgement = aligned(user, shapes, quick).panel.judgement
    *shares, _bias, total = user.stage.verdict.ledger.lines
    assert shares[0].text == judgement.regions.legend.title and len(shares) == 4
    assert float(total.detail) == pytest.approx(
        judgement.evidence.sum() + judgement.bias, abs=0.051
    )
    user.choose(user.stage.parts, 3)
    judgement = user.panel.judgement
    vectors = judgement.explanation.observation.encoded.bags[1][0]
    expected = judgement.classifier.model.parts[3].codebook.align(vectors)[0]
    assert np.array_equal(judgement.densities[user.panel.owners == 1], expected)
    user.do("Side by side")
    assert [panel.judgement.part for panel in user.viewer.scene.panels] == [1, 1]


def test_many_images_export_as_a_figure_and_lead_to_each(user, shapes, quick, tmp_path):
    aligned(user, shapes, quick).do("Densities")
    tab = user.window.view("Densities")
    user.choose(tab.classes, "stripes")
    user.click(tab.views.buttons["many images"])
    samples = [aligned_image.sample for aligned_image in tab.sheet.aligned_images]
    assert len(set(samples)) == len(samples) > 4 and {s.label for s in samples} == {"stripes"}
    user.do("Figure as PNG", figure := tmp_path / "figure.png")
    assert Image.open(figure).size == (1920, 1080)
    user.click(tab.sheet, tab.sheet.boxes[2].center() + QPointF(1, 1))
    assert (user.window.tab, user.viewer.file) == ("Image", samples[2].source)
    assert (user.panel.judgement.label, user.panel.judgement.part) == ("stripes", tab.parts.value)
