"""File > Examples, against a server on the loopback address. The real one is never contacted."""

import hashlib
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import platformdirs
import pytest

from classifire.examples import caltech


@pytest.fixture
def served(tmp_path, monkeypatch, shapes):
    """The archive on the server, with drawn shapes in the place of photographs."""
    (folder := tmp_path / "served").mkdir()
    with tarfile.open(inner := tmp_path / "101_ObjectCategories.tar.gz", "w:gz") as tar:
        for at, file in enumerate(sorted(shapes.glob("train/*/*.png"))[:40]):
            tar.add(file, f"101_ObjectCategories/{[*caltech.CLASSES][at % 4]}/image_{at:04}.jpg")
    with zipfile.ZipFile(archive := folder / "caltech.zip", "w") as zipped:
        zipped.write(inner, f"caltech-101/{inner.name}")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
        monkeypatch.setattr(caltech, "URL", f"http://127.0.0.1:{server.server_port}/caltech.zip")
        monkeypatch.setattr(caltech, "SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())
        yield archive
        server.shutdown()


def test_caltech_is_downloaded_and_opened_after_a_failure_that_is_explained(served, user):
    user.do("Synthetic example")
    project, contents = user.workspace.project, served.read_bytes()
    served.unlink()
    user.do("Caltech-101 (download)")
    assert user.workspace.project is project and "404" in user.notice
    served.write_bytes(contents)
    user.do("Caltech-101 (download)")
    catalogue = user.workspace.catalogue
    assert len(catalogue.entries) == 40 and len(catalogue.classes) == 4
    assert user.viewer.scene.file in catalogue.by_file
