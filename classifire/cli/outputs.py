"""Making sure that results can be written, before any work goes into them, and writing settings."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from classifire.cli.console import file_output
from classifire.cli.errors import UsageError
from llmm_core.atomic import replacing
from llmm_core.data.images.finding import same_file
from llmm_core.errors import InputError

if TYPE_CHECKING:
    from llmm_core.task.settings import Settings

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def check_outputs(
    *outputs: Path | None, force: bool, inputs: Iterable[Path | None] = (), onnx: bool = False
) -> None:
    """Refuse to replace a file without `force`, and an input even with it. Makes their folders."""
    paths, read = list(filter(None, outputs)), list(filter(None, inputs))
    # Names that differ only in case are one file on Windows and macOS.
    places = [os.path.realpath(path).casefold() for path in paths]
    uses = Counter(places)
    for path, place in zip(paths, places, strict=True):
        if any(same_file(path, other) for other in read):
            raise InputError(f"{path}: is an input of this command; choose another name")
        if uses[place] > 1:
            raise InputError(f"{path}: is named for two outputs")
        if path.suffix.lower() in _WORKBOOKS:
            raise InputError(
                f"{path}: ClassiFIRE does not write workbooks. For a table that Excel opens, "
                "end the name in .csv."
            )
        if path.suffix.lower() == ".onnx" and not onnx:
            raise InputError(
                f"{path}: only 'classifire export' writes ONNX files, from a model that "
                "'classifire train' has saved as a .llmm file."
            )
        if path.is_dir():
            raise InputError(f"{path}: is a folder; name a file")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not an ordinary file")
        if path.exists() and not force:
            raise InputError(f"{path}: exists already; add --force to replace it")
    for path in paths:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Windows refuses some names, and any file that a spreadsheet holds open.
            probe = (
                path.with_name(f".{os.urandom(8).hex()}.part") if os.path.lexists(path) else path
            )
            if path.exists():
                path.open("ab").close()
            probe.touch(exist_ok=False)
            probe.unlink()
        except OSError as error:
            cause = "its folder is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"{path}: cannot be written: {cause}") from error


def check_resumable(table: Path | None, resume: bool) -> None:
    if resume and not table:
        raise UsageError("--resume needs --out, which names the table to continue.")


def write_settings(settings: "Settings", out: Path | None) -> None:
    """As TOML, to `out` or else to standard output."""
    from llmm_core.settings_text import as_toml

    if out:
        with replacing(out) as file:
            file.write(as_toml(settings).encode())
    else:
        file_output().write(as_toml(settings))
