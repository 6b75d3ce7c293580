"""Opening labelled images in whichever format they are. No photo is decoded."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from llmm_core.data.choices import ReadingOptions
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.images.finding import IMAGE_SUFFIXES, is_file, is_video
from llmm_core.data.names import Role
from llmm_core.data.readers.accounting import account_for_the_rest
from llmm_core.data.readers.archives import unpacked
from llmm_core.data.readers.formats import format_of_file, heeded_in, read_folder
from llmm_core.data.readers.gathering import ReadRequest
from llmm_core.data.readers.inventory import Inventory
from llmm_core.data.readers.tables.reader import TABLE
from llmm_core.data.reading import PassedOver
from llmm_core.errors import InputError

_TRAIN_IN_NAME = re.compile(r"(?<![a-z])train(ing|val)?(?![a-z])", re.IGNORECASE)
_OTHER_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".7z", ".rar")
#: These say where the training data lies, and so nothing of test data elsewhere.
_OF_ONE_PLACE = ("format", "annotations", "class_level", "sheet", "image_folder")
_NO_OPTIONS = ReadingOptions()


def open_data(
    path: Path | str,
    options: ReadingOptions = _NO_OPTIONS,
    *,
    find_test: bool = False,
    **choices: Any,
) -> Splits:
    """Open labelled images. No photo is decoded yet.

    Parameters:
        path: A folder or zip in any format, a table, a COCO file, a data.yaml, a FIRE list, or an
            image set of a VOC folder.
        options: Choices about how it is read.
        find_test: Whether `X-test.csv` is opened too when `X-train.csv` is given.
        choices: Fields of `ReadingOptions`, such as `group_by_subfolder` or `label_column`.

    Returns:
        The `train`, `validation` and `test` images. The last two are None if there are none.
        Its `reading` tells the format, what was assumed and what was passed over. `unlabelled`
        has the files without a label: for a folder of unsorted images, all, and `train` is empty.

    Raises:
        InputError: If the data cannot be read, or has only test images. If it has several
            plausible readings, this is an `AmbiguousDataError`, which names the choices.

    >>> data = open_data("photos")
    >>> data.train.classes, len(data.train), len(data.test)
    (('crosses', 'rings', 'stripes'), 45, 15)
    >>> data.reading.format, data.reading.passed_over
    ('folders', ())
    """
    path = Path(path)
    parts = _read(path, replace(options, **choices))
    if "train" not in parts:
        raise InputError(f"{path}: has only {' and '.join(parts)} images, and none to train on")
    splits = Splits(parts["train"], parts.get("validation"), parts.get("test"))
    if find_test and not splits.test and (beside := _test_beside(path)):
        try:
            return replace(splits, test=open_test_data(beside, like=splits.train))
        except InputError as error:
            return replace(splits, train=_passing_over(splits.train, beside, error))
    return splits


def open_test_data(
    path: Path | str, like: Dataset | None = None, own: ReadingOptions = _NO_OPTIONS
) -> Dataset:
    """The test split of the data at `path`, or all of it if it has none.

    It is read as the training data `like` was, as far as that applies, and by its `own` options.
    """
    options = _NO_OPTIONS
    if like and like.reading:
        options = replace(like.reading.options, **dict.fromkeys(_OF_ONE_PLACE))  # type: ignore[arg-type]
        if like.reading.taken("tags_by") in ("none", "comma", "space", "bar"):
            options = replace(options, tags_by=like.reading.taken("tags_by"))
    options = replace(options, **own.given)
    parts = _read(Path(path), options, like.classes if like else (), lenient=True)
    test = parts.get("test") or Dataset.joined(*parts.values())
    return test.labelled_as("tags") if like and like.labelling == "tags" else test


def open_to_measure(
    path: Path | str, options: ReadingOptions = _NO_OPTIONS, classes: Collection[str] = ()
) -> Splits | Dataset:
    """The images to measure a model of `classes` on, as the test split if there are others too."""
    parts = _read(Path(path), options, classes)
    if "train" in parts and "test" in parts:
        return Splits(parts["train"], test=parts["test"])
    return parts.get("test") or Dataset.joined(*parts.values())


def open_answers(
    table: Path, folder: Path, options: ReadingOptions = _NO_OPTIONS
) -> tuple[list[Path], Splits]:
    """All images of a folder or zip, and the classes that a `table` gives to some of them.

    Names that do not start from the table's own folder are sought among those images.
    """
    if not is_file(table):
        raise InputError(f"{table}: no such file")
    if is_file(folder) and folder.suffix.lower() == ".zip":
        folder = unpacked(folder)
    if not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(f"{folder}: is not a folder")
    inventory, options = Inventory(folder), replace(options, tags_by=options.tags_by or "none")
    if not (images := list(inventory.images)):
        raise InputError(f"{folder}: has no images")
    gathering = TABLE.read(ReadRequest(table, inventory, options, [table]))
    if not (len(gathering) or gathering.rejected):
        gathering.unlabelled += images
    parts = gathering.datasets(TABLE)
    return images, Splits(Dataset.joined(*parts.values()))


def _read(
    path: Path, options: ReadingOptions, known: Collection[str] | None = None, lenient: bool = False
) -> dict[Role, Dataset]:
    """If `lenient`, the `options` hold only where the data's format heeds them."""
    if is_file(path) and path.suffix.lower() == ".zip":
        path = unpacked(path)
    if os.path.isdir(path):  # noqa: PTH112
        inventory = Inventory(path)
        options = heeded_in(inventory, options) if lenient else options
        format, gathering = read_folder(ReadRequest(path, inventory, options, known=known))
        account_for_the_rest(gathering)
        return gathering.datasets(format)
    _refuse_other_files(path)
    format, root = format_of_file(path, _NO_OPTIONS if lenient else options)
    return format.read(ReadRequest(path, Inventory(root), options, [path], known)).datasets(format)


def _refuse_other_files(path: Path) -> None:
    if not is_file(path):
        raise InputError(f"{path}: no such file or folder")
    name = path.name.lower()
    if name.endswith(tuple(IMAGE_SUFFIXES)):
        raise InputError(f"{path}: is one image; give a folder of class folders, or a CSV")
    if is_video(path):
        raise InputError(f"{path}: is a video; give a folder of images, or a CSV")
    if name.endswith((".llmm", ".classifire")):
        raise InputError(f"{path}: is a model or a project; give a folder of images, or a CSV")
    if name.endswith(".numbers"):
        raise InputError(f"{path}: is a Numbers workbook; export it to Excel or CSV")
    if name.endswith(_OTHER_ARCHIVES):
        raise InputError(f"{path}: is an archive other than zip; unpack it first")


def _test_beside(path: Path) -> Path | None:
    matches = list(_TRAIN_IN_NAME.finditer(path.name))
    if not matches or not is_file(path):
        return None
    before, after = path.name[: matches[-1].start()], path.name[matches[-1].end() :]
    words = ("test", "Test", "TEST", "testing", "Testing")
    return next(filter(is_file, (path.with_name(before + word + after) for word in words)), None)


def _passing_over(train: Dataset, file: Path, error: InputError) -> Dataset:
    """A competition's test.csv has no labels."""
    entry = PassedOver(file.name, str(error).removeprefix(f"{file}: "))
    reading = train.reading and replace(
        train.reading, passed_over=(*train.reading.passed_over, entry)
    )
    return replace(train, reading=reading)
