"""What a model makes of the patches in view."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from classifire.workspace.tasks.request import Mode, Request
from llmm_core.task.layers import heat_colours, heat_scale

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.explaining.account import Account
    from llmm_core.classifier.explaining.explanation import Explanation
    from llmm_core.classifier.explaining.legend import Legend
    from llmm_core.classifier.explaining.observation import Observation
    from llmm_core.classifier.explaining.regions import Regions


@dataclass(frozen=True, eq=False)
class Judgement:
    """Arrays have a row for each patch, erased or not."""

    classifier: Classifier
    #: With the patches that are erased.
    whole: Observation
    explanation: Explanation
    label: str
    rival: str | None
    #: The part of the model whose alignment is shown.
    part: int
    #: In that part or, for another feature type, in its first. −1 where erased or muted.
    densities: np.ndarray
    #: (patches, classes)
    scores: np.ndarray
    #: With the bias they sum to the log odds of `label` against `rival`.
    evidence: np.ndarray
    bias: float
    #: (height, width, RGBA), in Mode.EVIDENCE.
    heat: np.ndarray | None
    #: The log odds in a hundredth of the picture that get the strongest colour of `heat`.
    fullest: float

    @classmethod
    def of(cls, classifier: Classifier, whole: Observation, request: Request) -> Judgement:
        from llmm_core.classifier.switches import muted

        kept = np.ones(len(whole.places), bool)
        kept[[row for row in request.erased if row < len(kept)]] = False
        explanation = classifier.explain(whole if kept.all() else whole.without(~kept))
        erased = not kept.all()
        kept &= ~muted(classifier, whole)
        label = request.label if request.label in classifier.classes else explanation.likeliest
        assert label is not None
        column, part = classifier.classes.index(label), request.part
        if part is None or part >= len(explanation.parts):
            part = explanation.leading_part(label)
        aligned = explanation.alignment[:, column].copy()
        aligned[explanation.rows(part)] = explanation.parts[part].alignment[:, column]
        densities, evidence = np.full(len(kept), -1), np.zeros(len(kept))
        scores = np.zeros((len(kept), len(classifier.classes)))
        densities[kept], scores[kept] = aligned, explanation.patch_scores
        evidence[kept], bias = explanation.evidence(label)
        heat, fullest = None, 0.0
        if request.mode is Mode.EVIDENCE:
            spread = explanation.heat(label).values
            # What is left must not grow brighter as the strongest patches go.
            unerased = classifier.explain(whole).heat(label).values if erased else spread
            scale = heat_scale(unerased)
            heat = heat_colours(spread, scale)
            fullest = scale * spread.size / 100 if unerased.any() else 0.0
        rival = explanation.rival(label)
        figures = densities, scores, evidence, bias, heat, fullest
        judgement = cls(classifier, whole, explanation, label, rival, part, *figures)
        if request.mode is Mode.ALIGNMENT:
            # Here, and not on the window's thread.
            _ = judgement.regions
        return judgement

    @cached_property
    def regions(self) -> Regions:
        return self.explanation.regions(self.label, self.part)

    @cached_property
    def account(self) -> Account:
        """Beside evidence it is the verdict's, even where that is drawn for the rival."""
        from llmm_core.classifier.explaining.account import account_of

        if self.heat is not None and self.rival == self.explanation.verdict.label:
            return account_of(self.explanation, self.rival, self.label)
        return account_of(self.explanation, self.label)

    @property
    def feature(self) -> int:
        """The feature type of `part`."""
        return self.classifier.model.parts[self.part].feature

    @property
    def erased(self) -> np.ndarray:
        return self.densities < 0

    def legend(self, feature: int) -> Legend:
        """Of the `densities` of a feature type."""
        features = [part.feature for part in self.classifier.model.parts]
        part = self.part if feature == self.feature else features.index(feature)
        return self.explanation.legend(self.label, part)

    def shares(self, row: int) -> np.ndarray:
        """(classes,): a patch's scores. Among classes only differences count, so the mean is 0."""
        scores = self.scores[row]
        return scores if self.classifier.labelling == "tags" else scores - scores.mean()
