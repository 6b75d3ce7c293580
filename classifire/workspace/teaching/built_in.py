"""The lessons that come with the program. They run on the synthetic example and its variants."""

import tomllib
from functools import cache
from typing import Any

from classifire.examples.spoiled import mislabelled_folder, over_the_stamp, stamped_folder
from classifire.examples.synthetic import example_folder, example_settings
from classifire.resource_folder import RESOURCES
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.painting import marked
from classifire.workspace.teaching.lesson import Lesson, LessonStep
from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed
from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.opening import open_data
from llmm_core.progress import Work

_FOLDERS = {
    "example": example_folder,
    "mislabelled": mislabelled_folder,
    "stamped": stamped_folder,
    "stamp ignored": stamped_folder,
}


@cache
def _tables() -> dict[str, dict[str, Any]]:
    files = sorted((RESOURCES / "lessons").glob("*.toml"))
    return {table["title"]: table for table in (tomllib.loads(f.read_text("utf-8")) for f in files)}


def titles() -> list[str]:
    return list(_tables())


def steps_of(title: str) -> tuple[LessonStep, ...]:
    """A file's `every_step` holds for each of its `steps`. `set` changes the example's settings."""
    table, steps = _tables()[title], []
    usual = {"data": "example", "set": {}} | table.get("every_step", {})
    for own in table["steps"]:
        settings = changed(example_settings(), usual["set"] | own.get("set", {}))
        fields = {name: value for name, value in (usual | own).items() if name != "set"}
        steps.append(LessonStep(**fields, settings=settings))
    return tuple(steps)


def load_built_in(title: str, cache: Cache, known: Catalogue | None = None) -> Work[Lesson]:
    """Data that is `known` stays the same object, so that its runs are not out of date."""
    steps, data = steps_of(title), {}
    for name in dict.fromkeys(step.data for step in steps):
        folder = yield from _FOLDERS[name]()
        if known and known.source == folder and not known.splits.train.has_marks:
            data[name] = known
        else:
            splits = yield from scan_splits(open_data(folder, find_test=True), cache)
            data[name] = Catalogue(splits, folder, splits.test.origin if splits.test else None)
        if name == "stamp ignored":
            data[name] = marked(data[name], None, over_the_stamp())
    return Lesson(title, steps, data)
