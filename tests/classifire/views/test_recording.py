"""A lecturer records a lesson on their own images, and a student opens its file."""

import gc
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from classifire.workspace.documents.recovery import unsaved_work
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.painting import marks_on
from classifire.workspace.teaching import lesson_file
from classifire.workspace.teaching.lesson import Lesson, LessonStep
from llmm_core.cache import Cache
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Box, Dataset, Sample, Splits
from llmm_core.data.marks.marks import Brush, painted
from llmm_core.features.backbones import weights
from llmm_core.progress import finish
from llmm_core.registry import preset
from llmm_core.user_folders import cache_folder


def add_step(user, text):
    QTest.keyClicks(field := user.window.lesson.recorder.text, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    user.wait()


def in_view(user):
    viewer, judgement = user.viewer, user.panel.judgement
    return (
        *(user.window.tab, viewer.scene.mode, len(viewer.scene.panels), viewer.file.name),
        *(viewer.patch and viewer.patch[1:], viewer.eraser.erased, user.stage.eraser.isChecked()),
        user.training.step and user.training.step.number,
        user.panel.places.tolist(),
        judgement and (judgement.label, judgement.evidence.tolist()),
    )


@pytest.fixture
def recording(user, photos, baseline, tmp_path):
    user.open(photos, baseline)
    user.do("Record a lesson", tmp_path / "Week 3.lesson")
    return user


@pytest.fixture
def handout(recording, tmp_path):
    add_step(recording, "Look.")
    recording.click(recording.window.lesson.recorder.done)
    return tmp_path / "Week 3.lesson"


@pytest.fixture
def scenes_with_marks(shapes):
    look, ignore = (painted(None, each, np.eye(9, dtype=bool)) for each in list(Brush)[1:])
    samples = tuple(
        Sample(file, (), group=f"take {at // 2}", marks=look if at == 1 else None).with_boxes(
            [Box("ring", 3, 4, 20 + at, 30, at == 2)]
        )
        for at, file in enumerate(sorted(shapes.glob("test/rings/*")))
    )
    data = Dataset(samples, ("ring",), "tags", shared_marks=ignore)
    return Catalogue(Splits(finish(scan(data, Cache()))))


def rewritten(path, change):
    """A copy of a lesson's file, after `change` has had its document."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy := path.with_stem("other"), "w") as new:
        for name in old.namelist():
            contents = old.read(name)
            if name == "contents.json":
                change(tree := json.loads(contents))
                contents = json.dumps(tree)
            new.writestr(name, contents)
    return copy


def test_a_student_sees_what_the_lecturer_saw_without_the_lecturers_files(
    recording, photos, tmp_path
):
    user, seen = recording, []

    def record(text):
        user.wait()
        seen.append((text, in_view(user)))
        add_step(user, text)

    user.viewer.show(photos / "rings" / "3.png")
    user.wait()
    user.viewer.select(0, 7)
    bar = user.window.lesson.recorder
    bar.choices.aboutToShow.emit()
    user.pick(bar.choices, "Points and patches: Count")
    record("<b>Points</b>")
    user.workspace.set("densities", 2)
    user.do("Train")
    user.training.replay(1)
    record("Early")
    user.training.replay(None)
    user.do("Side by side")
    record("Both")
    user.do("Side by side")
    user.do("Evidence")
    user.click(user.stage.eraser)
    user.click(user.stage.strongest)
    record("Erased")
    user.click(bar.done)
    path = tmp_path / "Week 3.lesson"
    assert "Hand out this file" in user.notice and not user.window.lesson.isVisible()
    assert str(photos.parent).encode() not in path.read_bytes()

    shutil.rmtree(photos)
    user.do("Synthetic example")
    user.drop(path)
    card = user.window.lesson
    assert card.heading.text() == "Week 3, 1 of 4" and card.text.textFormat().name == "PlainText"
    assert list(card.fields) == ["features.0.points.0.count"]
    for text, view in seen:
        assert (card.text.text(), in_view(user)) == (text, view)
        user.do("Go on")
    assert not card.isVisible() and len(user.workspace.project.results) == 1


def test_steps_are_replaced_moved_and_deleted_and_the_file_follows(recording, tmp_path):
    user, bar = recording, recording.window.lesson.recorder
    for text in "abc":
        add_step(user, text)
    user.choose(bar.steps, 2)
    user.click(bar.up)
    add_step(user, "!")
    user.choose(bar.steps, 0)
    user.click(bar.remove)
    QTest.keyClicks(bar.text, "typed last")
    user.click(bar.done)
    user.do("Open a lesson", tmp_path / "Week 3.lesson")
    card = user.window.lesson
    assert [step.text for step in card.player.lesson.steps] == ["c!", "b", "typed last"]
    user.click(card.edit)
    user.choose(bar.steps, 3)
    add_step(user, "more")
    user.do("Open a lesson", tmp_path / "Week 3.lesson")
    assert card.heading.text() == "Week 3, 1 of 4"


def test_marks_boxes_and_groups_come_along(scenes_with_marks, tmp_path):
    def facts(catalogue):
        samples = [(role, s.key, s.labels, s.boxes, s.marks) for role, s in catalogue.entries]
        groups = [entry.sample.group for entry in catalogue.entries]
        return samples, [groups.index(each) for each in groups], marks_on(catalogue, None)

    step = LessonStep(text="", data="own", settings=preset("detector"))
    lesson = Lesson("Boxes", (step,), {"own": scenes_with_marks})
    lesson_file.save_lesson(lesson, path := tmp_path / "boxes.lesson")
    opened = finish(lesson_file.load_lesson(path, Cache()))
    assert opened.steps == lesson.steps and facts(opened.data["own"]) == facts(scenes_with_marks)


def test_a_run_that_settings_cannot_repeat_is_not_recorded(recording):
    for entry in ("One step", "Stop and keep"):
        recording.do(entry)
    add_step(recording, "Stopped")
    assert "cannot repeat" in recording.notice and not recording.window.lesson.player.lesson.steps


def test_too_many_bytes_are_refused_both_ways(handout, user, monkeypatch):
    before = handout.read_bytes()
    monkeypatch.setattr(lesson_file, "MOST_BYTES", 1000)
    monkeypatch.setattr(lesson_file, "_MOST_TEXT_BYTES", 0)
    user.do("Record a lesson", handout)
    add_step(user, "Large")
    assert "fewer or smaller images" in user.notice and handout.read_bytes() == before
    user.drop(handout)
    assert "holds up to" in user.notice


def test_whatever_a_lesson_calls_its_images_they_stay_images_in_the_cache(handout, user):
    names = ["../../up.png", "/tmp/root.png", "run.bat", "C:\\a.exe", "", "a\0.png", "x" * 999]

    def rename(tree):
        tree["lesson"]["names"][: len(names)] = names

    user.drop(rewritten(handout, rename))
    files = [Path(source).resolve() for source in user.workspace.catalogue.by_file]
    assert len(files) == 45 and {file.suffix for file in files} == {".png", ".image"}
    assert {file.parents[2] for file in files} == {cache_folder("examples/lessons").resolve()}


def test_a_damaged_lesson_is_refused_and_the_project_stays(handout, user):
    def step(tree):
        return tree["lesson"]["steps"][0]

    def train(tree):
        return tree["lesson"]["data"]["0"]["train"]

    changes = [
        lambda tree: step(tree).update(run="import os"),
        lambda tree: step(tree).update(data="elsewhere"),
        lambda tree: step(tree)["settings"]["model"].update(densities=-1),
        lambda tree: train(tree)["samples"][0].update(image="/etc/passwd"),
        lambda tree: train(tree)["samples"][0].update(image=999),
        lambda tree: train(tree)["samples"][0].update(labels=["unknown"]),
        lambda tree: train(tree).update(samples=[]),
        lambda tree: tree["lesson"].update(steps=[]),
        lambda tree: tree.update(images=tree["images"][:1] * 45),
        lambda tree: tree.update(format=99),
        lambda tree: tree.update(kind="model"),
    ]
    project = user.workspace.project
    for change in changes:
        user.window.notices.dismiss()
        user.drop(path := rewritten(handout, change))
        assert user.notice.startswith(str(path)) and user.workspace.project is project
    user.drop(rewritten(handout, changes[0]))
    assert "steps.0.run" in user.notice
    for contents in (b"", handout.read_bytes()[:5000], np.arange(99).tobytes()):
        path.write_bytes(contents)
        user.drop(path)
        assert "not a ClassiFIRE lesson" in user.notice and user.workspace.project is project


def test_a_step_that_names_what_is_not_there_shows_the_rest(handout, user):
    odd = {"image": "gone", "mode": "none", "label": "none", "part": 9, "patch": [7, 10**9]}
    odd |= {"train": True, "replay": "never", "erased": [10**9], "controls": {"none": True}}
    user.drop(rewritten(handout, lambda tree: tree["lesson"]["steps"][0].update(odd)))
    assert user.window.lesson.text.text() == "Look." and user.panel.judgement


def test_a_lesson_asks_before_it_downloads(handout, user, monkeypatch):
    monkeypatch.setattr(weights, "is_installed", lambda: True)
    monkeypatch.setattr(weights, "is_downloaded", lambda _: False)
    deep = {"train": True, "settings": preset("deep").model_dump(mode="json")}
    project = user.workspace.project
    user.drop(rewritten(handout, lambda tree: tree["lesson"]["steps"][0].update(deep)))
    assert "will download" in user.notice and user.workspace.project is project


@pytest.mark.parametrize("work", ["none", "saved", "unsaved"])
def test_its_images_stay_on_the_disk_only_if_a_project_needs_them(handout, user, tmp_path, work):
    user.drop(handout)
    earlier, file = len(unsaved_work()), user.workspace.catalogue.first_file
    user.workspace.set("densities", 2)
    user.window.lesson.player.end()
    assert file.exists()
    if work == "saved":
        user.do("Save project", tmp_path / "own.classifire")
    elif work == "unsaved":
        user.workspace.edit_data("add class", lambda data: data.with_class("mine"))
    user.do("Synthetic example")
    gc.collect()
    assert file.exists() == file.parents[1].exists() == (work != "none")
    assert len(unsaved_work()) == earlier + (work == "unsaved")
