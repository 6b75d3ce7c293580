"""The command line that repeats a run."""

import re
import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from classifire.workspace.project.annotation import without_pending
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.own_files import keep, with_file
from classifire.workspace.project.sample_edits import each_sample
from llmm_core.atomic import replacing
from llmm_core.cache import content_digest
from llmm_core.data.choices import AmbiguousDataError, ReadingOptions
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.marks.files import mark_files
from llmm_core.data.opening import open_data
from llmm_core.data.writers.table import table_bytes
from llmm_core.settings_text import as_assignments
from llmm_core.task.settings import Settings
from llmm_core.user_folders import data_folder


def command_words(catalogue: Catalogue, settings: Settings) -> list[str]:
    """Where the original data would not give the same labels and splits, a table is written."""
    if catalogue.source and catalogue.held_out_seed in (None, settings.seed):
        reading = catalogue.splits.reading
        data = [str(catalogue.source), *(reading.options.as_arguments() if reading else [])]
        data += ["--test", str(catalogue.test_source)] if catalogue.test_source else []
        data += ["--hold-out"] if catalogue.held_out_seed is not None else []
    else:
        table, test = _kept_table(catalogue), catalogue.splits.test
        data = [str(table), *(_as_one_class(table) if catalogue.labelling == "classes" else [])]
        if test and test.labelling != catalogue.labelling:
            data += ["--test", str(_kept_table(Catalogue(Splits(test))))]
    if catalogue.splits.train.has_marks:
        data += ["--marks", str(_kept_marks(catalogue))]
    name, assignments = as_assignments(settings)
    changes = [word for assignment in assignments for word in ("--set", assignment)]
    return ["classifire", "train", *data, "--preset", name, *changes, "--out", "model.llmm"]


def as_command(words: list[str]) -> str:
    return " ".join(map(_quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    """`list2cmdline` quotes only for spaces, but the prompt also acts on signs such as &."""
    if re.fullmatch(r"[\w.:=/\\-]+", word):
        return word
    return '"' + re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + '\\"' * len(m[2]), word) + '"'


def labels_table(catalogue: Catalogue) -> bytes:
    """One CSV of all images by their absolute paths, with a column for the split.

    It cannot hold crops together with test images that have boxes, so those are left out.
    """
    parts = without_pending(catalogue).parts
    parts = {role: part for role, part in parts.items() if part.labelling == catalogue.labelling}
    data = Dataset.joined(*parts.values())
    filed = tuple(map(with_file, data.samples))
    roles = [role for role, part in parts.items() for _ in part.samples]
    return table_bytes(replace(data, samples=filed), roles=roles)


def _as_one_class(table: Path) -> list[str]:
    """The option that it takes if classes such as `red fox`, `red` and `fox` look like tags."""
    with suppress(AmbiguousDataError):
        if open_data(table).train.labelling == "classes":
            return []
    return ReadingOptions(tags_by="none").as_arguments()


def _kept_marks(catalogue: Catalogue) -> Path:
    """A folder that is named by its contents, so that an earlier command stays true."""
    files = mark_files(each_sample(catalogue.splits, with_file))
    folder = data_folder("marks") / content_digest(repr(sorted(files.items())).encode())[:12]
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as file:
            file.write(contents)
    return folder


def _kept_table(catalogue: Catalogue) -> Path:
    return keep(labels_table(catalogue), "labels", ".csv")
