"""What each density of a class stands for, judged by the training patches aligned to it."""

from dataclasses import dataclass, field

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.legend import Legend, legend_of, mixture_of
from llmm_core.inspection.bank import PatchBank, TrainingPatch
from llmm_core.inspection.constellation import mean_object
from llmm_core.models.mixture import Mixture
from llmm_core.models.part import Part
from llmm_core.models.tied import Tied
from llmm_core.progress import Progress, Work
from llmm_core.threads import single_blas

_PATCHES_SHOWN = 3
_CELLS = 12
_MOST_PROFILES = 64


@dataclass(frozen=True, eq=False)
class DensityProfile:
    """One density of one class."""

    density: int
    #: The patches of the class's images that are most like the rest that speak through it.
    typical: list[TrainingPatch] = field(repr=False)
    #: Those of its patches that speak most for the class, from other images if there are enough.
    telling: list[TrainingPatch] = field(repr=False)
    #: (rows, columns), up to 1: where in the class's images it occurs.
    where: np.ndarray = field(repr=False)
    #: By class: the share of its images' patches that are aligned to this density.
    usage: dict[str, float]
    #: The log odds for the class against the mean of the others that its patches add to one of
    #: the class's images, on average. It is estimated from the bank's sample.
    evidence: float


@dataclass(frozen=True, eq=False)
class DensityOverview:
    """The densities of one class and part, the coloured and the weightiest first."""

    profiles: list[DensityProfile]
    legend: Legend
    #: See `mean_object`.
    mean_object: np.ndarray | None = field(repr=False)


def describe_densities(
    bank: PatchBank, classifier: Classifier, label: str, part: int
) -> Work[DensityOverview]:
    """The `bank` is that of the part's feature type."""
    at, legend = classifier.classes.index(label), legend_of(classifier, part, label)
    alignment, heard = _aligned(classifier.model.parts[part], bank, classifier.model_classes[at])
    members = {
        name: np.array([name in sample.labels for sample in bank.samples])
        for name in classifier.classes
    }
    usage = {}
    for name, images in members.items():
        inside = images[bank.images]
        counts = np.bincount(alignment[inside & heard], minlength=legend.count)
        usage[name] = counts / max(1, inside.sum())
    own = np.flatnonzero(members[label][bank.images])
    evidence = np.zeros(len(alignment))
    evidence[own] = _evidence(classifier, part, bank, members[label])[:, at]
    own = own[heard[own]]
    totals = np.bincount(alignment[own], evidence[own], legend.count) / max(1, members[label].sum())
    used = np.flatnonzero(usage[label])
    used = used[np.argsort(-usage[label][used], kind="stable")[:_MOST_PROFILES]]
    profiles = []
    for density in sorted(used.tolist(), key=lambda each: (each not in legend.inks, -totals[each])):
        rows = own[alignment[own] == density]
        typical, telling = _typical_and_telling(bank, rows[np.argsort(-evidence[rows])])
        # Somewhere within each patch, or a lattice would beat against the cells.
        within = np.random.default_rng(0).uniform(-0.5, 0.5, (len(rows), 2))
        places = bank.places[rows]
        x, y = (bank.shares[rows] * (1 + within * places[:, 2:3] / (places[:, :2] + 0.51))).T
        where = np.histogram2d(y, x, _CELLS, ((0, 1), (0, 1)))[0]
        profiles.append(
            DensityProfile(
                density,
                typical,
                telling,
                where / max(1, where.max()),
                {name: float(shares[density]) for name, shares in usage.items()},
                float(totals[density]),
            )
        )
        yield Progress("Describing densities", len(profiles), len(used))
    return DensityOverview(profiles, legend, mean_object(bank, members[label]))


@single_blas
def _aligned(part: Part, bank: PatchBank, row: int) -> tuple[np.ndarray, np.ndarray]:
    """(patches,) each: the density in the model's class `row`, and whether the patch has a say."""
    if isinstance(part, Tied):
        alignment = part.codebook.align(bank.bags.values)[0]
        return alignment.astype(np.intp), np.ones(len(alignment), bool)
    (scores, alignments), mixture = part.patch_scores(bank.bags), mixture_of(part)
    silent = (scores[:, row] == 0) & bool(mixture and mixture.silent)
    return alignments[:, row].astype(np.intp), ~silent


def _typical_and_telling(
    bank: PatchBank, strongest: np.ndarray
) -> tuple[list[TrainingPatch], list[TrainingPatch]]:
    """Typical and telling ones of a density's patches, which come the strongest first.

    The nearest to the mean of all would be blank, so the typical ones are sought among the
    stronger half, and by their direction.
    """
    stronger = strongest[: (len(strongest) + 1) // 2]
    vectors = bank.appearance[stronger]
    likeness = vectors @ vectors.mean(0) / (np.linalg.norm(vectors, axis=1) + 1e-9)
    ranked = np.concatenate([stronger[np.argsort(-likeness)], strongest[len(stronger) :]])
    typical = bank.training_patches(ranked, _PATCHES_SHOWN)
    shown = np.isin(bank.images[strongest], [bank.samples.index(each.sample) for each in typical])
    return typical, bank.training_patches(
        strongest[np.argsort(shown, kind="stable")], _PATCHES_SHOWN
    )


@single_blas
def _evidence(classifier: Classifier, at: int, bank: PatchBank, images: np.ndarray) -> np.ndarray:
    """(their patches, classes) in one part: calibrated, and as if each sample were its image."""
    bags, model = bank.bags.subset(images), classifier.model
    part, factor = model.parts[at], classifier.calibration.part_factors(model)[at]
    scores = np.zeros((bags.offsets[-1], len(model.bias)))
    if len(scores):
        summed = isinstance(part, Mixture) and part.gain is None
        thinning = bank.totals[images] / np.maximum(bags.counts, 1) if summed else 1.0
        weights = np.repeat(np.broadcast_to(factor * thinning, len(bags)), bags.counts)
        scores += weights[:, None] * part.patch_scores(bags).scores
    scores = classifier.by_class(scores)
    if classifier.labelling == "tags":
        return scores
    return scores - (scores.sum(1, keepdims=True) - scores) / (scores.shape[1] - 1)
