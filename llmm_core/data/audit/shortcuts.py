"""Whether size, shape or greyness alone gives the label away, whatever the images show."""

import math
from typing import NamedTuple

import numpy as np

from llmm_core.data.dataset import Dataset, Sample
from llmm_core.wording import percent

_BINS = 8
_FEW = 5
#: A shortcut covers this much of the way from chance to certainty…
_STRENGTH = 0.4
#: …and lies this many standard errors above chance.
_SIGNIFICANCE = 3.5


class Guess(NamedTuple):
    """How well something that is not the subject tells the label."""

    #: Balanced, and measured on images that the guess was not made from.
    accuracy: float
    #: The images with each answer.
    sizes: np.ndarray

    @property
    def chance(self) -> float:
        return 1 / len(self.sizes)

    def is_far_better(self, strength: float = _STRENGTH) -> bool:
        """Than chance."""
        chance = self.chance
        noise = chance * math.sqrt(chance * (1 - chance) * (1 / self.sizes).sum())
        return self.accuracy - chance >= max(strength * (1 - chance), _SIGNIFICANCE * noise)

    def warning(self, cue: str, what: str = "class") -> str:
        return (
            f"{cue} alone predicts the {what} {percent(self.accuracy, 0)} of the time (chance: "
            f"{percent(self.chance, 0)}). A model may learn this instead of what the images show."
        )


def some_of_each_class(dataset: Dataset, most: int) -> tuple[list[Sample], np.ndarray]:
    """About `most` different images, evenly spread, and the number of the class of each.

    Classes too small to tell anything by are left out.
    """
    classes: dict[str, dict[str, Sample]] = {}
    # A project's image whose file has gone has no thumbnail.
    for sample in (each for each in dataset.samples if each.scanned.thumbnail):
        classes.setdefault(sample.label, {})[sample.key] = sample
    groups = [list(own.values()) for own in classes.values() if len(own) >= _FEW][: most // _FEW]
    samples, answers = [], []
    for answer, own in enumerate(groups):
        rows = np.linspace(0, len(own) - 1, min(len(own), most // len(groups)), dtype=int)
        samples += [own[row] for row in rows]
        answers += [answer] * len(rows)
    return samples, np.array(answers, int)


def shortcut_warnings(dataset: Dataset) -> list[str]:
    """A sentence for each property of scanned data that predicts the class, or some tag."""
    if not len(dataset):
        return []
    facts = dataset.facts
    width, height, grey = np.array([(f.width, f.height, f.grey) for f in facts]).T
    properties = {
        "size": [binned(width), binned(height), binned(width * height)],
        "shape": [binned(np.round(np.log(width / height), 2))],
        "greyness": [grey],
    }
    truth = dataset.truth()
    warnings = []
    for name, views in properties.items():
        found = [
            (guess, question)
            for question, answers in enumerate(truth.T)
            for bins in views
            if (guess := guess_from_bins(bins[answers >= 0], answers[answers >= 0]))
            and guess.is_far_better()
        ]
        if found:
            guess, question = max(found, key=lambda pair: (pair[0].accuracy, pair[1]))
            what = f"tag {dataset.classes[question]!r}" if dataset.labelling == "tags" else "class"
            warnings.append(guess.warning(f"Image {name}", what))
    return warnings


def binned(values: np.ndarray) -> np.ndarray:
    """Bins between quantiles. A value that many images share has a bin to itself."""
    distinct, counts = np.unique(values, return_counts=True)
    common = distinct[counts >= max(3, len(values) / 20)]
    edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS))
    return np.searchsorted(np.unique([*edges, *common, *(common - 1e-6)]), values)


def guess_from_bins(bins: np.ndarray, answers: np.ndarray) -> Guess | None:
    """Each image is guessed from the other images in its bin. None if all have one answer."""
    _, answers, sizes = np.unique(answers, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    counts = np.zeros((bins.max() + 1, len(sizes)))
    np.add.at(counts, (bins, answers), 1)
    shares = counts / sizes
    second, best = np.sort(shares, axis=1)[:, -2:].T[..., None]
    rival = np.where(shares == best, second, best)
    wins = (counts - 1) / np.maximum(sizes - 1, 1) > rival
    return Guess(float((shares * wins).sum() / len(sizes)), sizes)
