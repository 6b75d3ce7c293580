"""Which images a run got wrong or was unsure of."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from classifire.workspace.catalogue import Catalogue
from classifire.workspace.project import Result
from llmm_core.classifier.verdict import confidence

if TYPE_CHECKING:
    from llmm_core.detection.evaluation import BoxEvaluation


def marks_of(result: Result | None, catalogue: Catalogue | None, below: float) -> dict[Path, str]:
    """Texts such as "wrong:unsure: taken for cat", by the labels as they are now.

    They come from the images that Results shows first, which the model has not learned from.
    """
    if result and "test" in result.boxes:
        return _box_marks(result.boxes["test"])
    if result is None or catalogue is None or result.headline_split is None:
        return {}
    evaluation, marks = result.evaluations[result.headline_split], {}
    scores, names, task = evaluation.scores, np.array(evaluation.classes), evaluation.data.task
    unsure = (confidence(scores, task) < below).tolist()
    edited = catalogue is not result.catalogue
    for at, (sample, wrong) in enumerate(
        zip(evaluation.data.samples, evaluation.wrong, strict=True)
    ):
        if not (wrong or unsure[at] or edited):
            continue
        said = names[scores[at] > 0 if task == "tags" else [scores[at].argmax()]].tolist()
        if edited and (now := catalogue.by_file.get(sample.file)):
            wrong = set(said) - set(now.sample.undecided) != set(now.sample.labels)
        if kinds := "wrong:" * bool(wrong) + "unsure:" * unsure[at]:
            marks[sample.file] = f"{kinds} taken for {', '.join(said).replace(':', ' ') or 'none'}"
    return marks


def _box_marks(evaluation: "BoxEvaluation") -> dict[Path, str]:
    from llmm_core.detection.evaluation import RIGHT, WRONG, judge

    marks, files = {}, evaluation.data.files if evaluation.data else []
    for file, found, true in zip(files, evaluation.found, evaluation.true, strict=False):
        verdicts = judge([box for box in found if box.score >= evaluation.threshold], true).tolist()
        missed = sum(not box.difficult for box in true) - verdicts.count(RIGHT)
        if missed or WRONG in verdicts:
            marks[file] = f"wrong: {missed} missed, {verdicts.count(WRONG)} falsely boxed"
    return marks
