"""Getting a sorted pile out: the table of `classifire suggest`, or copies in class folders."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from classifire.workspace.predicting.export import Decision, sorting_copies
from classifire.workspace.project.project import Project
from llmm_core.progress import Progress, Work
from llmm_core.task.prediction import Prediction
from llmm_core.wording import counted

if TYPE_CHECKING:
    from classifire.workspace.sorting.learned import Learned


def _up_to_date(learned: Learned, project: Project) -> Learned:
    """The last answer may not have been learned yet."""
    return learned.of(learned.pile, project.catalogue, project.pile.checks, learned)


def writing_suggestions(path: Path, learned: Learned, project: Project) -> Work[str]:
    from llmm_core.labelling.tables import write_suggestions

    yield Progress("Writing the table", 0, 0)
    learned = _up_to_date(learned, project)
    write_suggestions(path, learned.suggestions, learned.checks)
    return f"Wrote {path}."


def copying_by_class(folder: Path, learned: Learned, project: Project) -> Work[str]:
    """Each image goes by its label or, without one, by its suggestion."""
    learned = _up_to_date(learned, project)
    found, files = learned.suggestions, list(learned.rows)

    def decisions() -> Iterator[Decision]:
        for file, given in zip(files, found.given.tolist(), strict=True):
            suggestion = learned.suggestion(file)
            name = found.classes[given] if given >= 0 else suggestion and suggestion.label
            yield Decision(
                Prediction((name,) if name else (), "ok" if name else "unsure", file=file)
            )

    done = yield from sorting_copies(folder, decisions(), files, found.classes)
    unsure = sum(not each.sure for each in map(learned.suggestion, files) if each)
    doubt = f" The model was unsure about {counted(unsure, 'image')}, so check the folders."
    return done + doubt * bool(unsure)
