"""Four classes of Caltech-101, downloaded when the user asks for them."""

import hashlib
import re
import tarfile
import tempfile
import threading
import zipfile
from concurrent.futures import Future, wait
from pathlib import Path
from typing import IO, Any

from classifire.examples.home import made_once
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

URL = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip"
SHA256 = "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91"
CLASSES = ("airplanes", "Faces", "Motorbikes", "BACKGROUND_Google")

_INNER_ARCHIVE = "101_ObjectCategories.tar.gz"
#: Nothing else is unpacked, so no name in the archive can lead out of the folder.
_WANTED = re.compile(rf"(?:\./)?101_ObjectCategories/({'|'.join(CLASSES)})/(\w+\.jpg)", re.ASCII)
_PATIENCE_SECONDS = 30
_SECONDS_BETWEEN_YIELDS = 0.1
_NOTE = f"""\
Four classes of Caltech-101, by Li Fei-Fei, Marco Andreetto, Marc'Aurelio Ranzato and
Pietro Perona. Downloaded from {URL}
"""


def download_caltech() -> Work[Path]:
    """A folder of class folders. The network is used only if it is not there yet."""
    return made_once("caltech-101", _NOTE, _fill)


def _fill(folder: Path) -> Work[None]:
    with tempfile.TemporaryFile(dir=folder) as download:
        yield from _download(download)
        download.seek(0)
        if hashlib.file_digest(download, "sha256").hexdigest() != SHA256:
            raise InputError(f"{URL}: what arrived is not Caltech-101; try again later")
        yield from _unpack(download, folder)


class _Meter:
    """What pooch takes for a progress bar."""

    total = done = 0

    def update(self, amount: int) -> None:
        self.done += amount

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.done = self.total


def _download(file: IO[bytes]) -> Work[None]:
    """Pooch cannot pause, so it runs on a thread. Closing `file` ends it at its next write."""
    import pooch
    import requests

    meter: Any = _Meter()
    fetch = pooch.HTTPDownloader(meter, chunk_size=1 << 16, timeout=_PATIENCE_SECONDS)
    ended: Future[None] = Future()

    def run() -> None:
        try:
            ended.set_result(fetch(URL, file, None))
        except Exception as error:
            ended.set_exception(error)

    # A daemon, so that a silent server cannot keep the program from closing.
    threading.Thread(target=run, name="download", daemon=True).start()
    while True:
        yield Progress("Downloading Caltech-101", min(meter.done, meter.total), meter.total)
        if wait([ended], _SECONDS_BETWEEN_YIELDS).done:
            break
    try:
        ended.result()
    except requests.RequestException as error:
        if error.response is not None:
            status = error.response.status_code
            raise InputError(f"{URL}: the server answered {status}; try again later") from error
        raise InputError(f"{URL}: cannot be downloaded; check the internet connection") from error


def _unpack(download: IO[bytes], folder: Path) -> Work[None]:
    with zipfile.ZipFile(download) as outer:
        inner = next(m for m in outer.infolist() if Path(m.filename).name == _INNER_ARCHIVE)
        with outer.open(inner) as stream, tarfile.open(fileobj=stream, mode="r|gz") as archive:
            for member in archive:
                wanted = member.isfile() and _WANTED.fullmatch(member.name)
                if wanted and (contents := archive.extractfile(member)):
                    (folder / wanted[1]).mkdir(exist_ok=True)
                    (folder / wanted[1] / wanted[2]).write_bytes(contents.read())
                yield Progress("Unpacking Caltech-101", stream.tell(), inner.file_size)
