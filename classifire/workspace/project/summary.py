"""The workspace and its runs, each in one line."""

from collections import Counter

from classifire.workspace.project.annotation import is_pending
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.painting import differ_only_in_marks
from classifire.workspace.project.project import Result
from classifire.workspace.project.workspace import Workspace
from llmm_core.classifier.overrides import differences
from llmm_core.settings_text import as_assignments
from llmm_core.wording import counted


def status_line(workspace: Workspace) -> str:
    catalogue, result, parts = workspace.catalogue, workspace.result, []
    if catalogue:
        kind = ("tag", "tags") if catalogue.labelling == "tags" else ("class", "classes")
        what = counted(len(catalogue.classes), *kind)
        if catalogue.has_boxes:
            what = counted(sum(len(each.boxes) for _, each in catalogue.entries), "box", "boxes")
        counts = image_counts(catalogue, workspace.project.pile.count_unlabelled(catalogue))
        parts.append(f"{what}; images: {counts}")
    by_folds = result and result.by_fold_models(result.headline_split or "")
    if result and by_folds and workspace.project.pile.is_being_sorted(catalogue):
        # The labelled images were chosen, so an error among them says little of the others.
        parts.append(f"{result.name}: the Results tab covers only the labelled images")
    elif result and (split := result.headline_split):
        parts.append(f"{_measured(result, split)}: {result.evaluations[split].headline}")
    elif result:
        parts.append(f"{result.name}: {', '.join(result.predictor.classes[:12])}")
    if why := workspace.outdated():
        parts.insert(-1, f"Out of date: trained with {why}")
    return "   ·   ".join(parts)


def image_counts(catalogue: Catalogue, unlabelled: int) -> str:
    """Such as "300 training, 120 test". Training leaves out the images that are not boxed yet."""
    held = "test" if catalogue.held_out_seed is None else "held out"
    names = {"train": "training", "validation": "validation", "test": held}
    counts = Counter(dict.fromkeys(names.values(), 0))
    for role, part in catalogue.parts.items():
        pending = sum(map(is_pending, part.samples)) if catalogue.has_boxes else 0
        counts.update({names[role]: len(part) - pending, "not boxed yet": pending})
    counts["unlabelled"] = unlabelled
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _measured(result: Result, split: str) -> str:
    return f"{result.name}, {split}" + " by fold models" * result.by_fold_models(split)


def whose_figures(result: Result, split: str) -> str:
    """Which model was measured, and what the model in use has learned from."""
    if result.by_fold_models(split):
        return (
            "These results come from fold models. They were trained like the model in use, but "
            "without the images that they are tested on. The model in use learned from all "
            "training images."
        )
    if split == "test" and result.catalogue and result.catalogue.held_out_seed is not None:
        return (
            "These results come from the model in use. A fifth of the images was held out to test "
            "it. If you train again, it learns from all images."
        )
    return "These results come from the model in use."


def what_changed(result: Result, earlier: Result | None) -> str:
    """Since the run before it or, for the first, since the nearest preset."""
    if earlier is None:
        name, assignments = as_assignments(result.settings)
        parts = [name, *(_short(*text.split("=", 1)) for text in assignments)]
    else:
        changes = differences(result.settings, earlier.settings)
        parts = [_short(key, value) for key, value in changes.items()]
        if (now := result.catalogue) is not (then := earlier.catalogue):
            only_marks = now and then and differ_only_in_marks(then, now)
            parts.append("marks" if only_marks else "images or labels")
    return ", ".join(filter(None, [*parts, result.remark])) or "nothing"


def _short(key: str, value: object) -> str:
    if key == "features":
        return "other feature types"
    words = [word for word in key.split(".") if not word.isdecimal()]
    return f"{words[-2] if words[-1] == 'kind' else words[-1]} {value}"
