"""Bringing released project formats up to date. The fixtures of the tests hold them to it."""

from collections.abc import Mapping
from typing import Any

from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.detection.evaluation import BoxEvaluation
from llmm_core.task.migration import settings_in_format_2

_NO_IMAGES: dict[str, Any] = {
    "task": "tags",
    "classes": [],
    "samples": [],
    "rejected": [],
    "source": None,
}


def project_in_format_2(tree: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 had no new images, no pasted ones, and no labels that boxes had displaced."""
    return {
        **tree,
        "settings": settings_in_format_2(tree["settings"]),
        "arrangements": [stored | {"before_boxes": None} for stored in tree["arrangements"]],
        "runs": [_run(run) for run in tree["runs"]],
        "sweep": [
            row | {"settings": settings_in_format_2(row["settings"]), "metrics": row["figures"]}
            for row in tree["sweep"]
        ],
        "new_images": [],
        "reviewed": [],
        "pasted": [],
    }


def _run(run: Mapping[str, Any]) -> dict[str, Any]:
    """It had the evaluations by labels and those by boxes under two keys."""
    kinds = {LabelEvaluation: run["evaluations"], BoxEvaluation: run.get("boxes", {})}
    evaluations = {
        split: {"kind": kind.__name__, "data": own["data"] or _NO_IMAGES, "seen": [], "own": own}
        for kind, stored in kinds.items()
        for split, own in stored.items()
    }
    settings = settings_in_format_2(run["settings"])
    changes = {"settings": settings, "evaluations": evaluations, "baseline": run["gmd"]}
    return {**run, **changes, "warnings": []}
