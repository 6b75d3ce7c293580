"""Against a server on the loopback address. The real one is never contacted."""

import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

import platformdirs
import pytest

from classifire.examples import caltech
from llmm_core.errors import InputError
from llmm_core.progress import finish
from tests.helpers import files_in

TOP = "101_ObjectCategories"
WANTED = [f"{name}/image_000{n}.jpg" for name in caltech.CLASSES for n in (1, 2)]
UNWANTED = ["ant/image_0001.jpg", "Faces_easy/image_0001.jpg", "BACKGROUND_Google/tmp"]


def archive():
    inner, outer = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=inner, mode="w:gz") as tar:
        for name in [*WANTED, *UNWANTED, "Faces/../../stray.jpg"]:
            member = tarfile.TarInfo(f"{TOP}/{name}")
            member.size = len(name)
            tar.addfile(member, io.BytesIO(name.encode()))
        link = tarfile.TarInfo(f"{TOP}/Faces/link.jpg")
        link.type, link.linkname = tarfile.SYMTYPE, "image_0001.jpg"
        tar.addfile(link)
    with zipfile.ZipFile(outer, "w") as zipped:
        zipped.writestr(f"__MACOSX/caltech-101/._{TOP}.tar.gz", b"resource fork")
        zipped.writestr(f"caltech-101/{TOP}.tar.gz", inner.getvalue())
    return outer.getvalue()


@pytest.fixture(autouse=True)
def server(file_server, tmp_path, monkeypatch):
    body = file_server.files["/caltech.zip"] = archive()
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(caltech, "URL", f"{file_server.url}/caltech.zip")
    monkeypatch.setattr(caltech, "SHA256", hashlib.sha256(body).hexdigest())
    return file_server


def test_only_the_four_classes_are_unpacked_and_only_once(server, tmp_path):
    seen = []
    folder = finish(caltech.download_caltech(), seen.append)
    assert files_in(tmp_path).keys() == {
        Path("examples/caltech-101", n) for n in [*WANTED, "README.txt"]
    }
    assert all((folder / name).read_text() == name for name in WANTED)
    assert {each.stage.split()[0] for each in seen} == {"Downloading", "Unpacking"}
    assert finish(caltech.download_caltech()) == folder
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("status", 503, "the server answered 503"),
        (
            "files",
            {"/caltech.zip": b"<html>Please log in</html>"},
            "what arrived is not Caltech-101",
        ),
        ("cuts", [100] * 20, "check the internet connection"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(server, tmp_path, name, value, message):
    setattr(server, name, value)
    with pytest.raises(InputError, match=message):
        finish(caltech.download_caltech())
    assert not files_in(tmp_path)


def test_a_cancelled_download_leaves_nothing(server, tmp_path):
    server.may_answer.clear()
    work = caltech.download_caltech()
    next(work)
    work.close()
    assert list((tmp_path / "examples").iterdir()) == []
