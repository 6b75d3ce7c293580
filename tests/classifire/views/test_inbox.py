"""A video and a watched folder under Classify."""

import shutil

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from classifire.__main__ import main
from classifire.views.camera.watch_bar import WatchBar
from classifire.views.kit import dialogs
from llmm_core import open_data
from llmm_core.batches import arrivals
from tests.helpers import rows_of


def table(path):
    return [(row["file"], row["time"], row["p_rings"]) for row in rows_of(path)]


def test_a_video_is_listed_saved_and_learned_from(trained, write_video, tmp_path, monkeypatch):
    user, rows = trained, lambda: trained.session.predictions.rows
    clip = write_video(tmp_path / "work" / "clip.avi", ["rings"] * 20, rate=10)
    user.answer(clip)
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "0,5")
    next(each for each in user.window.actions() if "video" in each.text()).trigger()
    user.wait()
    assert [row.file.seconds for row in rows()] == [0, 0.5, 1, 1.5]
    np.testing.assert_array_equal(user.viewer.scene.photo, user.viewer.file.contents())

    user.session.review.save_table(tmp_path / "window.csv")
    user.do("Save model", model := tmp_path / "model.llmm")
    main(["predict", str(model), str(clip), "--every=0.5", "--out", str(tmp_path / "command.csv")])
    assert table(tmp_path / "window.csv") == table(tmp_path / "command.csv")

    user.session.review.accept(rows()[:2], "rings")
    user.wait()
    user.do("Save project", tmp_path / "work" / "p.classifire")
    moved = (tmp_path / "work").rename(tmp_path / "moved")
    user.drop(moved / "p.classifire")
    user.do("Classify")
    assert [(row.file.video, row.bare.readable) for row in rows()] == [
        (moved / "clip.avi", True)
    ] * 4
    user.do("Labels as CSV", tmp_path / "labels.csv")
    groups = [sample.group for sample in open_data(tmp_path / "labels.csv").train.samples]
    assert [group for group in groups if group] == [groups[-1]] * 2

    user.drop(moved / "clip.avi")
    assert [row.file.seconds for row in rows()] == [0, 1]


def test_a_watched_folder_fills_the_list_once(trained, shapes, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLING", 0.02)
    user, folder, predictions = trained, tmp_path / "in", trained.session.predictions
    user.session.inbox._timer.setInterval(25)

    def put(kind, name, expected):
        shutil.copyfile(shapes / "test" / kind / "0.png", folder / name)
        listed = lambda: {row.file.name: row.bare.label for row in predictions.rows}  # noqa: E731
        user.qtbot.waitUntil(lambda: listed() == expected, timeout=30_000)
        assert len(predictions.rows) == len(expected)

    folder.mkdir()
    user.do("Watch a folder", folder)
    bar = user.window.view("Classify").findChild(WatchBar)
    assert bar.isVisible() and str(folder) in bar.text.text()
    put("rings", "a.png", {"a.png": "rings"})
    user.wait()
    put("stripes", "b.png", {"a.png": "rings", "b.png": "stripes"})
    user.wait()
    assert user.viewer.file.name == "a.png"

    user.do("Save project", tmp_path / "p.classifire")
    user.drop(tmp_path / "p.classifire")
    assert user.session.inbox.folder is None
    user.do("Watch a folder", folder)
    put("rings", "c.png", {"a.png": "rings", "b.png": "stripes", "c.png": "rings"})
    put("stripes", "a.png", {"a.png": "stripes", "b.png": "stripes", "c.png": "rings"})
    user.click(bar.stop)
    assert not bar.isVisible()


@pytest.mark.parametrize("saved", [False, True])
def test_after_a_restart_the_watch_goes_on_with_no_row_lost_or_doubled(
    trained, shapes, tmp_path, monkeypatch, saved
):
    monkeypatch.setattr(arrivals, "SETTLING", 0.02)
    folder = tmp_path / "in"

    def listed(user):
        return sorted(row.file.name for row in user.session.predictions.rows)

    folder.mkdir()
    shutil.copyfile(shapes / "test/rings/0.png", folder / "before.png")
    trained.do("Watch a folder", folder)
    trained.qtbot.waitUntil(lambda: listed(trained) == ["before.png"], timeout=30_000)
    if saved:
        trained.do("Save project", tmp_path / "line.classifire")
    trained.window.close()
    shutil.copyfile(shapes / "test/rings/1.png", folder / "meanwhile.png")

    user = type(trained)(trained.qtbot, monkeypatch)
    user.qtbot.addWidget(user.window)
    user.window.advice.offer_recovery()
    user.wait()
    user.click(user.window.notices.findChild(QPushButton))
    bar = user.window.view("Classify").findChild(WatchBar)
    assert user.session.inbox.folder is None and str(folder) in bar.text.text()
    user.click(bar.resume)
    user.qtbot.waitUntil(lambda: listed(user) == ["before.png", "meanwhile.png"], timeout=30_000)
    user.click(bar.stop)
    assert user.workspace.project.watched is None and not bar.isVisible()
