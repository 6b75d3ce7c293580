"""A classifier or tagger of a network's tokens, as an ONNX graph."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.features.picture import Picture
from llmm_core.models.mixture import Mixture
from llmm_core.portable.graph import Value
from llmm_core.task.exporting import Exporter

_TINY = np.finfo(np.float32).tiny


class ClassifierExporter(Exporter):
    preset = "deep"
    scalings = ("square",)

    def __init__(self, classifier: Classifier) -> None:
        self._classifier, self._model = classifier, classifier.model
        self._bias = classifier.by_class(classifier.calibration.bias(classifier.model))
        super().__init__(classifier)

    def obstacles(self) -> Iterator[str]:
        pipeline, mixtures = self._classifier.pipeline, self._model.mixtures
        if pipeline.sieve:
            yield "it uses the marks that were painted on the images; train without marks"
        if pipeline.templates:
            yield "it looks for the object before it classifies; set model.positions to 'place'"
        if self._classifier.switches.off:
            yield "some of its densities are switched off; switch them on again"
        if pipeline.features[0].whiten:
            yield "it whitens its vectors; train without features.0.whiten"
        if len(mixtures) < len(self._model.parts) or any(m.order != "first" for m in mixtures):
            yield (
                "it is not a log-linear mixture of the first order; keep model.kind, model.order "
                "and model.fisher_densities of preset 'deep'"
            )

    def metadata(self) -> dict[str, Any]:
        return {"bias": self._bias.tolist()}

    def add_outputs(self, tokens: Value) -> None:
        classifier, graph, count = self._classifier, tokens.graph, len(self._classes)
        basis, origins = self._projection()
        vectors = tokens.reshape(len(origins), -1) @ basis + origins
        factors = classifier.calibration.part_factors(self._model)
        first, *others = (
            _patch_scores(mixture, vectors, len(origins)) * factor
            for mixture, factor in zip(self._model.mixtures, factors, strict=True)
        )
        shares, tags = sum(others, first), classifier.labelling == "tags"
        if tags:
            present = classifier.model_classes
            shares = shares.take(present, 1) - shares.take(present - 1, 1)
        probabilities = (shares.sum(0) + self._bias).then("Sigmoid" if tags else "Softmax")
        graph.output("probabilities", probabilities, [count])
        shape = count, *[self._image.size // self._backbone.stride] * 2
        graph.output("evidence", shares.transpose(1, 0).reshape(*shape), shape)

    def _projection(self) -> tuple[np.ndarray, np.ndarray]:
        """(width, D) and (patches, D), so that the vectors are tokens · basis + origins."""
        (projection,), side = self._classifier.pipeline.projections, self._image.size
        places = projection.feature.locate(Picture(np.zeros((side, side), np.uint8)))
        width, step = self._backbone.width, np.iinfo(np.int8).max
        origins = projection.apply(np.zeros((len(places), width), np.int8), places, side, side)
        axes = projection.apply(
            step * np.eye(width, dtype=np.int8), places[[0] * width], side, side
        )
        return (axes - origins[0]) / step, origins


def _patch_scores(mixture: Mixture, vectors: Value, patches: int) -> Value:
    """(patches, C): `Mixture.patch_scores` for (patches, D) vectors."""
    classes, densities, length = mixture.weights.shape
    live = np.arange(densities) < mixture.live[:, None]
    products = (vectors @ mixture.weights.reshape(-1, length).T).reshape(-1, classes, densities)
    by_density = products + np.where(live, mixture.alphas, np.finfo(np.float32).min)
    scores = by_density.max(2)
    if mixture.silent:
        scores = _pooled(scores.at_least(0), mixture.power, patches)
    elif mixture.soft:
        scores += (by_density - scores.expanded(2)).then("Exp").sum(2).then("Log")
    return scores if mixture.gain is None else scores * (mixture.gain / patches)


def _pooled(scores: Value, power: float, patches: int) -> Value:
    """m · (s / m)^p for the power mean m of each column, as in `silent_kernels.pool`."""
    top = scores.max(0)
    powers = (scores / top.at_least(_TINY)) ** power
    mean = powers.sum(0) / patches
    return top * mean ** (1 / power) * (powers / mean.at_least(_TINY))
