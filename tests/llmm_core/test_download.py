"""Against a server on the loopback address."""

import hashlib
import logging
import threading

import numpy as np
import pytest
from huggingface_hub import constants

from llmm_core.download import Download
from llmm_core.errors import InputError
from llmm_core.progress import finish

CONTENTS = np.random.default_rng(0).bytes(1_500_000)


@pytest.fixture
def file(tmp_path):
    with (tmp_path / "file").open("x+b") as file:
        yield file


@pytest.fixture
def download(file_server):
    file_server.files["/file"] = CONTENTS
    sha256 = hashlib.sha256(CONTENTS).hexdigest()
    return Download("the file", [f"{file_server.url}/file"], sha256, len(CONTENTS), "or ask")


@pytest.mark.parametrize("resumes", [True, False])
def test_a_cut_transfer_is_completed_in_silence(download, file_server, file, caplog, resumes):
    file_server.cuts, file_server.resumes = [600_000, 0, 300_000], resumes
    seen, piece = [], constants.DOWNLOAD_CHUNK_SIZE
    with caplog.at_level(logging.WARNING):
        finish(download.into(file), seen.append)
    file.seek(0)
    assert file.read() == CONTENTS
    assert seen[-1].done == seen[-1].total == len(CONTENTS)
    assert len(file_server.requests) == 4 and file_server.requests[1][1]["Range"]
    assert not caplog.records and piece == constants.DOWNLOAD_CHUNK_SIZE


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("status", 503, "the server answered 503"),
        ("files", {"/file": CONTENTS[::-1]}, "what arrived is not the file"),
        ("cuts", [100] * 20, "check the internet connection"),
    ],
    ids=["refused", "another file", "always cut"],
)
def test_a_failure_is_explained(download, file_server, file, name, value, message):
    setattr(file_server, name, value)
    with pytest.raises(InputError, match=f"/file: .*{message}.*, or ask$"):
        finish(download.into(file))


def test_an_answer_that_is_too_long_is_not_stored(download, file_server, file):
    file_server.files["/file"] = 5 * CONTENTS
    with pytest.raises(InputError, match="not the file"):
        finish(download.into(file))
    assert file.tell() <= len(CONTENTS)


def test_no_server(download, file_server, file):
    file_server.shutdown()
    file_server.server_close()
    with pytest.raises(InputError, match="check the internet connection"):
        finish(download.into(file))


def test_cancelling_does_not_wait_for_a_silent_server(download, file_server, file):
    file_server.may_answer.clear()
    earlier, work = set(threading.enumerate()), download.into(file)
    assert next(each for each in work if each.total).total == len(CONTENTS)
    work.close()
    file.close()
    (thread,) = (each for each in set(threading.enumerate()) - earlier if each.name == "download")
    file_server.may_answer.set()
    thread.join(10)
    assert not thread.is_alive()
