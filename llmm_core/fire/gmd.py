"""Files of Gaussian mixtures: one a class, tied among the classes, or a codebook (EM).

FIRE does not record the feature type. Our `suffix` line follows the last density, where it stops.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from llmm_core.fire.text import Lines, spelled, write_lines
from llmm_core.models.gaussians import Gaussians
from llmm_core.models.settings import GmdSettings

_GMD_SETTINGS = (
    "poolMode", "disturbMode", "splitMode", "maxSplits", "minObsForSplit", "minObs",
    "iterationsBetweenSplits", "epsilon", "minVar",
)  # fmt: skip
_EM_SETTINGS = (
    "splitmode", "maxsplits", "stopWithNClusters", "disturbMode", "poolMode", "dontSplitBelow",
    "iterationsBetweenSplits", "minObservationsPerCluster", "distance", "epsilon",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class GmdFile:
    #: By class. A codebook has no classes, and so one entry.
    classes: Sequence[Gaussians]
    suffix: str | None = None


def read_gmd(path: Path) -> GmdFile:
    """Priors, settings and normalisers are passed over: they follow from the data or the rest."""
    lines = Lines(path)
    if lines.keyword in (*_EM_SETTINGS, "gaussians"):
        return GmdFile([_codebook(lines)])
    classes = _tied(lines) if lines.keyword == "weightvectors" else _untied(lines)
    suffix = " ".join(lines.words("suffix")) if lines.keyword == "suffix" else None
    if lines.left:
        raise lines.fault(f"{lines.words('')[0][:40]!r} follows the last density")
    return GmdFile(classes, suffix)


def _untied(lines: Lines) -> list[Gaussians]:
    count = lines.whole("mixtures", 1)
    lines.words("priors")
    classes: list[Gaussians] = []
    for number in range(count):
        lines.words(f"mixture {number}")
        densities = _head(lines)
        weights = _weights(lines, "clusterWeights", densities)
        dimensions = classes[0].means.shape[1] if classes else None
        classes.append(_weighted(_densities(lines, densities, dimensions), weights))
    return classes


def _tied(lines: Lines) -> list[Gaussians]:
    count = lines.whole("weightvectors", 1)
    lines.words("priors")
    densities, weights = lines.whole("nofclusters", 1), []
    for number in range(count):
        lines.words(f"weights {number}")
        weights.append(_weights(lines, "weights", densities))
    lines.words("mixture")
    if _head(lines) != densities:
        raise lines.fault(f"'nOfClusters' should be {densities}, as 'nofclusters' is")
    lines.words("clusterWeights")
    shared = _densities(lines, densities, None)
    return [_weighted(shared, own) for own in weights]


def _head(lines: Lines) -> int:
    densities = lines.whole("nOfClusters", 1)
    lines.words("settings")
    while lines.keyword in _GMD_SETTINGS:
        lines.raw(1)
    return densities


def _densities(lines: Lines, count: int, dimensions: int | None) -> Gaussians:
    rows = []
    for number in range(count):
        lines.words(f"cluster {number}")
        dimensions = _dimensions(lines, "dim", dimensions)
        elements = lines.whole("elements")
        lines.words("clusterNormalizationValue")
        mean = lines.numbers("mean", dimensions)
        rows.append((mean, _variances(lines, "variance", dimensions), elements))
    return _gaussians(rows)


def _codebook(lines: Lines) -> Gaussians:
    while lines.keyword in _EM_SETTINGS:
        lines.raw(1)
    rows, dimensions = [], None
    for number in range(lines.whole("gaussians", 1)):
        elements = lines.whole(f"density {number} elements")
        dimensions = _dimensions(lines, f"density {number} dim", dimensions)
        mean = lines.numbers(f"density {number} mean", dimensions)
        rows.append((mean, _variances(lines, f"density {number} variance", dimensions), elements))
    return _gaussians(rows)


def _dimensions(lines: Lines, opening: str, before: int | None) -> int:
    dimensions = lines.whole(opening, 1)
    if before not in (None, dimensions):
        raise lines.fault(f"'dim' is {dimensions}, but {before} for the densities before")
    return dimensions


def _variances(lines: Lines, opening: str, dimensions: int) -> np.ndarray:
    variances = lines.numbers(opening, dimensions)
    if variances.min() <= 0:
        raise lines.fault("every variance must be above 0")
    return variances


def _weights(lines: Lines, opening: str, count: int) -> np.ndarray:
    weights = lines.numbers(opening, count)
    if weights.min() < 0 or weights.max() == 0:
        raise lines.fault("weights cannot be below 0, or all 0")
    return weights


def _gaussians(rows: Sequence[tuple[np.ndarray, np.ndarray, int]]) -> Gaussians:
    means, variances, elements = map(np.array, zip(*rows, strict=True))
    edges = np.linspace(0, 1, len(rows) + 1)
    lineage = np.stack([edges[:-1], edges[1:]], 1)
    return Gaussians(means, variances, np.maximum(elements, 1.0), lineage)


def _weighted(g: Gaussians, weights: np.ndarray) -> Gaussians:
    """The weights govern, not the counts. A density without any is left out."""
    g, kept = replace(g, counts=weights / weights.sum() * g.counts.sum()), weights > 0
    return Gaussians(g.means[kept], g.variances[kept], g.counts[kept], g.lineage[kept])


def write_gmd(path: Path, gmd: GmdFile, settings: GmdSettings) -> None:
    """One mixture a class. `settings` are recorded as far as FIRE has codes for them."""
    patches = np.array([g.counts.sum() for g in gmd.classes])
    lines = [f"mixtures {len(patches)}", f"priors {spelled(patches / patches.sum())}"]
    recorded = _recorded(settings, max(map(len, gmd.classes)))
    for number, g in enumerate(gmd.classes):
        lines += [f"mixture {number}", f"nOfClusters {len(g)}", "settings", *recorded]
        lines += [f"clusterWeights {spelled(g.weights)}", *_density_lines(g)]
    write_lines(path, lines + ([f"suffix {gmd.suffix}"] if gmd.suffix else []))


def _recorded(settings: GmdSettings, densities: int) -> list[str]:
    values = (
        1 if settings.pooling == "none" else 2,
        {"variance": 1, "mean": 2, "constant": 4}[settings.disturb],
        {"all": 1, "largest": 2, "variance": 3}[settings.split],
        settings.rounds(densities),
        2 * settings.least_patches,
        settings.least_patches,
        settings.iterations,
        settings.epsilon,
        settings.least_variance or 0,
    )
    return [f"{name} {value}" for name, value in zip(_GMD_SETTINGS, values, strict=True)]


def _density_lines(g: Gaussians) -> Iterator[str]:
    for number, (mean, variance) in enumerate(zip(g.means, g.variances, strict=True)):
        yield f"cluster {number}"
        yield f"dim {len(mean)}"
        yield f"elements {round(g.counts[number])}"
        yield f"clusterNormalizationValue {np.log(2 * np.pi * variance).sum()}"
        yield f"mean {spelled(mean)}"
        yield f"variance {spelled(variance)}"
