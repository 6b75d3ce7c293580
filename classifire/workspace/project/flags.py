"""What a run said of the images, held against their labels as they are now."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.workspace import Workspace
from llmm_core.data.dataset import Sample
from llmm_core.data.images.source import Source
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.predictor import Predictor
from llmm_core.wording import chance


class Flag(NamedTuple):
    wrong: bool
    unsure: bool
    text: str


class FoldVerdict(NamedTuple):
    """What was said of a training image by the fold model that had not learned from it."""

    #: Such as "said rings (80 %)".
    said: str
    #: None in a project that was opened again.
    predictor: Predictor | None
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
            if (new := now.by_file.get(old.source))
            for label in set(new.sample.labels) - set(old.sample.labels)
        )
        successors[name] = max(
            gained, key=gained.__getitem__, default="" if now.labelling == "tags" else name
        )
    return successors


def is_right(workspace: Workspace, said: Iterable[str], sample: Sample) -> bool:
    doubtful = set(sample.undecided) - set(sample.labels)
    return set(as_named_now(workspace, said)) ^ set(sample.labels) <= doubtful


def flags_of(workspace: Workspace) -> dict[Source, Flag]:
    """Of the images that Results shows first, which the model has not learned from."""
    result, catalogue = workspace.result, workspace.catalogue
    if result is None or catalogue is None or result.headline_split is None:
        return {}
    evaluation, flags = result.evaluations[result.headline_split], {}
    samples, captions = evaluation.data.samples, mistaken_rows(evaluation)
    if not evaluation.answers:
        return {samples[row].source: Flag(True, False, text) for row, text in captions.items()}
    edited, below = catalogue is not result.catalogue, workspace.unsure_below
    for row, (sample, answer) in enumerate(zip(samples, evaluation.answers, strict=True)):
        wrong, unsure = row in captions, answer.confidence < below
        if edited and (now := catalogue.by_file.get(sample.source)):
            wrong = not is_right(workspace, answer.labels, now.sample)
        if wrong or unsure:
            text = f"Taken for {', '.join(as_named_now(workspace, answer.labels)) or 'none'}"
            flags[sample.source] = Flag(wrong, unsure, text + " (unsure)" * unsure)
    return flags


def doubtful_fold_verdict(workspace: Workspace, file: Source) -> FoldVerdict | None:
    """If it was wrong or unsure. The final model learned from the image, and would hide that."""
    result = workspace.result
    evaluation = result.evaluations.get("validation") if result else None
    if not (result and evaluation and result.by_fold_models("validation")):
        return None
    if (row := _rows(evaluation).get(file)) is None:
        return None
    caption = mistaken_rows(evaluation).get(row)
    doubtful, text = caption is not None, f"had {caption}"
    if evaluation.answers:
        said, confidence = evaluation.answers[row]
        entry = workspace.catalogue.by_file.get(file) if workspace.catalogue else None
        doubtful |= confidence < workspace.unsure_below
        doubtful |= entry is not None and not is_right(workspace, said, entry.sample)
        text = f"said {', '.join(said) or 'no tag'}"
        if evaluation.data.labelling == "classes":
            text += f" ({chance(confidence)})"
    if not doubtful:
        return None
    if not evaluation.judges:
        return FoldVerdict(text, None, "A fold model")
    judge, judges = evaluation.judges[row], list(dict.fromkeys(evaluation.judges))
    return FoldVerdict(text, judge, f"Fold model {judges.index(judge) + 1} of {len(judges)}")


@lru_cache(2)
def mistaken_rows(evaluation: Evaluation) -> dict[int, str]:
    """With their captions."""
    return {mistake.row: mistake.caption for mistake in evaluation.mistakes()}


@lru_cache(1)
def _rows(evaluation: Evaluation) -> dict[Source, int]:
    return {file: row for row, file in enumerate(evaluation.data.sources)}
