"""Figures in words, the same on the command line and in reports."""

from llmm_core.measures.summary import Measures
from llmm_core.wording import decimal, percent

#: What the figures under each name are.
MEANINGS = {
    "test": "These images played no part in training or in any choice.",
    "validation": "Each image was scored by a model that had not learned from it, but the "
    "probabilities were calibrated on these scores, so they flatter a little.",
    "cross-validation": "Each image was scored by a model for which nothing was fitted to it, "
    "to its duplicates or to its group.",
    "evaluation": "The figures hold for new images only if the model did not learn from these.",
}


def ranking_line(measures: Measures) -> str:
    """For two classes, the figures that need no threshold."""
    if measures.eer is None:
        return ""
    figures = f"EER {percent(measures.eer)}, AUC {decimal(measures.auc)}"
    return f"{figures}, with {measures.positive!r} as the positive class."


def class_table(measures: Measures) -> list[list[str]]:
    """A header, and a row for each class or tag."""
    name = "Tag" if measures.labelling == "tags" else "Class"
    return [
        [name, "Images", "Recall", "Precision", "AUC", "Average precision"],
        *(
            [
                entry.name,
                f"{entry.images:,}",
                percent(entry.recall),
                percent(entry.precision),
                decimal(entry.auc),
                decimal(entry.average_precision),
            ]
            for entry in measures.per_class
        ),
    ]
