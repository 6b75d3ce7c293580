"""How users choose between readings of their data, and how they are asked to."""

import re
import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args, get_type_hints

from llmm_core.errors import InputError

TagsBy: TypeAlias = Literal["none", "semicolon", "comma", "space", "bar", "rows", "columns"]
BoxFormat: TypeAlias = Literal["xywh", "xyxy", "cxcywh"]
#: As the name of a column: that the table has none for this purpose.
NO_COLUMN = "none"


@dataclass(frozen=True)
class ReadingOptions:
    """Choices about how data is read. Whatever is not given is worked out from the data.

    Parameters:
        format: One of folders, names, table, voc, coco, yolo, labelme and fire.
        annotations: The table or annotation file to read, of several in the folder.
        class_level: Which folder below DATA names the class, counted from 1.
        group_by_subfolder: Keep each folder below a class folder on one side of every split.
        sheet: The sheet of a workbook.
        encoding: The encoding of a table that is not Unicode, such as cp1250.
        file_column: The heading of the column that names the images.
        label_column: The heading of the column of labels, or 'none'.
        group_column: The heading of the column whose groups stay on one side of every split.
        image_folder: The folder that the names in a table or COCO file start from.
        tags_by: What separates an image's tags in a table. With 'none', it has one class.
        box_format: A table's four numbers: corner and size, two corners, or centre and size.
        stated_size: What to do with boxes whose annotation states another size than the image has.
        missing_labels: What an image without a YOLO label file is.

    >>> open_data("photos", ReadingOptions(format="folders")).train.classes
    ('crosses', 'rings', 'stripes')
    """

    format: str | None = None
    annotations: str | None = None
    class_level: int | None = None
    group_by_subfolder: bool = False
    sheet: str | None = None
    encoding: str | None = None
    file_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    image_folder: str | None = None
    tags_by: TagsBy | None = None
    box_format: BoxFormat | None = None
    stated_size: Literal["report", "stretch", "ignore"] | None = None
    missing_labels: Literal["empty", "unlabelled"] | None = None

    def __post_init__(self) -> None:
        if self.class_level is not None and self.class_level < 1:
            raise InputError(f"--class-level: counts from 1, so it cannot be {self.class_level}")
        for name, value in self.given.items():
            members = get_args(get_type_hints(ReadingOptions)[name])
            words = [word for member in members for word in get_args(member)]
            if words and value not in words:
                raise InputError(f"{flag(name)}: {value!r} is not one of {', '.join(words)}")

    @property
    def given(self) -> dict[str, Any]:
        options = asdict(self).items()
        return {name: value for name, value in options if value is not None and value is not False}

    def answered(self, option: str, value: Any) -> "ReadingOptions":
        """With one more choice, and without earlier ones that it makes meaningless."""
        if option == "format":
            return ReadingOptions(value, group_by_subfolder=self.group_by_subfolder)
        base = replace(self, tags_by=None) if option == "label_column" else self
        return replace(base, **{option: value})

    def as_arguments(self) -> list[str]:
        """The words of a command line that gives them."""
        words = []
        for name, value in self.given.items():
            words += [flag(name)] if value is True else [flag(name), str(value)]
        return words


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def without_advice(text: str) -> str:
    """Without its last clause if that tells of an option, for those who choose in a window."""
    return re.sub(r"(?:(?<=\.) |[:;] )[^.:;]*--[a-z].*$", "", text).rstrip(".") + "."


class Answer(NamedTuple):
    value: str | int
    #: What the data is then read as, if the value does not say it.
    meaning: str = ""


@dataclass(frozen=True)
class Question:
    """A choice between readings, which the field `option` of `ReadingOptions` makes."""

    option: str
    text: str
    answers: tuple[Answer, ...]
    #: The value of the answer that the reading follows.
    taken: str | int | None = None

    def __str__(self) -> str:
        ways = [
            f"{flag(self.option)} {shlex.quote(str(value))}" + (f" ({meaning})" if meaning else "")
            for value, meaning in self.answers[:8]
        ]
        return f"{self.text} Add {' or '.join(ways)}"


class AmbiguousDataError(InputError):
    """The data has several plausible readings. Its `question` has the option and its values.

    >>> with open("photos.csv", "w") as table:
    ...     print("file,class,category", file=table)
    ...     print("photos/train/rings/0.png,ring,red", file=table)
    ...     print("photos/train/crosses/0.png,cross,blue", file=table)
    >>> try:
    ...     open_data("photos.csv")
    ... except AmbiguousDataError as error:
    ...     print(error.question.option, [answer.value for answer in error.question.answers])
    label_column ['class', 'category']
    """

    def __init__(self, source: Path, question: Question) -> None:
        super().__init__(source, question)
        self.source, self.question = source, question

    def __str__(self) -> str:
        return f"{self.source}: {self.question}"
