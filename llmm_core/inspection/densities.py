"""What each density of a class stands for, judged by the training patches aligned to it."""

from dataclasses import dataclass, field

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.inspection.bank import Exhibit, PatchBank
from llmm_core.models.mixture import Mixture
from llmm_core.models.part import Part
from llmm_core.models.sum_rule import SumRule
from llmm_core.models.tied import Tied
from llmm_core.progress import Progress, Work
from llmm_core.threads import single_blas

_EXHIBITS = 4
_CELLS = 12
_MOST_PROFILES = 64
_MAPPED_PATCHES = 2500


@dataclass(frozen=True, eq=False)
class Profile:
    """One density of one class."""

    density: int
    #: See `density_tones`.
    tone: float
    #: The patches of the class's images that are nearest to the mean of those aligned to it.
    typical: list[Exhibit] = field(repr=False)
    #: Those of its patches that speak most for the class.
    telling: list[Exhibit] = field(repr=False)
    #: (rows, columns), up to 1: where in the class's images it occurs.
    where: np.ndarray = field(repr=False)
    #: By class: the share of its images' patches that are aligned to this density.
    usage: dict[str, float]
    #: The log odds for the class against the mean of the others that its patches add to one of
    #: the class's images, on average. It is estimated from the bank's sample.
    evidence: float


@dataclass(frozen=True, eq=False)
class Atlas:
    """The densities of one class and feature type, the weightiest first."""

    profiles: list[Profile]
    #: How many densities the class has, used or not.
    densities: int
    #: (patches, 2) and (patches,): a flat map of the class's patches, and their tones.
    points: np.ndarray = field(repr=False)
    tones: np.ndarray = field(repr=False)


def aligning_part(classifier: Classifier, feature: int) -> Part:
    """The part whose alignment an explanation shows for a feature type."""
    return next(part for part in classifier.model.parts if part.feature == feature)


def mixture_of(part: Part) -> Mixture | None:
    mixture = part.mixture if isinstance(part, SumRule) else part
    return mixture if isinstance(mixture, Mixture) else None


def density_tones(classifier: Classifier, feature: int, label: str) -> np.ndarray:
    """(densities,) in [0, 1]. Training keeps a density's tone, and a split gives two near it."""
    part = aligning_part(classifier, feature)
    if isinstance(part, Tied):
        return part.codebook.gaussians.lineage.mean(1)
    mixture, row = mixture_of(part), classifier.model_classes[classifier.classes.index(label)]
    assert mixture is not None
    return mixture.lineage[row, : mixture.live[row]].mean(1)


def chart_densities(bank: PatchBank, classifier: Classifier, label: str) -> Work[Atlas]:
    at, part = classifier.classes.index(label), aligning_part(classifier, bank.feature)
    with single_blas:
        alignments = part.patch_scores(bank.bags).alignment
    alignment = alignments[:, classifier.model_classes[at]].astype(np.intp)
    tones = density_tones(classifier, bank.feature, label)
    members = {
        name: np.array([name in sample.labels for sample in bank.samples])
        for name in classifier.classes
    }
    usage = {}
    for name, images in members.items():
        aligned = alignment[images[bank.images]]
        usage[name] = np.bincount(aligned, minlength=len(tones)) / max(1, len(aligned))
    own = np.flatnonzero(members[label][bank.images])
    evidence = np.zeros(len(alignment))
    evidence[own] = _evidence(classifier, bank, members[label])[:, at]
    totals = np.bincount(alignment[own], evidence[own], len(tones)) / max(1, members[label].sum())
    used = np.flatnonzero(usage[label])
    used = used[np.argsort(-usage[label][used], kind="stable")[:_MOST_PROFILES]]
    profiles = []
    for density in used[np.argsort(-totals[used], kind="stable")].tolist():
        rows = own[alignment[own] == density]
        vectors = bank.appearance[rows]
        ranked = rows[np.argsort(np.square(vectors - vectors.mean(0)).sum(1))]
        # Somewhere within each patch, or a lattice would beat against the cells.
        within = np.random.default_rng(0).uniform(-0.5, 0.5, (len(rows), 2))
        places = bank.places[rows]
        x, y = (bank.shares[rows] * (1 + within * places[:, 2:3] / (places[:, :2] + 0.51))).T
        where = np.histogram2d(y, x, _CELLS, ((0, 1), (0, 1)))[0]
        profiles.append(
            Profile(
                density,
                float(tones[density]),
                bank.exhibits(ranked, _EXHIBITS),
                bank.exhibits(rows[np.argsort(-evidence[rows])], _EXHIBITS),
                where / max(1, where.max()),
                {name: float(shares[density]) for name, shares in usage.items()},
                float(totals[density]),
            )
        )
        yield Progress("Describing densities", len(profiles), len(used))
    mapped = np.random.default_rng(0).permutation(own)[:_MAPPED_PATCHES]
    points = flat_map(bank.appearance[mapped], alignment[mapped])
    return Atlas(profiles, len(tones), points, tones[alignment[mapped]])


@single_blas
def _evidence(classifier: Classifier, bank: PatchBank, images: np.ndarray) -> np.ndarray:
    """(their patches, classes): calibrated, and as if each image's sample were all of it."""
    bags, model = bank.bags.subset(images), classifier.model
    scores = np.zeros((bags.offsets[-1], len(model.bias)))
    for part, factor in zip(model.parts, classifier.calibration.part_factors(model), strict=True):
        if part.feature == bank.feature and len(scores):
            summed = isinstance(part, Mixture) and part.gain is None
            thinning = bank.totals[images] / np.maximum(bags.counts, 1) if summed else 1.0
            weights = np.repeat(np.broadcast_to(factor * thinning, len(bags)), bags.counts)
            scores += weights[:, None] * part.patch_scores(bags).scores
    scores = classifier.by_class(scores)
    if classifier.labelling == "tags":
        return scores
    return scores - (scores.sum(1, keepdims=True) - scores) / (scores.shape[1] - 1)


@single_blas
def flat_map(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(patches, 2): the plane in which the groups' means lie furthest apart.

    A little of the whole scatter decides what the means leave open, as with one or two groups.
    """
    if not len(vectors):
        return np.zeros((0, 2))
    centred = np.pad(vectors - vectors.mean(0), ((0, 0), (0, 1))).astype(np.float64)
    members = groups == np.unique(groups)[:, None]
    means = members @ centred / np.sqrt(members.sum(1, keepdims=True))
    directions = np.linalg.eigh(means.T @ means + 0.01 * centred.T @ centred)[1]
    return centred @ directions[:, [-1, -2]]
