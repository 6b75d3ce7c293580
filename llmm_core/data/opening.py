"""Opening labelled images in whichever layout they are. No pixels are read."""

import os
import re
from pathlib import Path

from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.images.finding import IMAGE_SUFFIXES, is_file
from llmm_core.data.names import Role
from llmm_core.data.readers.fire_list import is_fire_list, read_fire_data
from llmm_core.data.readers.folders import read_folders
from llmm_core.data.readers.tables import read_table
from llmm_core.data.readers.text import read_text
from llmm_core.data.readers.voc import (
    image_set_root,
    read_voc,
    read_voc_splits,
    voc_root,
    voc_splits,
)
from llmm_core.errors import InputError

_TRAIN_IN_NAME = re.compile(r"(?<![a-z])train(ing|val)?(?![a-z])", re.IGNORECASE)
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".rar")


def open_data(
    path: Path | str, *, group_by_subfolder: bool = False, find_test: bool = False
) -> Splits:
    """Open labelled images. No pixel is read yet.

    Parameters:
        path: A folder of class folders, a CSV, a FIRE list, a VOC folder or one of its image sets.
        group_by_subfolder: Whether each folder below a class folder is a group of images, which
            stays on one side of every split.
        find_test: Whether `X-test.csv` is opened too when `X-train.csv` is given.

    Returns:
        The `train`, `validation` and `test` images. The last two are None if there are none.

    Raises:
        InputError: If the data cannot be read, or has no image to train on.

    >>> data = open_data("photos")
    >>> data.train.classes, len(data.train), len(data.test)
    (('crosses', 'rings', 'stripes'), 45, 15)
    """
    path = Path(path)
    parts = _read(path, group_by_subfolder)
    if "train" not in parts:
        raise InputError(f"{path}: has only {' and '.join(parts)} images, and none to train on")
    if find_test and "test" not in parts and (beside := _test_beside(path)):
        parts["test"] = open_test_data(beside)
    return Splits(parts["train"], parts.get("validation"), parts.get("test"))


def open_test_data(path: Path | str, *, group_by_subfolder: bool = False) -> Dataset:
    """The test split of the data at `path`, or all of it if it has none."""
    parts = _read(Path(path), group_by_subfolder)
    return parts.get("test") or Dataset.joined(*parts.values())


def open_to_measure(path: Path | str) -> Splits | Dataset:
    """The images to measure a model on, as the test split if there are training images too."""
    parts = _read(Path(path), False)
    if "train" in parts and "test" in parts:
        return Splits(parts["train"], test=parts["test"])
    return parts.get("test") or Dataset.joined(*parts.values())


def _read(path: Path, group_by_subfolder: bool) -> dict[Role, Dataset]:
    if os.path.isdir(path):  # noqa: PTH112
        return _read_folder(path, group_by_subfolder)
    if not is_file(path):
        raise InputError(f"{path}: no such file or folder")
    name = path.name.lower()
    if name.endswith(tuple(IMAGE_SUFFIXES)):
        raise InputError(f"{path}: is one image; give a folder of class folders, or a CSV")
    if name.endswith(_WORKBOOKS):
        raise InputError(f"{path}: is a workbook; save its sheet as 'CSV UTF-8'")
    if name.endswith(_ARCHIVES):
        raise InputError(f"{path}: is an archive; unpack it first")
    if root := image_set_root(path):
        return read_voc(root, path)
    text = read_text(path)
    return read_fire_data(path) if is_fire_list(text) else read_table(path, text)


def _read_folder(folder: Path, group_by_subfolder: bool) -> dict[Role, Dataset]:
    if root := voc_root(folder):
        return read_voc(root)
    if roots := voc_splits(folder):
        return read_voc_splits(folder, roots)
    table = _table_in(folder)
    try:
        parts = read_folders(folder, group_by_subfolder)
        if not table or any(len(part.classes) > 1 for part in parts.values()):
            return parts
    except InputError:
        if not table:
            raise
    parts = read_table(table, read_text(table))
    if "test" not in parts and (beside := _test_beside(table)):
        parts["test"] = open_test_data(beside)
    return parts


def _table_in(folder: Path) -> Path | None:
    """The table that has the labels, if the folders turn out not to be classes."""
    tables = [table for table in folder.glob("*.[cC][sS][vV]") if table.name[0] != "."]
    for telling in (_TRAIN_IN_NAME, re.compile("label|box|tag", re.IGNORECASE)):
        if len(named := [table for table in tables if telling.search(table.stem)]) == 1:
            return named[0]
    return None


def _test_beside(path: Path) -> Path | None:
    matches = list(_TRAIN_IN_NAME.finditer(path.name))
    if not matches or not is_file(path):
        return None
    before, after = path.name[: matches[-1].start()], path.name[matches[-1].end() :]
    words = ("test", "Test", "TEST", "testing", "Testing")
    return next(filter(is_file, (path.with_name(before + word + after) for word in words)), None)
