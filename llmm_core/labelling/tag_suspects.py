"""Tagged images, ranked by how likely a tag is wrong or missing.

Each tag is a question with two answers. Its held-out scores are scaled and shifted into the log
odds z that an image shows the tag. As many tags are taken to be missing as to be wrong, so a rare
tag is not doubted for being rare. An image ranks by its most doubtful tag.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from llmm_core.errors import InputError
from llmm_core.labelling.grouping import sample_rows
from llmm_core.labelling.pile import Pile
from llmm_core.labelling.reason import Reason
from llmm_core.labelling.suspects import Suspect, Suspects, held_out_scores
from llmm_core.measures.calibration import sigmoid
from llmm_core.threads import single_blas

#: Of the images with a tag's rarer answer.
_SHARE_WRONG = 0.05
#: For scores of mean 0 and variance 1. The pair under which the labels are likeliest is taken.
_SLOPES, _SHIFTS = (each.ravel() for each in np.meshgrid(np.geomspace(0.05, 8, 16), np.r_[-12:13]))
#: The standard deviation of the slope's prior, which keeps a few images from seeming certain.
_SLOPE_SPREAD = 3
_SAMPLED = 3000


@dataclass(frozen=True, eq=False)
class TagSuspects:
    pile: Pile
    classes: tuple[str, ...]
    #: The likeliest mistake first. Tags are joined with semicolons.
    ranked: list[Suspect] = field(repr=False)
    #: For each row, the ranking of its most doubtful tag.
    doubtful: dict[int, Suspects] = field(repr=False)

    def reason(self, row: int) -> Reason | None:
        return self.doubtful[row].reason(row) if row in self.doubtful else None


@single_blas
def rank_tag_suspects(pile: Pile, tags: Sequence[str], truth: np.ndarray) -> TagSuspects:
    """`truth` is (rows, tags): 1 where a tag is present, 0 where not, and −1 where undecided."""
    wrong, rankings = np.full(truth.shape, -1.0), {}
    for at, (tag, answers) in enumerate(zip(tags, truth.T, strict=True)):
        if 0 in answers and 1 in answers:
            rankings[at] = _rank_tag(pile, tag, answers)
            for each in rankings[at].ranked:
                wrong[each.row, at] = each.score
    if not rankings:
        raise InputError("finding wrong tags needs a tag that some images have and others do not")

    def joined(present: np.ndarray) -> str:
        return ";".join(sorted(tags[at] for at in np.flatnonzero(present).tolist()))

    given, scores = truth == 1, wrong.max(1)
    suggested = given ^ (wrong > 0.5)
    rows = [row for row in np.argsort(-scores, kind="stable").tolist() if scores[row] >= 0]
    ranked = [Suspect(r, joined(given[r]), joined(suggested[r]), float(scores[r])) for r in rows]
    return TagSuspects(pile, tuple(tags), ranked, {r: rankings[wrong[r].argmax()] for r in rows})


def _rank_tag(pile: Pile, tag: str, given: np.ndarray) -> Suspects:
    classes, rows = (f"no {tag}", tag), np.flatnonzero(given >= 0)
    answers, (scores, inverse, weights) = given[rows], held_out_scores(pile, given, 2)
    counts, lead = np.bincount(answers), scores[:, 1] - scores[:, 0]
    slips = _SHARE_WRONG * counts.min() / counts
    slope, shift = _fit_log_odds(lead, answers, slips)
    z = slope * lead + shift
    right, wrong = _chances(z, answers, slips)
    wrong /= right + wrong
    ranked = [
        Suspect(int(rows[at]), classes[answers[at]], classes[int(z[at] > 0)], float(wrong[at]))
        for at in np.argsort(-wrong, kind="stable")
    ]
    mixing, offsets = slope * np.array([[0, -1], [0, 1]]), np.array([0, shift])
    return Suspects(pile, classes, given, ranked, inverse, weights, mixing, offsets)


def _chances(
    z: np.ndarray, answers: np.ndarray, slips: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """P(this answer, and it is right) and P(this answer, and it is wrong), for (…, images) z.

    `slips` are the (2,) chances of a wrong answer where the truth is 0, and where it is 1.
    """
    agrees = sigmoid(np.where(answers, z, -z))
    return agrees * (1 - slips[answers]), (1 - agrees) * slips[1 - answers]


def _fit_log_odds(lead: np.ndarray, answers: np.ndarray, slips: np.ndarray) -> tuple[float, float]:
    """The slope and the shift that turn the (images,) `lead` of a tag into z."""
    sample, spread = sample_rows(len(lead), _SAMPLED), lead.std() or 1.0
    z = np.outer(_SLOPES, (lead[sample] - lead.mean()) / spread) + _SHIFTS[:, None]
    likelihoods = np.log(np.add(*_chances(z, answers[sample], slips))).sum(1)
    best = (likelihoods - (_SLOPES / _SLOPE_SPREAD) ** 2 / 2).argmax()
    slope = _SLOPES[best] / spread
    return float(slope), float(_SHIFTS[best] - slope * lead.mean())
