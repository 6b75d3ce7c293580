"""The live camera, with a video in the place of the device. No test opens a real one."""

import threading
import time

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from classifire.workspace.camera import feed, live_camera, recording
from classifire.workspace.documents.project_file import load_project
from llmm_core import train
from llmm_core.data import video
from llmm_core.data.splits import assign_folds, hold_out
from llmm_core.registry import preset

KINDS = "rings", "crosses"


@pytest.fixture(scope="module")
def videos(tmp_path_factory, write_video):
    folder = tmp_path_factory.mktemp("videos")
    return {kind: write_video(folder / f"{kind}.avi", [kind] * 400, rate=50) for kind in KINDS}


@pytest.fixture
def cameras(monkeypatch):
    """The numbers of the cameras that were asked for. None of them opens."""
    asked, real = [], cv2.VideoCapture

    def capture(device, *more):
        if isinstance(device, int):
            asked.append(device)
            return real()
        return real(device, *more)

    monkeypatch.setattr(video.cv2, "VideoCapture", capture)
    return asked


@pytest.fixture
def view(user, cameras, monkeypatch):
    monkeypatch.setattr(recording, "FRAMES_A_SECOND", 50)
    user.window.activateWindow()
    user.do("Live camera")
    return user.window.view(user.window.tab)


def play(user, view, file):
    user.do("Live camera")
    user.answer(file)
    user.choose(view.devices, None)
    user.qtbot.waitUntil(lambda: view.camera.sight is not None)


def hold_key(user, view, frames=5):
    QTest.keyPress(view.pane.canvas, Qt.Key.Key_R)
    user.qtbot.waitUntil(lambda: len(view.camera.recording) >= frames)


def record(user, view, name):
    user.answer(name)
    user.click(view.recorder.add)
    hold_key(user, view)
    QTest.keyRelease(view.pane.canvas, Qt.Key.Key_R)
    user.wait()


def verdict(user, view):
    user.qtbot.waitUntil(lambda: bool(view.bars.bars), timeout=120_000)
    return view.camera.sight


def use(user, model, tmp_path):
    model.save(tmp_path / "model.llmm")
    user.drop(tmp_path / "model.llmm")


def test_the_camera_opens_only_when_asked_and_closes_when_out_of_sight(user, view, cameras, videos):
    assert view.isVisible() and view.camera.feed is None and not cameras
    user.click(view.switch)
    user.qtbot.waitUntil(lambda: not view.camera.on)
    assert cameras == [0] and "Camera 1 cannot be opened" in view.off.text.text()

    play(user, view, videos["rings"])
    assert view.pane.canvas.overlays[-1].text.startswith("●") and view.switch.text() == "Turn off"
    user.do("Results")
    user.qtbot.waitUntil(lambda: not view.camera.feed._thread.is_alive())
    user.do("Classify")
    assert view.off.isVisible() and not view.camera.on and cameras == [0]


@pytest.mark.parametrize("contents", [b"", b"no video"])
def test_a_damaged_video_is_named(user, view, tmp_path, contents):
    (tmp_path / "clip.mp4").write_bytes(contents)
    view.turn_on(tmp_path / "clip.mp4")
    user.qtbot.waitUntil(lambda: not view.camera.on)
    assert "clip.mp4: not a video" in view.off.text.text()


def test_recordings_become_a_model_that_judges_the_picture(user, view, videos, quick, tmp_path):
    for kind in KINDS:
        play(user, view, videos[kind])
        record(user, view, kind)
        assert "Only one recording" in view.recorder.advice.text()
        record(user, view, kind)
        record(user, view, kind)
    data = user.workspace.catalogue.splits.train
    groups = np.array([sample.group for sample in data.samples])
    folds, (rest, held) = assign_folds(data, 5, 0), hold_out(data, 0)
    assert len(set(groups)) == 6 and all(len(set(folds[groups == g])) == 1 for g in groups)
    assert held and not {s.group for s in held.samples} & {s.group for s in rest.samples}

    user.workspace.update(settings=quick)
    user.click(view.recorder.train)
    sight, model = verdict(user, view), user.workspace.result.predictor
    shown = sight.scene.panels[-1].judgement.explanation.verdict
    assert shown.scores == pytest.approx(model.predict(sight.frame.pixels).scores)
    assert view.title.text().startswith(shown.label) and view.pane.legend.keys
    user.qtbot.waitUntil(lambda: view.title.text().startswith("crosses"))

    user.do("Presentation")
    with user.qtbot.waitSignal(view.camera.saw):
        assert view.camera.on and view.pane.isVisible()
    user.do("Presentation")

    user.workspace.edit_data("move", lambda old: old.moved({data.sources[0]}, "test"))
    test = user.workspace.catalogue.splits.test
    assert test.sources == [s.source for s in data.samples if s.group == groups[0]]
    user.do("Save project", tmp_path / "work.classifire")
    saved = load_project(tmp_path / "work.classifire").catalogue
    assert {(s.source.image, s.labels, s.group) for _, s in saved.entries} == {
        (s.source.image, s.labels, s.group) for s in data.samples
    }


