"""The command line that repeats a run."""

import csv
import io
import re
import shlex
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from classifire.workspace.project.annotation import without_pending
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.own_files import as_file, keep
from llmm_core.data.dataset import Splits
from llmm_core.data.writers.table import write_table
from llmm_core.settings_text import as_assignments
from llmm_core.task.settings import Settings


def command_words(catalogue: Catalogue, settings: Settings) -> list[str]:
    """Where the original data would not give the same labels and splits, a table is written."""
    if catalogue.source and catalogue.held_out_seed in (None, settings.seed):
        data = [str(catalogue.source)]
        data += ["--test", str(catalogue.test_source)] if catalogue.test_source else []
        data += ["--hold-out"] if catalogue.held_out_seed is not None else []
    else:
        data, test = [str(_kept_table(catalogue))], catalogue.splits.test
        if test and test.labelling != catalogue.labelling:
            data += ["--test", str(_kept_table(Catalogue(Splits(test))))]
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
    rows: list[dict[str, str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for role, part in without_pending(catalogue).parts.items():
            if part.labelling != catalogue.labelling:
                continue
            filed = tuple(replace(own, source=as_file(own.source)) for own in part.samples)
            write_table(replace(part, samples=filed), table := Path(folder, "labels.csv"))
            with table.open(encoding="utf-8-sig", newline="") as file:
                rows += [row | {"split": role} for row in csv.DictReader(file)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _kept_table(catalogue: Catalogue) -> Path:
    return keep(labels_table(catalogue), "labels", ".csv")
