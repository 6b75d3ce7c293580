"""Against a hub on the loopback address."""

import hashlib
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import platformdirs
import pytest
from huggingface_hub import constants

from llmm_core.errors import InputError
from llmm_core.features.backbones import DINOV2_SMALL, weights
from llmm_core.features.descriptors import Dinov2
from llmm_core.progress import finish

CONTENTS = bytes(range(256)) * 5000
TOY = replace(DINOV2_SMALL, sha256=hashlib.sha256(CONTENTS).hexdigest(), file_bytes=len(CONTENTS))
PINNED, MAIN = (
    f"/facebook/dinov2-small/resolve/{revision}/model.safetensors"
    for revision in (TOY.revision, "main")
)


@pytest.fixture(autouse=True)
def hub(file_server, monkeypatch, tmp_path):
    file_server.files = {PINNED: CONTENTS, MAIN: b"a later upload"}
    address = file_server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.delenv("CLASSIFIRE_WEIGHTS", raising=False)
    return file_server


@pytest.fixture
def path(tmp_path):
    """Where release 0.2 left the weights too."""
    return tmp_path / "cache" / "dinov2-small" / "model.safetensors"


def asked(hub):
    return [path for path, _ in hub.requests]


def test_the_named_revision_downloads_once(hub, path):
    assert [progress.done for progress in weights.fetch(TOY)][-1] == len(CONTENTS)
    assert path.read_bytes() == CONTENTS
    assert not list(weights.fetch(TOY))
    assert asked(hub) == [PINNED]


def test_a_mirror_with_the_main_branch_only_must_have_the_same_weights(hub, path):
    del hub.files[PINNED]
    with pytest.raises(InputError, match=r"not DINOv2.*CLASSIFIRE_WEIGHTS"):
        finish(weights.fetch(TOY))
    assert not list(path.parent.iterdir())
    hub.files[MAIN] = CONTENTS
    finish(weights.fetch(TOY))
    assert path.read_bytes() == CONTENTS


@pytest.mark.parametrize("kept", [CONTENTS, CONTENTS[:-1], b""], ids=["whole", "cut", "empty"])
def test_weights_that_are_there_are_downloaded_again_only_if_damaged(hub, path, kept):
    path.parent.mkdir(parents=True)
    path.write_bytes(kept)
    finish(weights.fetch(TOY))
    assert path.read_bytes() == CONTENTS
    assert bool(hub.requests) == (kept != CONTENTS)


def test_weights_in_the_hubs_own_cache_need_no_network(hub, path, tmp_path):
    snapshot = tmp_path / "hub" / "models--facebook--dinov2-small" / "snapshots" / TOY.revision
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").write_bytes(CONTENTS)
    finish(weights.fetch(TOY))
    assert path.read_bytes() == CONTENTS and not hub.requests


@pytest.mark.parametrize("offline", ["0", "1"])
def test_the_hubs_variables_are_obeyed_and_nothing_is_told_about_the_user(hub, tmp_path, offline):
    script = """
import os, pickle, sys
from llmm_core.features.backbones import weights
list(weights.fetch(pickle.load(sys.stdin.buffer)))
from huggingface_hub import constants
assert not constants.HF_HUB_DISABLE_TELEMETRY and "HF_HUB_DISABLE_TELEMETRY" not in os.environ
"""
    environment = {n: v for n, v in os.environ.items() if not ("TELEMETRY" in n or "TRACK" in n)}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "HF_HOME"], str(tmp_path))
    environment |= {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": offline, "HF_TOKEN": "secret"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=pickle.dumps(TOY), env=environment, capture_output=True)
    if offline == "1":
        assert b"unset HF_HUB_OFFLINE" in done.stderr and not hub.requests
    else:
        assert (done.returncode, done.stderr, asked(hub)) == (0, b"", [PINNED])
        headers = hub.requests[0][1]
        assert "Authorization" not in headers and ";" not in headers["User-Agent"]


def test_a_cancelled_download_leaves_nothing(hub, path):
    hub.may_answer.clear()
    work = weights.fetch(TOY)
    next(work)
    work.close()
    assert not list(path.parent.iterdir())


def test_weights_that_a_model_would_refuse_are_not_downloaded(hub):
    with pytest.raises(InputError, match="sha256"):
        finish(weights.fetch(TOY, "0" * 64))
    assert not hub.requests


def test_a_chosen_folder_without_weights_is_named_and_nothing_is_downloaded(
    hub, monkeypatch, tmp_path
):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path / "mine"))
    monkeypatch.setattr(weights, "is_installed", lambda: True)
    with pytest.raises(InputError, match=r"mine.model\.safetensors"):
        finish(Dinov2().ready())
    assert not hub.requests


def test_using_a_model_without_its_weights_says_how_to_get_them(hub):
    with pytest.raises(InputError, match=r"missing or damaged.*CLASSIFIRE_WEIGHTS"):
        TOY.tokens(None)
    assert not hub.requests


def test_a_missing_extra_says_how_to_get_it(hub, monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install onnxruntime"):
        finish(Dinov2().ready())
    assert not hub.requests
