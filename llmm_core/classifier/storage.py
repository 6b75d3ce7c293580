"""A classifier in the model file. `docs/formats.md` describes it."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from llmm_core.classifier.calibration import Calibration, is_fisher
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.switches import with_stored_switches
from llmm_core.encoding.familiarity import Familiarity
from llmm_core.encoding.outliers import ProfileLimit
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.encoding.profiles import MeanDirection, PatchLikelihood
from llmm_core.features.marking.storage import sieve_from, sieve_tree
from llmm_core.features.projection import Pca, Projection
from llmm_core.models.storage import (
    checked,
    codebook_from,
    codebook_tree,
    model_from,
    model_tree,
    own_fields,
    templates_from,
    templates_tree,
)
from llmm_core.task.names import DensityKey, DensityNames, renamed
from llmm_core.task.settings import Settings


def classifier_tree(classifier: Classifier) -> dict[str, Any]:
    pipeline, known = classifier.pipeline, classifier.familiarity
    return {
        "labelling": classifier.labelling,
        "pcas": [each.pca and own_fields(each.pca) for each in pipeline.projections],
        "codebooks": {str(f): codebook_tree(book) for f, book in pipeline.codebooks.items()},
        "sieve": sieve_tree(pipeline.sieve),
        "templates": pipeline.templates and templates_tree(pipeline.templates),
        "model": model_tree(classifier.model),
        "calibration": own_fields(classifier.calibration),
        "familiarity": own_fields(known)
        | {"profile_limits": [*map(own_fields, known.profile_limits)]},
        "profilers": [
            codebook_tree(each.words) if isinstance(each, PatchLikelihood) else None
            for each in pipeline.profilers
        ],
        "held_out": classifier.held_out,
        "switches": classifier.switches.tree() if classifier.switches.off else None,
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
    held_out = None
    if tree["held_out"]:
        scores, truth = tree["held_out"]
        questions = len(classes) if labelling == "tags" else 1
        held_out = (
            checked(scores, "f8", None, len(classes)),
            checked(truth, "i8", len(scores), questions),
        )
    classifier = Classifier(
        classes,
        settings,
        labelling,
        pipeline,
        model,
        Calibration(checked(factors, "f8", None), checked(shifts, "f8", width)),
        _familiarity_from(tree["familiarity"], pipeline),
        held_out,
        _names_from(tree.get("density_names", ())),
    )
    return with_stored_switches(classifier, tree.get("switches"))


def _familiarity_from(tree: Mapping[str, Any], pipeline: Pipeline) -> Familiarity:
    moments = 2 * sum(each.dimensions - each.position_columns for each in pipeline.projections)
    lengths = [each.length for each in pipeline.profilers]
    length_at = dict(zip(accumulate(lengths, initial=moments), lengths, strict=False))
    limits = []
    for each in tree.get("profile_limits", ()):
        profiles = checked(each["profiles"], "f4", None, length_at[each["start"]])
        reaches = checked(each["reaches"], "f4", len(profiles))
        limits.append(ProfileLimit(**{**each, "profiles": profiles, "reaches": reaches}))
    highest = [tree["limit"], *(figure for each in limits for figure in (each.usual, each.strict))]
    if not all(figure > 0 for figure in highest):
        raise ValueError("its limit of familiarity is not positive")
    exemplars = checked(tree["exemplars"], "f4", None, moments)
    scales = checked(tree["scales"], "f4", moments)
    return Familiarity(exemplars, scales, float(tree["limit"]), tuple(limits))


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
    looks = [Projection(each.feature, each.pca, "none") for each in projections]
    stored = tree.get("profilers", ())
    profilers = tuple(
        PatchLikelihood(codebook_from(words, each)) if words else MeanDirection.of(each)
        for words, each in zip(stored, looks, strict=bool(stored))
    )
    templates = None
    if settings.model.positions == "object":
        templates = templates_from(tree["templates"], projections[0])
    return Pipeline(settings.image, tuple(projections), codebooks, sieve, profilers, templates)
