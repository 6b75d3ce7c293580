"""Saved models, checked against the data that they are to score."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from classifire.cli.console import warn
from llmm_core.errors import InputError
from llmm_core.fire.classes import class_numbers
from llmm_core.fire.parameters import Parameters, read_parameters


def read_model(path: Path) -> Parameters:
    """A file of lflmm's own, or the mixtures of a classifier."""
    try:
        return read_parameters(path)
    except InputError as fault:
        from llmm_core.classifier.classifier import Classifier
        from llmm_core.task.storage import load

        try:
            classifier = load(path)
        except InputError:
            raise fault from None
    if (
        not isinstance(classifier, Classifier)
        or classifier.labelling != "classes"
        or not classifier.model.mixtures
    ):
        raise InputError(f"{path}: lflmm needs a model of classes that has log-linear mixtures")
    model, projections = classifier.model, classifier.pipeline.projections
    if any(m.order != "first" and projections[m.feature].position_columns for m in model.mixtures):
        raise InputError(
            f"{path}: has second order with positions, which feature files cannot mark"
        )
    if any(mixture.silent or mixture.power != 1 for mixture in model.mixtures):
        raise InputError(f"{path}: lflmm cannot use a silent density or a power mean of patches")
    if len(model.mixtures) < len(model.parts):
        warn(f"{path}: only its mixtures are loaded, not its Fisher vectors")
    return Parameters(
        replace(model, parts=tuple(model.mixtures)),
        class_numbers(classifier.classes),
        tuple(projection.dimensions for projection in projections),
    )


def must_agree(path: Path, what: str, own: Sequence[object], wanted: Sequence[object]) -> None:
    if tuple(own) != tuple(wanted):
        found, needed = (" ".join(map(str, values)) for values in (own, wanted))
        remedy = "; if they mean the same, add --noSuffixCheck" if what == "suffixes" else ""
        raise InputError(f"{path}: its {what} are {found}, but the data's are {needed}{remedy}")
