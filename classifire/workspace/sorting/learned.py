"""What follows from the answers so far. It is made off the window's thread, and never changes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.images.source import Source
from llmm_core.labelling.estimate import Estimate, advice, estimate_wrong
from llmm_core.labelling.pile import Pile
from llmm_core.labelling.suggestions import Suggestions, learn_labels


class Suggestion(NamedTuple):
    label: str
    confidence: float
    sure: bool


@dataclass(frozen=True, eq=False)
class Learned:
    suggestions: Suggestions
    rows: Mapping[Source, int]
    #: The content keys of the images that were answered as random checks.
    checks: Collection[str]
    estimate: Estimate | None
    #: By class, the number of unlabelled images for which it is suggested.
    counts: Mapping[str, int]

    @classmethod
    def of(
        cls,
        pile: Pile,
        catalogue: Catalogue | None,
        checks: Collection[str],
        earlier: "Learned | None" = None,
    ) -> "Learned":
        same = earlier if earlier and earlier.pile is pile else None
        rows = same.rows if same else {own.source: row for row, own in enumerate(pile.samples)}
        labels: list[str | None] = [None] * len(pile)
        for _, sample in catalogue.entries if catalogue else ():
            if (row := rows.get(sample.source)) is not None:
                labels[row] = sample.label
        found = learn_labels(pile, labels)
        # Now, since it is computed on first use, which must not be on the window's thread.
        _ = found.sure
        counts = {}
        if len(found.classes) > 1:
            tally = np.bincount(found.suggested[found.given < 0], minlength=len(found.classes))
            counts = dict(zip(found.classes, tally.tolist(), strict=True))
        return cls(found, rows, checks, estimate_wrong(found, checks), counts)

    @property
    def pile(self) -> Pile:
        return self.suggestions.pile

    @property
    def advice(self) -> str:
        """When to stop."""
        return advice(self.estimate)

    @property
    def suggesting(self) -> bool:
        """With one class there is nothing to choose from."""
        return len(self.suggestions.classes) > 1

    def suggestion(self, file: Source) -> Suggestion | None:
        found, row = self.suggestions, self.rows.get(file)
        if row is None or not self.suggesting or found.given[row] >= 0:
            return None
        label = found.classes[found.suggested[row]]
        return Suggestion(label, float(found.confidence[row]), bool(found.sure[row]))
