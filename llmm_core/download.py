"""The one downloader. huggingface_hub resumes a cut transfer, and obeys its offline mode.

Its `hf_hub_download` serves the Hub alone, and reports on the machine unless telemetry is turned
off for the whole process. Its `http_get` takes any address, and sends neither that nor a token.
"""

import hashlib
import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work
from llmm_core.shared_setting import SharedSetting

_THREAD_NAME = "download"
_SECONDS_BETWEEN_YIELDS = 0.1
_PIECE_BYTES = 1 << 18


@dataclass(frozen=True)
class Download:
    #: What it is, for messages.
    title: str
    #: If the server refuses one, the next is tried.
    urls: Sequence[str]
    sha256: str
    most_bytes: int
    #: What the user can do if it fails, beginning with "or".
    other_way: str = ""

    def into(self, file: BinaryIO) -> Work[None]:
        """Fill the new `file`, which must be readable too. Closing it ends the transfer."""
        from huggingface_hub.errors import HfHubHTTPError

        for url in self.urls:
            error = yield from self._transfer(url, file)
            if not isinstance(error, HfHubHTTPError):
                break
        if error:
            raise self._explained(url, error) from error
        file.seek(0)
        if hashlib.file_digest(cast(Any, file), "sha256").hexdigest() != self.sha256:
            raise self._explained(url, _WrongFileError())

    def _transfer(self, url: str, file: BinaryIO) -> Work[BaseException | None]:
        """The library cannot pause, so it runs on a thread."""
        from huggingface_hub.file_download import http_get

        file.seek(0)
        file.truncate()
        meter = _Meter(self.most_bytes)
        bar: Any = meter.as_bar
        ended: Future[None] = Future()

        def run() -> None:
            try:
                with _quietly_in_small_pieces:
                    http_get(url, file, tqdm_class=bar)
            except Exception as error:
                ended.set_exception(error)
            else:
                ended.set_result(None)

        # A daemon, so that a silent server cannot keep the program from closing.
        threading.Thread(target=run, name=_THREAD_NAME, daemon=True).start()
        while True:
            finished = ended.done()
            yield Progress(f"Downloading {self.title}", min(meter.done, meter.total), meter.total)
            if finished:
                return ended.exception()
            wait([ended], _SECONDS_BETWEEN_YIELDS)

    def _explained(self, url: str, error: BaseException) -> BaseException:
        from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

        match error:
            case _WrongFileError():
                reason = f"what arrived is not {self.title}; try again later"
            case HfHubHTTPError():
                reason = f"the server answered {error.response.status_code}; try again later"
            case OfflineModeIsEnabled():
                reason = "is not downloaded in offline mode; unset HF_HUB_OFFLINE"
            case OSError(errno=int()):
                reason = f"cannot be saved: {error.strerror}"
            case _:
                reason = "cannot be downloaded; check the internet connection"
        return InputError(f"{url}: {', '.join(filter(None, [reason, self.other_way]))}")


class _WrongFileError(Exception):
    pass


class _Meter:
    """What the library takes for a progress bar."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.total = self.done = 0

    def as_bar(self, total: int | None, **_: object) -> "nullcontext[_Meter]":
        self.total = total or 0
        return nullcontext(self)

    def update(self, amount: int) -> None:
        self.done += amount
        if self.done > self._most:
            raise _WrongFileError


@SharedSetting
def _quietly_in_small_pieces() -> Iterator[None]:
    """With pieces of 10 MB, a slow line shows no progress, and one that often breaks makes none."""
    from huggingface_hub import constants

    logger = logging.getLogger("huggingface_hub.file_download")
    usual, constants.DOWNLOAD_CHUNK_SIZE = constants.DOWNLOAD_CHUNK_SIZE, _PIECE_BYTES
    logger.addFilter(_is_from_elsewhere)
    yield
    logger.removeFilter(_is_from_elsewhere)
    constants.DOWNLOAD_CHUNK_SIZE = usual


def _is_from_elsewhere(record: logging.LogRecord) -> bool:
    return record.threadName != _THREAD_NAME
