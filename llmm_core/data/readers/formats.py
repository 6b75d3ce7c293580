"""The formats that can be read, and the choice of one for a file or a folder."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from llmm_core.data.choices import AmbiguousDataError, Answer, ReadingOptions, flag
from llmm_core.data.images.finding import IMAGE_SUFFIXES
from llmm_core.data.names import class_name, is_container
from llmm_core.data.readers.annotations.coco import COCO
from llmm_core.data.readers.annotations.labelme import LABELME
from llmm_core.data.readers.annotations.voc import VOC
from llmm_core.data.readers.annotations.yolo import YOLO
from llmm_core.data.readers.file_names import FILE_NAMES
from llmm_core.data.readers.fire_list import FIRE
from llmm_core.data.readers.folder_layout import folder_layout
from llmm_core.data.readers.folders import FOLDERS
from llmm_core.data.readers.gathering import Format, Gathering, ReadRequest
from llmm_core.data.readers.inventory import Inventory
from llmm_core.data.readers.rivals import is_named
from llmm_core.data.readers.tables.reader import TABLE
from llmm_core.errors import InputError

#: Of several that give the same labels, the first is read. A table may be any file, so it is last.
ANNOTATED = (FIRE, VOC, COCO, YOLO, LABELME, TABLE)
FORMATS = (*ANNOTATED, FILE_NAMES, FOLDERS)
_FOR_ALL = ("format", "group_by_subfolder")
_WHICH = "Where are the labels?"


class Read(NamedTuple):
    format: Format
    gathering: Gathering


def allowed_formats(options: ReadingOptions) -> list[Format]:
    """Those that heed all the given options."""
    formats = [each for each in FORMATS if options.format in (None, each.name)]
    if not formats:
        names = ", ".join(each.name for each in FORMATS)
        raise InputError(f"--format: {options.format!r} is not one of {names}")
    for option in options.given:
        formats = [each for each in formats if option in (*_FOR_ALL, *each.options)]
        if not formats:
            raise InputError(f"{flag(option)}: cannot be used together with the other options")
    return formats


def heeded_in(inventory: Inventory, options: ReadingOptions) -> ReadingOptions:
    """Without the options of formats that have no files in that folder."""
    formats = [each for each in ANNOTATED if set(each.options) & set(options.given)]
    heeded = {option for each in formats if each.find(inventory) for option in each.options}
    heeded.update(_FOR_ALL, FOLDERS.options)
    return ReadingOptions(
        **{name: value for name, value in options.given.items() if name in heeded}
    )


def has_annotations(folder: Path) -> bool:
    inventory = Inventory(folder)
    return any(each.find(inventory) for each in ANNOTATED)


def format_of_file(file: Path, options: ReadingOptions) -> tuple[Format, Path]:
    """Its format, and the folder that holds its data."""
    formats = [each for each in ANNOTATED if options.format in (None, each.name)]
    allowed = allowed_formats(options)
    for format in formats:
        if root := format.root_of(file):
            if format not in allowed:
                unheeded = next(o for o in options.given if o not in (*_FOR_ALL, *format.options))
                raise InputError(
                    f"{file}: is {format.title}, to which {flag(unheeded)} does not apply"
                )
            return format, root
    raise InputError(f"{file}: cannot be opened by itself; give the folder that holds the data")


def read_folder(request: ReadRequest) -> Read:
    """Try each format that has files in the folder, and weigh it against the folders' names."""
    allowed = allowed_formats(request.options)
    found, failed = _attempts(request, allowed)
    if FOLDERS not in allowed and FILE_NAMES in allowed:
        return Read(FILE_NAMES, FILE_NAMES.read(request))
    classes = _folder_classes(request) if FOLDERS in allowed else {}
    # A few annotated images do not change what class folders are.
    rivals = [
        read for read in found if len(read.gathering) > max(1, len(classes) / 2) or not classes
    ]
    for format, files, error in failed:
        asks = isinstance(error, AmbiguousDataError)
        if not classes and (asks or not found):
            raise error
        if asks and any("label" in file.stem.lower() for file in files):
            Gathering(request).choose("format", _WHICH, [_answer(format), _answer(FOLDERS)])
    best = _best(rivals) if rivals else None
    if best and (not classes or _beats_folders(best, classes)):
        read = best
    elif FOLDERS not in allowed:
        titles = " or ".join(each.title for each in allowed)
        raise InputError(
            f"{request.source}: has nothing that can be read as {titles} with these options"
        )
    else:
        read = _by_names(request, allowed, classes)
    _tell_of_others(read, found, failed, bool(classes))
    return read


Failure = tuple[Format, list[Path], InputError]


