"""What a drop does, wherever it lands and whatever comes with it."""

import shutil
import threading

import pytest
from PySide6.QtCore import QPoint, QPointF

from classifire.workspace.predicting import predictions


@pytest.fixture
def new(shapes, tmp_path):
    """Five images without labels, and a note."""
    folder = shutil.copytree(shapes / "test/rings", tmp_path / "new")
    (folder / "A note.txt").write_text("from Tuesday")
    return folder


@pytest.mark.parametrize("as_folder", [True, False])
def test_new_images_are_classified_and_the_project_stays(trained, new, as_folder):
    project = trained.workspace.project
    trained.drop(*([new] if as_folder else sorted(new.iterdir())))
    assert trained.workspace.result is project.current and trained.window.tab == "Classify"
    assert len(trained.window.view("Classify").listed) == 5


@pytest.mark.parametrize("height", [0.02, 0.3, 0.98])
def test_a_folder_becomes_a_class_anywhere_on_the_list(user, photos, new, height):
    user.drop(photos)
    images = user.window.images
    images.search.setText("12.png")
    point = images.mapTo(user.window, QPoint(40, round(height * images.height())))
    user.drop(new, at=QPointF(point))
    assert user.workspace.catalogue.classes == ("crosses", "new", "rings", "stripes")


def test_train_and_test_folders_are_one_data_set(user, shapes):
    user.drop(shapes / "train", shapes / "test")
    splits = user.workspace.catalogue.splits
    assert (len(splits.train.classes), len(splits.train), len(splits.test)) == (3, 45, 15)


def test_other_data_says_that_the_work_was_kept_and_then_what_is_wrong(trained, photos):
    (photos / "rings/torn.png").touch()
    (photos / "rings/worn.png").touch()
    trained.drop(photos)
    restore = dict(trained.window.notices.notice.actions)["Restore"]
    trained.window.notices._timer.timeout.emit()
    assert "torn.png" in trained.notice and "1 more" in trained.notice
    restore()
    trained.wait()
    assert trained.workspace.result.number == 1


def test_an_empty_pile_shows_no_image_and_new_images_are_all_listed(trained, new):
    trained.drop(new)
    tab = trained.window.view("Classify")
    trained.choose(tab.pile, "unreadable")
    assert trained.viewer.scene is None and not tab.accept.isEnabled()
    trained.drop(new / "0.png")
    assert trained.viewer.scene.file == new / "0.png"
    trained.do("Runs")
    trained.do("Image")
    assert trained.viewer.scene.file in trained.workspace.catalogue.by_file


def test_a_cancelled_list_says_so_and_stays_as_it_is_shown(trained, new, monkeypatch):
    inbox, gate = trained.session.predictions, threading.Event()
    filling = predictions._filling

    def held(listing, paths, rows, ended):
        for progress in filling(listing, paths, rows, ended):
            yield progress
            if len(rows) == 2:
                gate.wait()

    monkeypatch.setattr(predictions, "_filling", held)
    trained.window.commands.classify([new])
    trained.qtbot.waitUntil(lambda: len(inbox.rows) == 2, timeout=60_000)
    written = inbox.rows
    inbox.jobs.cancel()
    gate.set()
    trained.qtbot.waitUntil(lambda: len(written) == 3)
    summary = trained.window.view("Classify").summary
    assert summary.text().startswith("Stopped at 2 images") and len(inbox.rows) == 2
    trained.drop(new)
    assert summary.text().startswith("5 images")
