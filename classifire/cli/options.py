"""The arguments and options that commands share."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from classifire.cli.console import warn_about
from llmm_core.data.choices import ReadingOptions
from llmm_core.errors import InputError

if TYPE_CHECKING:
    from llmm_core.data.dataset import Splits
    from llmm_core.experiments.workers import Workers
    from llmm_core.task.predictor import Predictor
    from llmm_core.task.settings import Settings

Data = Annotated[
    Path,
    Parameter(help="Class folders, a table, or YOLO, COCO, VOC or LabelMe data. It may be a zip."),
]
ModelFile = Annotated[Path, Parameter(help="A model that 'train' has saved.")]
Paths = Annotated[Path, Parameter(help="Image files, or folders to search with their subfolders.")]
TestData = Annotated[
    Path | None, Parameter(help="Images to measure on. By default, the test split of DATA.")
]
MarksFolder = Annotated[
    Path | None,
    Parameter(
        help="A folder of masks. NAME.png is white where the model should look in the image "
        "NAME. NAME.ignore.png is white on what it should ignore. The masks all-images.png and "
        "all-images.ignore.png hold for every image."
    ),
]
Json = Annotated[bool, Parameter(help="Print the results as one JSON object.")]
Force = Annotated[bool, Parameter(help="Replace existing output files.")]
Table = Annotated[
    Path | None, Parameter(help="The CSV file to write. By default, the table is printed.")
]
Resume = Annotated[
    bool, Parameter(help="Continue an interrupted run, and keep the finished rows of --out.")
]
Report = Annotated[Path | None, Parameter(help="Write the results as one HTML file.")]
DataOptions = Annotated[ReadingOptions, Parameter(name="*", group="Reading DATA")]
DEFAULT_READING = ReadingOptions()


@Parameter(name="*", group="Settings")
@dataclass(frozen=True)
class SettingsOptions:
    preset: Annotated[
        str | None, Parameter(help="The settings to begin from. See 'classifire settings --list'.")
    ] = None
    settings: Annotated[Path | None, Parameter(help="A TOML file of changes to the preset.")] = None
    set: Annotated[
        tuple[str, ...], Parameter(help="Change one setting, as key=value. May be repeated.")
    ] = ()
    seed: Annotated[int | None, Parameter(help="The seed of all random choices.")] = None

    def resolve(self, base: "Settings | None" = None, *, final: bool = True) -> "Settings":
        """The settings that these options ask for. `base` stands in for the default preset.

        If they are `final`, each `--set` that has no effect in them gets a warning.
        """
        from llmm_core.classifier.relevance import without_effect
        from llmm_core.settings_text import parse_assignment, resolve_settings

        settings = resolve_settings(self.preset, self.settings, self.set, self.seed, base)
        if final:
            keys = (parse_assignment(text)[0] for text in self.set)
            warn_about(without_effect(settings, keys).values())
        return settings


@Parameter(name="*", group="Workers")
@dataclass(frozen=True)
class WorkerOptions:
    jobs: Annotated[
        int,
        Parameter(
            help="Train this many models at once, each in its own process.",
            validator=validators.Number(gte=1, lte=1024),
        ),
    ] = 1
    scheduler: Annotated[
        str | None, Parameter(help="Run on the Dask scheduler at this address.")
    ] = None

    def resolve(self) -> "Workers":
        from llmm_core.experiments.workers import Workers

        return Workers(self.jobs, self.scheduler)


#: The defaults of a command's parameter of either type.
DEFAULT_SETTINGS, DEFAULT_WORKERS = SettingsOptions(), WorkerOptions()


def expanded(paths: Iterable[Path]) -> list[Path]:
    """With patterns such as `*.jpg` filled in, which the shells of Windows leave to the program."""
    found: list[Path] = []
    for path in paths:
        matches = [] if os.path.lexists(path) else glob(str(path).replace("[", "[[]"))  # noqa: PTH207
        found += sorted(map(Path, matches)) or [path]
    return found


def open_model(path: Path) -> "Predictor":
    """MODEL, in whose place people often give the images."""
    from llmm_core.data.images.finding import IMAGE_SUFFIXES, is_video
    from llmm_core.task.storage import load

    if not os.path.lexists(path):
        raise InputError(f"{path}: no such file")
    if path.is_dir() or is_video(path) or path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(
            f"{path}: is not a model. First name the model file that 'classifire train' has saved."
        )
    return load(path)


def open_splits(
    data: Path, test: Path | None, reading: ReadingOptions, marks: Path | None = None
) -> "Splits":
    """DATA, with `--test` in the place of its own test split, and with its `--marks`."""
    from llmm_core.data.marks.files import with_marks
    from llmm_core.data.opening import open_data, open_test_data

    splits = open_data(data, reading)
    if reading.group_by_subfolder and not any(sample.group for sample in splits.train.samples):
        raise InputError(
            f"{data}: has no folders below class folders to group by; a CSV takes a column 'group'"
        )
    if test:
        splits = replace(splits, test=open_test_data(test, like=splits.train))
    return with_marks(splits, marks) if marks else splits
