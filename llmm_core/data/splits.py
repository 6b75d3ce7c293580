"""Seeded, stratified splits that keep duplicates and the images of a group on one side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from llmm_core.data.audit.copies.components import joined
from llmm_core.data.audit.duplicates import Copies, copies_in
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.errors import InputError
from llmm_core.wording import listed

NEVER_HELD_OUT = -1
TEST_SHARE = 0.2


def inseparable(dataset: Dataset, copies: Copies | None = None) -> np.ndarray:
    """For each scanned sample, the number of the unit that it must stay with, from 0.

    `copies` are those of `dataset`, and are searched for if they are not given.
    """
    copies = copies or copies_in(dataset)
    first: dict[str, int] = {}
    links = [
        (at, first.setdefault(sample.group, at))
        for at, sample in enumerate(dataset.samples)
        if sample.group is not None
    ]
    roots = joined(copies.first, np.array(links, np.intp).reshape(-1, 2))
    return np.unique(roots, return_inverse=True)[1]


def assign_folds(
    dataset: Dataset, folds: int, seed: int, copies: Copies | None = None
) -> np.ndarray:
    """The fold in which each scanned sample is held out. A fold of tiny data may be empty.

    Whatever is left when a fold is held out has every class, and a positive and a negative for
    every tag that has them. Samples that this rules out get `NEVER_HELD_OUT`.
    """
    if folds < 2:
        raise InputError(f"folds: at least 2 are needed, not {folds}")
    strata = _Strata(dataset, seed, copies)
    fold = strata.deal([1 / folds] * folds)
    for units in strata.units_of:
        if len(units) and (fold[units] == fold[units[0]]).all():
            fold[units[0]] = NEVER_HELD_OUT
    return fold[strata.unit]


def hold_out(dataset: Dataset, seed: int, copies: Copies | None = None) -> tuple[Dataset, Dataset]:
    """(train, test) of scanned data, with about a fifth to test and every class left in train.

    A class is tested too whenever it can spare a unit. If none can, the test data is empty.
    """
    strata = _Strata(dataset, seed, copies)
    held = strata.deal([1 - TEST_SHARE, TEST_SHARE]) == 1
    for units in strata.units_of:
        if len(units) and held[units].all():
            held[units[-1]] = False
    for units in strata.units_of:
        if not held[units].any():
            for unit in units:
                if all((~held[strata.units_of[s]]).sum() > 1 for s in strata.of_unit(unit)[0]):
                    held[unit] = True
                    break
    tested = held[strata.unit]
    test = replace(dataset.subset(np.flatnonzero(tested)), rejected=())
    return dataset.subset(np.flatnonzero(~tested)), test


def classes_of_one_group(data: Splits) -> list[str]:
    """Those whose images, in all splits, are one group, such as a single recording."""
    groups = defaultdict(set)
    for part in data.parts.values():
        for sample in part.samples:
            for name in sample.labels:
                groups[name].add(sample.group)
    return [name for name in data.train.classes if len(groups[name]) == 1 and any(groups[name])]


def one_group_warnings(data: Splits) -> list[str]:
    if not (names := classes_of_one_group(data)):
        return []
    return [
        f"Only one recording or group shows {listed(names)}. It cannot be used for both training "
        "and testing, so it is not known how well such a class is recognised. Add a second "
        "recording or group."
    ]


class _Strata:
    """How many images of each stratum each unit has: of a class, or of one answer to one tag."""

    def __init__(self, dataset: Dataset, seed: int, copies: Copies | None) -> None:
        self._random = np.random.default_rng(seed)
        self.unit = inseparable(dataset, copies)
        self._sizes = np.bincount(self.unit)
        truth = dataset.truth()
        rows, questions = np.nonzero(truth >= 0)
        strata = truth[rows, questions] + 2 * questions
        width = int(strata.max(initial=0)) + 1
        cells, self._counts = np.unique(self.unit[rows] * width + strata, return_counts=True)
        self._units, self._strata = np.divmod(cells, width)
        self._starts = np.searchsorted(self._units, np.arange(len(self._sizes) + 1)).tolist()
        self._totals = np.bincount(strata, minlength=width)
        self._lots = self._random.permutation(len(self._sizes))
        order = np.lexsort((self._lots[self._units], self._sizes[self._units], self._strata))
        ends = np.cumsum(np.bincount(self._strata, minlength=width))
        #: For each stratum, the units that have any of it, the smallest first.
        self.units_of = np.split(self._units[order], ends[:-1])

    def of_unit(self, unit: int) -> tuple[np.ndarray, np.ndarray]:
        """The strata in `unit`, and its number of images in each."""
        span = slice(self._starts[unit], self._starts[unit + 1])
        return self._strata[span], self._counts[span]

    def deal(self, shares: Sequence[float]) -> np.ndarray:
        """A part for each unit: the one furthest short of its share of that unit's strata.

        Large units and rare strata go first, while there is still room to balance them.
        """
        rarest = np.full(len(self._sizes), len(self.unit))
        np.minimum.at(rarest, self._units, self._totals[self._strata])
        share = np.array(shares)
        dealt = np.zeros((len(self._totals), len(share)))
        # Far less than one image of any stratum, so that the parts' sizes only break ties.
        tie_weight = 1e-3 / max(1, len(self.unit)) ** 3
        filled = self._random.random(len(share)) * tie_weight / 2
        part = np.zeros(len(self._sizes), np.int64)
        for unit in np.lexsort((self._lots, rarest, -self._sizes)).tolist():
            strata, counts = self.of_unit(unit)
            weights = counts / self._totals[strata] ** 2
            fullness = weights @ dealt[strata] + weights @ counts / 2 + filled
            part[unit] = chosen = (fullness / share).argmin()
            dealt[strata, chosen] += counts
            filled[chosen] += self._sizes[unit] * tie_weight
        return part
