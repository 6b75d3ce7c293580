"""What a model's parts and densities are called, and the colours that they are drawn in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.classifier.calibration import is_fisher
from llmm_core.features.bags import Bags
from llmm_core.models.mixture import Mixture
from llmm_core.models.part import Part
from llmm_core.models.sum_rule import SumRule
from llmm_core.models.tied import Tied
from llmm_core.task.layers import Ink
from llmm_core.task.names import DensityKey

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier

#: The most distinct first. All differ in lightness, and for every kind of colour vision.
PALETTE = (
    Ink("yellow", (238, 236, 10)),
    Ink("blue", (60, 88, 220)),
    Ink("orange", (222, 148, 22)),
    Ink("green", (0, 152, 82)),
    Ink("sky", (0, 213, 255)),
    Ink("purple", (123, 32, 104)),
    Ink("pink", (236, 97, 172)),
    Ink("red", (171, 25, 0)),
)
#: Of the densities for which no colour is left.
SAND = Ink("sand", (226, 196, 160))
FISHER = (
    "An LLMM part of the model scores which kind of patch it sees. A Fisher part scores the fine "
    "detail in which a patch differs from typical patches."
)
_SUBJECTS = {
    "sift": "edge",
    "dense-sift": "edge",
    "colour-moments": "colour",
    "histogram": "colour",
    "patches": "pixel",
    "dinov2": "network",
}
_PROBES = 1024


@dataclass(frozen=True, eq=False)
class Legend:
    """The densities that one part of a model has for one class."""

    part: int
    title: str
    #: The class, or None if all classes share the densities.
    owner: str | None
    count: int
    #: Of the densities that have a colour of their own, in the order in which they are listed.
    inks: Mapping[int, Ink]
    #: Those that the user gave.
    names: Mapping[int, str]

    def ink(self, density: int) -> Ink:
        return self.inks.get(density, SAND)

    def name(self, density: int) -> str:
        return self.names.get(density, f"density {density + 1}")

    def short_name(self, density: int) -> str:
        return self.names.get(density, str(density + 1))

    def key(self, density: int) -> DensityKey:
        return DensityKey(self.part, self.owner, density)


def legend_of(classifier: Classifier, part: int, label: str) -> Legend:
    """It depends on no image, so a density has one colour in all of them."""
    own = classifier.model.parts[part]
    row = int(classifier.model_classes[classifier.classes.index(label)])
    owner, count = None if isinstance(own, Tied) else label, density_count(own, row)
    names = {
        key.density: name
        for key, name in classifier.density_names.items()
        if (key.part, key.label) == (part, owner)
    }
    if count <= len(PALETTE):
        inks = dict(enumerate(PALETTE[:count]))
    else:
        ranked = np.argsort(-_weights(classifier, own, row), kind="stable").tolist()
        chosen = sorted(ranked, key=lambda density: density not in names)[: len(PALETTE)]
        chosen.sort(key=ranked.index)
        inks = dict(zip(chosen, PALETTE, strict=True)) if is_fisher(own) else _steady(chosen)
    return Legend(part, part_titles(classifier)[part], owner, count, inks, names)


def part_titles(classifier: Classifier) -> list[str]:
    """For each part of the model, what it looks at."""
    parts, features = classifier.model.parts, classifier.pipeline.features
    kinds = [feature.descriptor.kind for feature in features]
    subjects = [_SUBJECTS.get(kind, kind) for kind in kinds]
    titles = []
    for part in parts:
        subject = subjects[part.feature]
        number = f" {part.feature + 1}" * (subjects.count(subject) > 1)
        if is_fisher(part):
            titles.append(f"{subject} detail{number} (Fisher)")
        elif any(map(is_fisher, parts)):
            titles.append(f"{subject} kinds{number} (LLMM)")
        else:
            titles.append(f"{subject} patches{number}")
    return titles


def fisher_note(classifier: Classifier) -> str:
    """What the titles of its parts mean, if they need explaining."""
    return FISHER if any(map(is_fisher, classifier.model.parts)) else ""


def mixture_of(part: Part) -> Mixture | None:
    mixture = part.mixture if isinstance(part, SumRule) else part
    return mixture if isinstance(mixture, Mixture) else None


def density_count(part: Part, row: int) -> int:
    """For the model's class in `row`."""
    if isinstance(part, Tied):
        return len(part.codebook.gaussians)
    mixture = mixture_of(part)
    assert mixture is not None
    return int(mixture.live[row])


def _weights(classifier: Classifier, part: Part, row: int) -> np.ndarray:
    """(densities,): how much each can say for the class in `row`, judged by the model alone."""
    count, rivals = density_count(part, row), slice(None)
    if classifier.labelling == "tags":
        rivals = slice(row - 1, row)
    if isinstance(part, Tied):
        leads = part.weights[row, :-1] - part.weights[rivals, :-1].mean(0)
        return np.linalg.norm(leads.reshape(count, -1), axis=1) if is_fisher(part) else leads
    scores, alignment = part.patch_scores(_probes(classifier, part.feature))
    leads = scores[:, row] - scores[:, rivals].mean(1)
    return np.bincount(alignment[:, row], (leads - np.median(leads)).clip(0), count)


def _probes(classifier: Classifier, feature: int) -> Bags:
    """Vectors at any place, with the training images' means and spreads, which a model keeps."""
    projections, known = classifier.pipeline.projections, classifier.familiarity
    widths = [each.dimensions - each.position_columns for each in projections]
    start, random = 2 * sum(widths[:feature]), np.random.default_rng(0)
    signatures = known.exemplars[np.arange(_PROBES) % len(known.exemplars)] / known.scales
    means, spreads = np.hsplit(signatures[:, start : start + 2 * widths[feature]], 2)
    vectors = means + spreads * random.standard_normal(means.shape, np.float32)
    own = projections[feature]
    places = np.zeros((_PROBES, 4), np.float32)
    places[:, :2], places[:, 2] = random.uniform(0, _PROBES, (_PROBES, 2)), own.feature.side
    blank = np.zeros((_PROBES, own.feature.length), np.float32)
    positions = own.bags(own.apply(blank, places, _PROBES, _PROBES))[0][:, widths[feature] :]
    return Bags(np.hstack([vectors, positions]), np.array([[0, _PROBES]]), own.position_columns)


def _steady(chosen: list[int]) -> dict[int, Ink]:
    """Each takes the colour of its number if that is free, so that training changes few."""
    holders: dict[int, int] = {}
    for density in sorted(chosen):
        holders.setdefault(density % len(PALETTE), density)
    free = (slot for slot in range(len(PALETTE)) if slot not in holders)
    slots = {density: slot for slot, density in holders.items()}
    return {each: PALETTE[slots[each] if each in slots else next(free)] for each in sorted(chosen)}
