"""Four classes of Caltech-101, downloaded when the user asks for them."""

import re
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from classifire.examples.home import made_once
from llmm_core.download import Download
from llmm_core.progress import Progress, Work

URL = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip"
SHA256 = "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91"
CLASSES = ("airplanes", "Faces", "Motorbikes", "BACKGROUND_Google")

_INNER_ARCHIVE = "101_ObjectCategories.tar.gz"
#: Nothing else is unpacked, so no name in the archive can lead out of the folder.
_WANTED = re.compile(rf"(?:\./)?101_ObjectCategories/({'|'.join(CLASSES)})/(\w+\.jpg)", re.ASCII)
#: Well above its size. It stops a wrong answer from filling the disk.
_MOST_BYTES = 500_000_000
_NOTE = f"""\
Four classes of Caltech-101, by Li Fei-Fei, Marco Andreetto, Marc'Aurelio Ranzato and
Pietro Perona. Downloaded from {URL}
"""


def download_caltech() -> Work[Path]:
    """A folder of class folders. The network is used only if it is not there yet."""
    return made_once("caltech-101", _NOTE, _fill)


def _fill(folder: Path) -> Work[None]:
    with tempfile.TemporaryFile(dir=folder) as download:
        yield from Download("Caltech-101", [URL], SHA256, _MOST_BYTES).into(download)
        yield from _unpack(download, folder)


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
