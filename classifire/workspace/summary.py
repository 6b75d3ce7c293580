"""The workspace and its runs, each in one line."""

from classifire.workspace.annotation import is_pending
from classifire.workspace.project import Result
from classifire.workspace.workspace import Workspace
from llmm_core.classifier.overrides import differences
from llmm_core.settings_text import as_assignments
from llmm_core.wording import counted, decimal, percent


def status_line(workspace: Workspace) -> str:
    catalogue, result, parts = workspace.catalogue, workspace.result, []
    if catalogue:
        kind = ("tag", "tags") if catalogue.labelling == "tags" else ("class", "classes")
        held = "held out" if catalogue.held_out_seed is not None else "test"
        names = {"train": "training", "validation": "validation", "test": held}
        counts = ", ".join(f"{len(part):,} {names[role]}" for role, part in catalogue.parts.items())
        what = counted(len(catalogue.classes), *kind)
        if catalogue.has_boxes:
            what = counted(sum(len(each.boxes) for _, each in catalogue.entries), "box", "boxes")
            if pending := sum(is_pending(sample) for _, sample in catalogue.entries):
                counts += f"; {pending:,} not boxed yet"
        parts.append(f"{what}; images: {counts}")
    if result and result.boxes:
        figure = result.run.figures[name := min(result.boxes)]["mean_average_precision"] or 0
        parts.append(f"{_measured(result, name)}: mean average precision {decimal(figure)}")
    elif result and (split := result.headline_split):
        parts.append(f"{_measured(result, split)}: {result.evaluations[split].measures.headline}")
    elif result:
        parts.append(f"{result.name}: {', '.join(result.classifier.classes[:12])}")
    if why := workspace.outdated():
        parts.insert(-1, f"Out of date: trained with {why}")
    return "   ·   ".join(parts)


def _measured(result: Result, split: str) -> str:
    return f"{result.name}, {split}" + " by fold models" * result.by_fold_models(split)


def whose_figures(result: Result, split: str) -> str:
    """Which model was measured, and what the model in use has learned from."""
    if result.catalogue is None:
        return ""
    if result.by_fold_models(split):
        return (
            "The model in use learned from all training images. These figures are of fold models, "
            "which were trained like it, each without the fifth that it scored."
        )
    if split == "test" and result.catalogue.held_out_seed is not None:
        return (
            "These figures are of the model in use, from which a fifth was held out. "
            "Train again, and it learns from all images."
        )
    return "These figures are of the model in use."


def main_figure(result: Result, split: str) -> str:
    """The one that Results puts first. The plain error would flatter rare classes and tags."""
    if split in result.boxes:
        return f"mean AP {decimal(result.run.figures[split]['mean_average_precision'])}"
    if split not in result.evaluations:
        return "–"
    measures = result.evaluations[split].measures
    if measures.labelling == "tags":
        return f"mean AUC {decimal(measures.mean_auc)}"
    if measures.imbalanced:
        return f"balanced error {percent(measures.balanced_error)}"
    low, high = measures.error_interval
    return f"error {percent(measures.error_rate)} ({percent(low)} to {percent(high)})"


def what_changed(result: Result, earlier: Result | None) -> str:
    """Since the run before it or, for the first, since the nearest preset."""
    if earlier is None:
        name, assignments = as_assignments(result.settings)
        parts = [name, *(_short(*text.split("=", 1)) for text in assignments)]
    else:
        changes = differences(result.settings, earlier.settings)
        parts = [_short(key, value) for key, value in changes.items()]
        parts += ["images or labels"] * (result.catalogue is not earlier.catalogue)
    return ", ".join(filter(None, [*parts, result.remark])) or "nothing"


def _short(key: str, value: object) -> str:
    if key == "features":
        return "other feature types"
    words = [word for word in key.split(".") if not word.isdecimal()]
    return f"{words[-2] if words[-1] == 'kind' else words[-1]} {value}"
