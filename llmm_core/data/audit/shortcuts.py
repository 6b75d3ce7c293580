"""Whether size, shape or greyness alone gives the label away, whatever the images show."""

import math

import numpy as np

from llmm_core.data.dataset import Dataset
from llmm_core.wording import percent

_BINS = 8
#: A shortcut covers this much of the way from chance to certainty…
_STRENGTH = 0.4
#: …and lies this many standard errors above chance.
_SIGNIFICANCE = 3.5


def shortcut_warnings(dataset: Dataset) -> list[str]:
    """A sentence for each property of scanned data that predicts the class, or some tag."""
    if not len(dataset):
        return []
    facts = dataset.facts
    width, height, grey = np.array([(f.width, f.height, f.grey) for f in facts]).T
    properties = {
        "size": [_binned(width), _binned(height), _binned(width * height)],
        "shape": [_binned(np.round(np.log(width / height), 2))],
        "greyness": [grey],
    }
    truth = dataset.truth()
    warnings = []
    for name, views in properties.items():
        found = [
            (*figures, question)
            for question, answers in enumerate(truth.T)
            for bins in views
            if (figures := _shortcut(bins[answers >= 0], answers[answers >= 0]))
        ]
        if found:
            accuracy, chance, question = max(found)
            what = f"tag {dataset.classes[question]!r}" if dataset.labelling == "tags" else "class"
            warnings.append(
                f"Image {name} alone predicts the {what} {percent(accuracy, 0)} of the time "
                f"(chance: {percent(chance, 0)}). A model may learn that and not the subject."
            )
    return warnings


def _binned(values: np.ndarray) -> np.ndarray:
    """Bins between quantiles. A value that many images share has a bin to itself."""
    distinct, counts = np.unique(values, return_counts=True)
    common = distinct[counts >= max(3, len(values) / 20)]
    edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS))
    return np.searchsorted(np.unique([*edges, *common, *(common - 1e-6)]), values)


def _shortcut(bins: np.ndarray, answers: np.ndarray) -> tuple[float, float] | None:
    """The balanced accuracy of guessing from the bin, and chance, if the first is far better.

    Each image is guessed from the other images in its bin.
    """
    _, answers, sizes = np.unique(answers, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    counts = np.zeros((bins.max() + 1, len(sizes)))
    np.add.at(counts, (bins, answers), 1)
    shares = counts / sizes
    second, best = np.sort(shares, axis=1)[:, -2:].T[..., None]
    rival = np.where(shares == best, second, best)
    wins = (counts - 1) / np.maximum(sizes - 1, 1) > rival
    accuracy, chance = float((shares * wins).sum() / len(sizes)), 1 / len(sizes)
    noise = chance * math.sqrt(chance * (1 - chance) * (1 / sizes).sum())
    far_better = accuracy - chance >= max(_STRENGTH * (1 - chance), _SIGNIFICANCE * noise)
    return (accuracy, chance) if far_better else None
