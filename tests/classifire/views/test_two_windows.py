"""One project in two windows or processes: the work of neither is lost."""

import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from classifire.workspace.documents.project_file import load_project
from classifire.workspace.documents.recovery import unsaved_work


@pytest.fixture
def other(user, qtbot, monkeypatch):
    second = type(user)(qtbot, monkeypatch)
    yield second
    second.window.close()
    second.wait()
    second.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def path(user, photos, quick):
    user.open(photos, quick)
    user.do("Save project", saved := photos.parent / "shapes.classifire")
    return saved


def added_classes(path):
    return set(load_project(path).catalogue.classes) - {"crosses", "rings", "stripes"}


def kept_aside():
    return sorted(sorted(added_classes(each.path)) for each in unsaved_work())


def test_the_second_save_goes_beside_the_first(user, other, path):
    other.drop(path)
    user.do("Train")
    user.do("Add class", "first")
    user.do("Save project")
    other.do("Add class", "second")
    other.do("Save project")
    copy = path.with_name("shapes (2).classifire")
    assert copy.name in other.notice and not other.window.isWindowModified()
    assert other.window.windowTitle().startswith("shapes (2)")
    for window, name in ((user, "third"), (other, "fourth")):
        window.do("Add class", name)
        window.do("Save project")
    assert (added_classes(path), added_classes(copy)) == ({"first", "third"}, {"second", "fourth"})
    assert len(load_project(path).results) == 1
    assert set(path.parent.iterdir()) == {path, copy, path.with_name("photos")}


@pytest.mark.parametrize("command", ["Save project", "Save project as"])
def test_a_file_that_another_program_wrote_stays(user, path, command):
    path.write_bytes(b"what a syncing program left")
    user.do("Add class", "mine")
    user.do(command, path)
    assert path.read_bytes() == b"what a syncing program left"
    assert added_classes(path.with_name("shapes (2).classifire")) == {"mine"}


def test_a_file_that_was_only_touched_or_removed_is_saved_in_place(user, path):
    for name, act in (("a", path.touch), ("b", path.unlink)):
        act()
        user.do("Add class", name)
        user.do("Save project")
    assert list(path.parent.glob("*.classifire")) == [path] and added_classes(path) == {"a", "b"}


def test_processes_that_save_at_once_all_keep_their_work(path):
    script = """
import sys
from dataclasses import replace
from pathlib import Path
from classifire.workspace.documents.opening import open_any
from llmm_core import Cache
from llmm_core.progress import finish
opened = finish(open_any(Path(sys.argv[1]), Cache()))
project = replace(opened.project, catalogue=opened.project.catalogue.with_class(sys.argv[2]))
print(flush=True)
input()
opened.file.save(project)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    children = [subprocess.Popen([sys.executable, "-c", script, path, n], **pipes) for n in "abc"]
    for child in children:
        assert child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    for child in children:
        child.communicate()
    files = path.parent.glob("*.classifire")
    assert sorted(name for file in files for name in added_classes(file)) == ["a", "b", "c"]


def test_a_project_that_save_as_replaces_can_be_recovered(user, other, path, photos):
    other.drop(photos)
    other.do("Add class", "replaced")
    other.do("Save project", taken := path.with_name("taken.classifire"))
    user.do("Save project as", taken)
    assert added_classes(taken) == set() and kept_aside() == [["replaced"]]


@pytest.mark.parametrize("fate", ["replaced", "removed"])
def test_saved_work_that_others_destroyed_is_kept_on_leaving(user, path, tmp_path, fate):
    older = shutil.copy(path, tmp_path / "older")
    user.do("Add class", "mine")
    user.do("Save project")
    shutil.copy(older, path) if fate == "replaced" else path.unlink()
    user.window.close()
    assert kept_aside() == [["mine"]]


def test_two_windows_that_restore_the_same_work_keep_their_own(user, other, path, shapes):
    user.do("Add class", "old")
    user.drop(shapes)
    (unsaved,) = unsaved_work()
    for window in (user, other):
        window.session.documents.recover(unsaved)
        window.wait()
    for window, name in ((user, "first"), (other, "second")):
        window.do("Add class", name)
        window.session.documents.autosave()
        window.wait()
    user.window.close()
    other.window.close()
    assert kept_aside() == [["first", "old"], ["old", "second"]]


def test_work_that_another_window_has_restored_is_not_discarded(user, other, path, shapes):
    user.do("Add class", "old")
    user.drop(shapes)
    discard = dict(user.window.notices.notice.actions)["Discard"]
    other.session.documents.recover(unsaved_work()[0])
    other.wait()
    user.answer(True)
    discard()
    assert "was not deleted" in user.notice
    other.window.close()
    assert kept_aside() == [["old"]]
    user.window.advice.discard(unsaved_work())
    assert kept_aside() == []
