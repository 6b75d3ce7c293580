"""Tagged images, ranked by how likely a tag is wrong or missing.

Each tag is a question with two classes, which `rank_suspects` answers. An image ranks by its
most doubtful tag.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from llmm_core.errors import InputError
from llmm_core.labelling.pile import Pile
from llmm_core.labelling.reason import Reason
from llmm_core.labelling.suspects import Suspect, Suspects, rank_suspects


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


def rank_tag_suspects(pile: Pile, tags: Sequence[str], truth: np.ndarray) -> TagSuspects:
    """`truth` is (rows, tags): 1 where a tag is present, 0 where not, and −1 where undecided."""
    wrong, rankings = np.full(truth.shape, -1.0), {}
    for at, (tag, answers) in enumerate(zip(tags, truth.T.tolist(), strict=True)):
        if 0 in answers and 1 in answers:
            names = {1: tag, 0: f"no {tag}", -1: None}
            rankings[at] = rank_suspects(pile, [names[answer] for answer in answers])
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
