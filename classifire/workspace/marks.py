"""What a run said of the images, held against their labels as they are now."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from classifire.workspace.catalogue import Catalogue
from classifire.workspace.workspace import Workspace
from llmm_core.classifier.verdict import confidence, probabilities
from llmm_core.data.dataset import Sample
from llmm_core.wording import chance

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.evaluation import Evaluation
    from llmm_core.detection.evaluation import BoxEvaluation


class Mark(NamedTuple):
    wrong: bool
    unsure: bool
    text: str


class FoldVerdict(NamedTuple):
    """What was said of a training image by the fold model that had not learned from it."""

    said: str
    #: None in a project that was opened again.
    classifier: "Classifier | None"
    #: Such as "Fold model 2 of 5".
    name: str


def as_named_now(workspace: Workspace, said: Iterable[str]) -> tuple[str, ...]:
    """The model's classes by the names that they have got since. A removed tag is left out."""
    then, now = workspace.result and workspace.result.catalogue, workspace.catalogue
    successors = _successors(then, now) if then and now else {}
    return tuple(sorted({successors.get(name, name) for name in said} - {""}))


@lru_cache(1)
def _successors(then: Catalogue, now: Catalogue) -> dict[str, str]:
    """A class that is gone has become the one that most of its images have gained."""
    successors = {}
    for name in set(then.classes) - set(now.classes):
        gained = Counter(
            label
            for old in then.by_label[name]
            if (new := now.by_file.get(old.file))
            for label in set(new.sample.labels) - set(old.sample.labels)
        )
        successors[name] = max(
            gained, key=gained.__getitem__, default="" if now.labelling == "tags" else name
        )
    return successors


def is_right(workspace: Workspace, said: Iterable[str], sample: Sample) -> bool:
    doubtful = set(sample.undecided) - set(sample.labels)
    return set(as_named_now(workspace, said)) ^ set(sample.labels) <= doubtful


def marks_of(workspace: Workspace) -> dict[Path, Mark]:
    """Of the images that Results shows first, which the model has not learned from."""
    result, catalogue = workspace.result, workspace.catalogue
    if result and "test" in result.boxes:
        return _box_marks(result.boxes["test"])
    if result is None or catalogue is None or result.headline_split is None:
        return {}
    evaluation, marks = result.evaluations[result.headline_split], {}
    unsure = (
        confidence(evaluation.scores, evaluation.data.labelling) < workspace.unsure_below
    ).tolist()
    edited = catalogue is not result.catalogue
    for at, (sample, wrong) in enumerate(
        zip(evaluation.data.samples, evaluation.wrong.tolist(), strict=True)
    ):
        if not (wrong or unsure[at] or edited):
            continue
        said = _said(evaluation, at)
        if edited and (now := catalogue.by_file.get(sample.source)):
            wrong = not is_right(workspace, said, now.sample)
        if wrong or unsure[at]:
            text = f"Taken for {', '.join(as_named_now(workspace, said)) or 'none'}"
            marks[sample.source] = Mark(wrong, unsure[at], text + " (unsure)" * unsure[at])
    return marks


def doubtful_fold_verdict(workspace: Workspace, file: Path) -> FoldVerdict | None:
    """If it was wrong or unsure. The final model learned from the image, and would hide that."""
    result = workspace.result
    evaluation = result.evaluations.get("validation") if result else None
    if not (result and evaluation and result.by_fold_models("validation")):
        return None
    if (row := _rows(evaluation).get(file)) is None:
        return None
    scores, labelling = evaluation.scores[row], evaluation.data.labelling
    said = _said(evaluation, row)
    entry = workspace.catalogue.by_file.get(file) if workspace.catalogue else None
    wrong = evaluation.wrong[row] or (entry and not is_right(workspace, said, entry.sample))
    if not wrong and confidence(scores[None], labelling)[0] >= workspace.unsure_below:
        return None
    text = ", ".join(said) or "no tag"
    if labelling == "classes":
        text += f" ({chance(probabilities(scores, labelling).max())})"
    if not evaluation.judges:
        return FoldVerdict(text, None, "A fold model")
    judge, judges = evaluation.judges[row], list(dict.fromkeys(evaluation.judges))
    return FoldVerdict(text, judge, f"Fold model {judges.index(judge) + 1} of {len(judges)}")


@lru_cache(1)
def _rows(evaluation: "Evaluation") -> dict[Path, int]:
    return {file: row for row, file in enumerate(evaluation.data.files)}


def _said(evaluation: "Evaluation", row: int) -> list[str]:
    scores = evaluation.scores[row]
    given = np.flatnonzero(scores > 0) if evaluation.data.labelling == "tags" else [scores.argmax()]
    return [evaluation.classes[at] for at in given]


def _box_marks(evaluation: "BoxEvaluation") -> dict[Path, Mark]:
    from llmm_core.detection.evaluation import RIGHT, WRONG, judge

    marks, files = {}, evaluation.data.files if evaluation.data else []
    for file, found, true in zip(files, evaluation.found, evaluation.true, strict=False):
        verdicts = judge([box for box in found if box.score >= evaluation.threshold], true).tolist()
        missed = sum(not box.difficult for box in true) - verdicts.count(RIGHT)
        if missed or WRONG in verdicts:
            text = f"{missed} missed, {verdicts.count(WRONG)} falsely boxed"
            marks[file] = Mark(True, False, text)
    return marks
