"""A classifier in the model file. `docs/formats.md` describes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from llmm_core.classifier.calibration import Calibration, is_fisher
from llmm_core.classifier.classifier import Classifier
from llmm_core.encoding.familiarity import Familiarity
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.features.marking.storage import sieve_from, sieve_tree
from llmm_core.features.projection import Pca, Projection
from llmm_core.models.storage import (
    checked,
    codebook_from,
    codebook_tree,
    model_from,
    model_tree,
    own_fields,
)
from llmm_core.task.names import DensityKey, DensityNames, renamed
from llmm_core.task.settings import Settings


def classifier_tree(classifier: Classifier) -> dict[str, Any]:
    pipeline = classifier.pipeline
    return {
        "labelling": classifier.labelling,
        "pcas": [each.pca and own_fields(each.pca) for each in pipeline.projections],
        "codebooks": {str(f): codebook_tree(book) for f, book in pipeline.codebooks.items()},
        "sieve": sieve_tree(pipeline.sieve),
        "model": model_tree(classifier.model),
        "calibration": own_fields(classifier.calibration),
        "familiarity": own_fields(classifier.familiarity),
        "held_out": classifier.held_out,
        "density_names": [[*key, name] for key, name in classifier.density_names.items()],
    }


def classifier_from(tree: Mapping[str, Any], settings: Settings) -> Classifier:
    classes, labelling = tuple(tree["classes"]), tree["labelling"]
    width = len(classes) * {"classes": 1, "tags": 2}[labelling]
    pipeline = _pipeline_from(tree, settings)
    columns = [(each.dimensions, each.position_columns) for each in pipeline.projections]
    model = model_from(tree["model"], width, columns, pipeline.codebooks)
    factors, shifts = (tree["calibration"][name] for name in ("factors", "shifts"))
    if len(factors) not in (1, 1 + sum(map(is_fisher, model.parts))):
        raise ValueError("its calibration does not fit its parts")
    known, length = tree["familiarity"], 2 * sum(total - placed for total, placed in columns)
    if not known["limit"] > 0:
        raise ValueError("its limit of familiarity is not positive")
    held_out = None
    if tree["held_out"]:
        scores, truth = tree["held_out"]
        questions = len(classes) if labelling == "tags" else 1
        held_out = (
            checked(scores, "f8", None, len(classes)),
            checked(truth, "i8", len(scores), questions),
        )
    return Classifier(
        classes,
        settings,
        labelling,
        pipeline,
        model,
        Calibration(checked(factors, "f8", None), checked(shifts, "f8", width)),
        Familiarity(
            checked(known["exemplars"], "f4", None, length),
            checked(known["scales"], "f4", length),
            float(known["limit"]),
        ),
        held_out,
        _names_from(tree.get("density_names", ())),
    )


def _names_from(rows: Sequence[Sequence[Any]]) -> DensityNames:
    names: DensityNames = {}
    for part, label, density, name in rows:
        if not (isinstance(name, str) and isinstance(label, str | None)):
            raise ValueError("the names of its densities are not texts")
        names = renamed(names, DensityKey(int(part), label, int(density)), name)
    return names


def _pipeline_from(tree: Mapping[str, Any], settings: Settings) -> Pipeline:
    projections = []
    for feature, stored in zip(settings.features, tree["pcas"], strict=True):
        pca = stored and Pca(
            checked(stored["mean"], "f8", feature.length),
            checked(stored["components"], "f8", feature.dimensions, feature.length),
            checked(stored["variances"], "f8", len(stored["components"])),
        )
        projections.append(Projection(feature, pca, settings.model.positions))
    codebooks = {
        int(feature): codebook_from(stored, projections[int(feature)])
        for feature, stored in tree["codebooks"].items()
    }
    sieve = sieve_from(tree.get("sieve"), settings.features)
    return Pipeline(settings.image, tuple(projections), codebooks, sieve)
