"""The menu entry and the file types, as GLib reads them."""

import shutil
import subprocess
import sys

import pytest

from classifire.__main__ import main
from classifire.desktop.file_types import FILE_TYPES
from classifire.workspace.project import project
from llmm_core.task import storage

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it would change the real desktop")
needs_glib = pytest.mark.skipif(
    not (shutil.which("gio") and shutil.which("update-mime-database")), reason="needs a desktop"
)


@pytest.fixture(autouse=True)
def share(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    return tmp_path / "share"


@pytest.fixture
def install_in(tmp_path, monkeypatch):
    """Puts a window's program, which prints its arguments, into a folder of that name."""

    def install(name):
        program = tmp_path / name / "classifire-window"
        program.parent.mkdir()
        program.write_text('#!/bin/sh\nprintf "%s\\n" "$0" "$@"\n')
        program.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(program.with_name("classifire")))
        assert main(["desktop"]) == 0
        return program

    return install


def gio(*words):
    return subprocess.run(["gio", *words], capture_output=True, text=True, check=True).stdout


def test_the_file_types_are_those_that_are_saved():
    assert {kind.suffix for kind in FILE_TYPES} == {project.SUFFIX, storage.SUFFIX}


@needs_glib
@pytest.mark.parametrize("folder", ["plain", "Meine Käfer", "a \"b\" $c `d` \\e 'f' ;g"])
def test_the_entry_starts_the_window_on_a_file(install_in, share, tmp_path, folder):
    install_in("before it was moved")
    program, file = install_in(folder), tmp_path / "my 100% model.llmm"
    started = gio("launch", share / "applications" / "classifire.desktop", file)
    assert started.splitlines() == [str(program), str(file)]


@needs_glib
def test_files_have_their_type_until_it_is_removed(install_in, tmp_path):
    install_in("app")
    files = {
        kind.media_type: shutil.move(
            shutil.make_archive(tmp_path / "zip", "zip", tmp_path / "app"),
            tmp_path / f"saved{kind.suffix}",
        )
        for kind in FILE_TYPES
    }
    assert all(media_type in gio("info", file) for media_type, file in files.items())
    assert main(["desktop", "--remove"]) == 0
    assert not any(media_type in gio("info", file) for media_type, file in files.items())


def test_removing_takes_only_its_own_files(install_in, share):
    assert main(["desktop", "--remove"]) == 0 and not share.exists()
    install_in("app")
    assert len(list(share.rglob("classifire.*"))) == 3
    (other := share / "applications" / "other.desktop").touch()
    assert main(["desktop", "--remove"]) == 0
    assert other.exists() and not list(share.rglob("*classifire*"))


def test_a_folder_that_cannot_be_written_is_named(share, capsys):
    share.touch()
    assert main(["desktop"]) == 1 and str(share) in capsys.readouterr().err