def test_a_recording_is_one_edit_and_survives_a_crash(user, view, videos):
    play(user, view, videos["rings"])
    record(user, view, "rings")
    first = user.workspace.catalogue
    record(user, view, "rings")
    user.do("Undo")
    assert user.workspace.catalogue is first
    autosave = user.session.documents._autosave.path

    def is_kept():
        assert autosave.exists()
        assert load_project(autosave).catalogue.by_file.keys() == first.by_file.keys()

    user.qtbot.waitUntil(is_kept, timeout=20_000)


@pytest.mark.parametrize("ending", ["tab", "window", "project", "lost device"])
def test_a_recording_that_is_cut_short_is_kept(user, view, videos, shapes, ending):
    play(user, view, videos["rings"])
    autosave = user.session.documents._autosave.path
    hold_key(user, view)
    {
        "tab": lambda: user.do("Results"),
        "window": user.window.close,
        "project": lambda: user.drop(shapes),
        "lost device": lambda: view.camera.feed.failed.emit("It was unplugged."),
    }[ending]()
    QTest.keyRelease(user.window, Qt.Key.Key_R)
    assert not view.camera.on
    user.session.documents.put_away()
    assert len(load_project(autosave).catalogue.by_label["class 1"]) >= 5


def test_a_slow_model_skips_frames_and_builds_no_lag(
    user, view, videos, shapes, toy_task, monkeypatch, tmp_path
):
    use(user, train(shapes, preset("colours")), tmp_path)
    judge, may_answer, shown = live_camera.whole_scene, threading.Event(), []
    monkeypatch.setattr(live_camera, "whole_scene", lambda *a: may_answer.wait(20) and judge(*a))
    play(user, view, videos["rings"])
    for _ in range(10):
        user.qtbot.waitSignal(view.camera.saw).wait()
    newest = view.camera.sight.frame.time
    view.camera.saw.connect(lambda: view.bars.bars and shown.append(view.camera.sight.frame.time))
    may_answer.set()
    user.qtbot.waitUntil(lambda: len(shown) > 1)
    assert shown[0] < newest <= shown[1] <= time.monotonic()


def test_a_detector_draws_its_boxes_on_a_real_video(user, view, detector, public_data, tmp_path):
    use(user, detector, tmp_path)
    play(user, view, public_data / "bottles.mp4")
    user.qtbot.waitUntil(
        lambda: view.camera.sight.scene.panels[-1].prediction is not None, timeout=120_000
    )
    sight = view.camera.sight
    assert max(sight.frame.pixels.shape) <= feed.LONGEST_SIDE
    assert sight.scene.panels[-1].prediction.labels == detector.predict(sight.frame.pixels).labels


def test_a_crash_while_the_key_is_held_keeps_the_frames_so_far(user, view, videos, monkeypatch):
    monkeypatch.setattr(live_camera, "_AUTOSAVE_SECONDS", 0)
    monkeypatch.setattr(live_camera, "MOST_FRAMES", 10**6)
    play(user, view, videos["rings"])
    QTest.keyPress(view.pane.canvas, Qt.Key.Key_R)
    file = user.session.documents._autosave.path
    user.qtbot.waitUntil(lambda: file.exists() and len(load_project(file).catalogue.entries) >= 3)
    assert view.camera.recording is not None and user.workspace.catalogue is None
    QTest.keyRelease(view.pane.canvas, Qt.Key.Key_R)
    assert user.workspace.undo.count() == 1
