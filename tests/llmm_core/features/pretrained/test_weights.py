import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from llmm_core.errors import InputError
from llmm_core.features.descriptors import Dinov2
from llmm_core.features.pretrained import weights
from llmm_core.progress import finish

CONTENTS = bytes(range(256)) * 5000


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENTS)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.visits, server.status, server.body = 0, 200, CONTENTS
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.delenv("CLASSIFIRE_WEIGHTS", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(weights, "URL", f"http://127.0.0.1:{server.server_port}/weights")
        monkeypatch.setattr(weights, "PUBLISHED_SHA256", hashlib.sha256(CONTENTS).hexdigest())
        monkeypatch.setattr(weights, "PUBLISHED_BYTES", len(CONTENTS))
        monkeypatch.setattr(weights, "cache_folder", lambda: tmp_path / "cache")
        yield server
        server.shutdown()


def test_weights_download_once_with_progress(server):
    done = [progress.done for progress in weights.fetch("")]
    assert done[0] == 0 < done[1] < done[-1] == len(CONTENTS)
    assert weights.weights_path().read_bytes() == CONTENTS
    assert not list(weights.fetch(""))
    assert server.visits == 1


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(404, b"", "404"), (200, CONTENTS[::-1], "not DINOv2"), (200, b"cut", "internet connection")],
    ids=["missing", "other", "broken off"],
)
def test_a_failed_download_is_explained_and_leaves_nothing(server, status, body, cause):
    server.status, server.body = status, body
    with pytest.raises(InputError, match=f"{cause}.*CLASSIFIRE_WEIGHTS"):
        finish(weights.fetch(""))
    assert not list(weights.cache_folder().iterdir())


def test_a_cancelled_download_leaves_nothing():
    work = weights.fetch("")
    next(work), next(work)
    work.close()
    assert not list(weights.cache_folder().iterdir())


def test_weights_that_a_model_would_refuse_are_not_downloaded(server):
    with pytest.raises(InputError, match="sha256"):
        finish(weights.fetch("0" * 64))
    assert server.visits == 0


def test_a_chosen_folder_without_weights_is_named_and_nothing_is_downloaded(
    server, monkeypatch, tmp_path
):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path / "mine"))
    monkeypatch.setattr(weights, "is_installed", lambda: True)
    with pytest.raises(InputError, match=r"mine.model\.safetensors"):
        finish(Dinov2().ready())
    assert server.visits == 0


def test_a_damaged_download_is_refused(monkeypatch):
    monkeypatch.setattr(weights, "is_installed", lambda: True)
    finish(weights.fetch(""))
    weights.weights_path().write_bytes(CONTENTS[:-1])
    with pytest.raises(InputError, match="damaged"):
        finish(Dinov2().ready())


def test_a_missing_extra_says_how_to_get_it(server, monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
        finish(Dinov2().ready())
    assert server.visits == 0
