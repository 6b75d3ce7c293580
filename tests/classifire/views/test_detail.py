import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QPushButton

from classifire.workspace.tasks.request import Mode
from llmm_core.features import describing


@pytest.fixture
def large(tmp_path, draw_shape):
    random = np.random.default_rng(0)
    for kind in ("rings", "stripes"):
        (folder := tmp_path / "large" / kind).mkdir(parents=True)
        for at in range(4):
            cv2.imwrite(
                str(folder / f"{at}.jpg"), cv2.resize(draw_shape(kind, random), (1300, 900))
            )
    return tmp_path / "large"


def test_large_pictures_get_an_offer_of_detail_and_a_drawn_region(user, large):
    user.drop(large)
    while "times smaller" not in user.notice:
        assert user.notice
        user.window.notices._close()
    (keep,) = (b for b in user.window.notices.findChildren(QPushButton) if b.isVisible())
    user.click(keep)
    chooser = user.window.detail.chooser
    assert "1,300 × 900" in chooser.summary.text() and "lost" in chooser.summary.text()
    chooser.keep.click()
    chooser.detail.setValue(24)
    box = chooser.canvas.to_screen(QRectF(0.25, 0.1, 0.7, 0.8))
    user.drag(chooser.canvas, box.bottomRight(), box.center(), box.topLeft())
    image = user.workspace.settings.image
    assert image.detail == 24 and image.region == pytest.approx((0.25, 0.1, 0.95, 0.9), abs=0.01)
    assert "tiles" in chooser.summary.text()
    assert user.panel.places[:, 0].min() > 0.24 * user.panel.picture.width
    user.window.commands.choose_preset("thesis-baseline")
    assert user.workspace.settings.image.region == image.region
    user.click(chooser.whole)
    assert user.workspace.settings.image.region == ()
    user.do("Undo")
    assert chooser.canvas.region.left() == image.region[0]


def test_small_pictures_get_no_offer(user, shapes):
    user.drop(shapes)
    assert "times smaller" not in user.notice


def test_looking_at_tiles_shows_progress_and_can_be_cancelled(user, large, quick, monkeypatch):
    user.open(large, quick)
    user.workspace.set("image.detail", 12)
    user.wait()
    user.viewer.select(0, 7)
    user.do("Train")
    user.viewer.set_mode(Mode.EVIDENCE)
    user.wait()
    judgement = user.panel.judgement
    expected = judgement.classifier.predict(user.viewer.file).scores
    assert judgement.explanation.verdict.scores == pytest.approx(expected)
    own_places, cancelled = describing._own_places, threading.Event()

    def slowly(*arguments):
        cancelled.wait(0.15)
        return own_places(*arguments)

    monkeypatch.setattr(describing, "_own_places", slowly)
    monkeypatch.setattr("llmm_core.features.tiling.thread_count", lambda: 1)
    bar = user.window.job_bars[-1]
    user.viewer.show(large / "stripes" / "2.jpg")
    user.qtbot.waitUntil(bar.isVisible, timeout=30_000)
    assert bar.text.text().startswith("Looking at tiles")
    bar.cancel.click()
    cancelled.set()
    user.wait()
    assert "cancelled" in user.viewer.problem and not bar.isVisible()
