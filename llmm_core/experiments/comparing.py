"""Two models' answers on the same images: what was fixed, what was broken, and whether by luck."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from llmm_core.cache import Cache
from llmm_core.data.audit.duplicates import Copies, copies_in
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.splits import inseparable
from llmm_core.errors import InputError
from llmm_core.experiments.data_changes import matched, renamings, same_labels
from llmm_core.measures.paired import paired_p_value
from llmm_core.task.evaluation import Evaluation, Mistake
from llmm_core.task.predictor import Predictor
from llmm_core.wording import counted

SIGNIFICANCE = 0.05


class Pair(NamedTuple):
    """One image under both models."""

    #: As the second model knew it.
    sample: Sample
    #: The fold models that judged it, where fold models did.
    judges: tuple[Predictor | None, Predictor | None] = None, None
    #: What each model got wrong about it, or None for a model that was right.
    mistakes: tuple[Mistake | None, Mistake | None] = None, None

    @property
    def gain(self) -> int:
        """1 if the second model fixed it, −1 if it broke it, and otherwise 0."""
        return bool(self.mistakes[0]) - bool(self.mistakes[1])


@dataclass(frozen=True)
class Comparison:
    #: The images that count.
    pairs: tuple[Pair, ...] = field(repr=False)
    #: How often two equally good models would differ this much or more, in either direction.
    p_value: float
    #: What was left out, and what else limits the comparison.
    notes: tuple[str, ...] = ()

    @property
    def fixed(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.gain > 0]

    @property
    def broken(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.gain < 0]

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE

    def summary(self, second: str = "The second model", noun: str = "image") -> str:
        """The counts and what they prove, with the name of the `second` model."""
        fixed, broken = len(self.fixed), len(self.broken)
        images = counted(len(self.pairs), noun)
        if not fixed + broken:
            return f"Of {images}, none was fixed and none was broken."
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        verdict = "That could be chance"
        if self.significant:
            verdict = f"It is {'better' if fixed > broken else 'worse'} by more than chance"
        return f"{second} fixes {fixed:,} and breaks {broken:,} of {images}. {verdict} ({p})."


def compare(first: Evaluation, second: Evaluation, cache: Cache | None = None) -> Comparison:
    """Hold two models' answers against each other, image by image, with an exact paired test.

    An image counts if both were measured on it under the same label, and neither learned from it.
    The images of a group count as one piece of evidence, and so do the copies of a picture.

    Parameters:
        first: What `evaluate` gives for the model that is compared against.
        second: The same for the other model.
        cache: Where the search for copies is kept for the next time.

    Raises:
        InputError: If the models answer different questions, or if no image counts.

    >>> from llmm_core.experiments.comparing import compare
    >>> brief = train("photos", "thesis-baseline", {"steps": 1})
    >>> comparison = compare(brief.evaluate("photos"), train("photos").evaluate("photos"))
    >>> len(comparison.pairs), comparison.p_value <= 1
    (15, True)
    """
    if type(first) is not type(second) or first.data.labelling != second.data.labelling:
        raise InputError("The two models do different jobs, so their mistakes cannot be compared.")
    first, second = first.as_given or first, second.as_given or second
    names = renamings(first.data.samples, second.data.samples)
    rows, notes = _shared_rows(first, second, names)
    if not rows:
        cause = "The two models were not tested on any of the same images with the same labels."
        raise InputError(" ".join([cause, *notes]))
    faults = [{each.row: each for each in own.mistakes()} for own in (first, second)]
    pairs = tuple(
        Pair(
            second.data.samples[b],
            (first.judge(a, None), second.judge(b, None)),
            (faults[0].get(a), faults[1].get(b)),
        )
        for a, b in rows
    )
    units = _units(first.data, second.data, np.array(rows), cache)
    gains = np.bincount(units, [pair.gain for pair in pairs]).astype(np.int64)
    if len(gains) < len(pairs):
        notes.append(
            "Copies of a picture, and the images of one group or recording, count as one case in "
            f"the significance test. That leaves {counted(len(gains), 'case')}."
        )
    if {names.get(name, name) for name in _classes(first)} != _classes(second):
        notes.append("The models know different classes, so one may have had the easier job.")
    return Comparison(pairs, paired_p_value(gains), tuple(notes))


def _classes(evaluation: Evaluation) -> set[str]:
    """Those of the model, where the evaluation keeps them."""
    return set(getattr(evaluation, "classes", evaluation.data.classes))


def _shared_rows(
    first: Evaluation, second: Evaluation, names: dict[str, str]
) -> tuple[list[tuple[int, int]], list[str]]:
    """The rows of the images that count, and sentences about the others."""
    old, new = first.data.samples, second.data.samples
    shared = matched(old, new)
    alike = [(a, b) for a, b in shared if same_labels(old[a], new[b], names)]
    rows = [(a, b) for a, b in alike if not (_was_seen(first, a) or _was_seen(second, b))]
    reasons = {
        "that only one model was tested on": len(old) + len(new) - 2 * len(shared),
        "whose labels differ between the two": len(shared) - len(alike),
        "that a model learned from": len(alike) - len(rows),
    }
    return rows, [f"Left out: {counted(n, 'image')} {why}." for why, n in reasons.items() if n]


def _was_seen(evaluation: Evaluation, row: int) -> bool:
    return len(evaluation.seen) > 0 and evaluation.seen[row]


def _units(first: Dataset, second: Dataset, rows: np.ndarray, cache: Cache | None) -> np.ndarray:
    """(pairs,): numbers from 0, the same for copies and for images that either has in a group."""
    first, second = first.subset(rows[:, 0]), second.subset(rows[:, 1])
    apart = Copies(np.arange(len(rows)), np.zeros(len(rows), np.int64))
    scanned = all(sample.facts for sample in second.samples)
    units = inseparable(second, copies_in(second, cache=cache) if scanned else apart)
    leaders = np.unique(units, return_index=True)[1][units]
    return inseparable(first, replace(apart, first=leaders))