def _attempts(request: ReadRequest, allowed: list[Format]) -> tuple[list[Read], list[Failure]]:
    found, failed, given = [], [], request.options.annotations
    for format in (each for each in ANNOTATED if each in allowed):
        files = list(format.find(request.inventory))
        if not files or (given and not any(is_named(f, given, request.source) for f in files)):
            continue
        try:
            gathering = format.read(replace(request, files=files))
            if format is TABLE and gathering.is_unsorted:
                continue
            # A table that names no image is about something else.
            if len(gathering) or not gathering.is_guess:
                found.append(Read(format, gathering.require_images()))
        except InputError as error:
            failed.append((format, files, error))
    return found, failed


def _folder_classes(request: ReadRequest) -> dict[Path, str]:
    """The class of each image by its folder, if there are folders that look like classes."""
    inventory = request.inventory
    try:
        places = folder_layout(Gathering(request))
    except AmbiguousDataError:
        return {}
    names = {
        trail: class_name(folders[0])
        for trail, (role, folders) in places.items()
        if role and folders and not is_container(folders[0])
    }
    if len(set(names.values())) < 2:
        return {}
    folders = (folder for folder in inventory.folders.values() if folder.trail in names)
    return {file: names[folder.trail] for folder in folders for file in folder.images.values()}


def _by_names(request: ReadRequest, allowed: list[Format], classes: dict[Path, str]) -> Read:
    """By the names of the folders or, where these give no classes, of the files."""
    if not classes and FILE_NAMES in allowed:
        places = folder_layout(Gathering(request)).values()
        named = [p.folders[0] for p in places if p.folders and not is_container(p.folders[0])]
        # Class folders for `train` and `test` are labels, even if they hold one class.
        if (not named or (len(places) == 1 and request.known is None)) and len(
            gathering := FILE_NAMES.read(request)
        ):
            return Read(FILE_NAMES, gathering)
    return Read(FOLDERS, FOLDERS.read(request))


def _best(rivals: list[Read]) -> Read:
    """The first, if all that cover much of the data agree on it."""
    rivals = [read for read in rivals if not read.gathering.is_guess] or rivals
    most = max(len(read.gathering) for read in rivals)
    first, *others = [read for read in rivals if 2 * len(read.gathering) > most]
    if any(_summary(other) != _summary(first) for other in others):
        answers = [_answer(read.format) for read in (first, *others)]
        first.gathering.choose("format", f"Several formats here disagree. {_WHICH}", answers)
    return first


def _summary(read: Read) -> dict[object, object]:
    return {sample.source: (sample.labels, len(sample.boxes)) for sample in read.gathering}


def _beats_folders(read: Read, classes: dict[Path, str]) -> bool:
    """Whether the annotations hold the labels, and the folders only file the images."""
    gathering = read.gathering
    if gathering.is_guess:
        return False
    pairs = {(classes[each.file], each.label) for each in gathering if each.file in classes}
    labels = {label.casefold() for sample in gathering for label in sample.labels}
    same_words = bool(labels & {name.casefold() for name in classes.values()})
    same_classes = len(pairs) == len({f for f, _ in pairs}) == len({label for _, label in pairs})
    answers = [_answer(read.format), _answer(FOLDERS)]
    if any(sample.boxes for sample in gathering):
        if same_words:
            return False
    elif same_classes:
        divides = len(gathering.samples) > 1 or any(sample.group for sample in gathering)
        if not (divides and same_words and len(gathering) >= len(classes)):
            return False
    elif same_words:
        gathering.choose(
            "format", f"The folders and {read.format.title} disagree. {_WHICH}", answers
        )
    if not same_classes:
        gathering.assume(
            f"The labels were taken from {read.format.title}, and not from the folders' names. "
            "If the folders are the classes, add --format folders."
        )
    return True


def _tell_of_others(
    read: Read, found: list[Read], failed: list[Failure], has_classes: bool
) -> None:
    gathering, formats = read.gathering, [read.format]
    for other, theirs in found:
        if other is not read.format:
            formats.append(other)
            files = sorted(theirs.accounted - gathering.accounted)
            _pass_over(
                gathering, files, f"to read the labels from there, add --format {other.name}"
            )
    for other, files, error in failed:
        if isinstance(error, AmbiguousDataError):
            formats.append(other)
            _pass_over(
                gathering, files, f"to read the labels from there, add --format {other.name}"
            )
        else:
            _pass_over(gathering, files, str(error).removeprefix(f"{gathering.source}: "))
    if has_classes or read.format is FILE_NAMES:
        formats.append(FOLDERS)
    gathering.choose("format", _WHICH, map(_answer, dict.fromkeys(formats)), read.format.name)


def _pass_over(gathering: Gathering, files: list[Path], reason: str) -> None:
    files = [file for file in files if file.suffix.lower() not in IMAGE_SUFFIXES]
    if files:
        more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        gathering.pass_over(gathering.inventory.name(files[0]) + more, reason)
        gathering.accounted.update(files)


def _answer(format: Format) -> Answer:
    return Answer(format.name, format.title)
