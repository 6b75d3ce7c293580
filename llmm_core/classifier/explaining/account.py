"""A verdict in words: a few named shares that add up to its log odds."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from llmm_core.classifier.explaining.explanation import Explanation, Origin, Share
from llmm_core.classifier.explaining.legend import part_titles
from llmm_core.task.layers import Ink
from llmm_core.task.prediction import Prediction
from llmm_core.wording import signed

BIAS = "starting odds (bias)"
_MOST_DENSITIES = 5


class Term(NamedTuple):
    name: str
    log_odds: float
    #: Of a density.
    ink: Ink | None = None


@dataclass(frozen=True)
class Account:
    """Its figures are rounded to `decimals`, in such a way that they still add up."""

    label: str
    rival: str | None
    entries: tuple[Term, ...]
    log_odds: float
    decimals: int

    @property
    def heading(self) -> str:
        return f"For {self.label} against {self.rival or 'its absence'}"

    def figure(self, log_odds: float) -> str:
        return signed(log_odds, self.decimals)

    def __str__(self) -> str:
        *shares, last = (f"{each.name} {self.figure(each.log_odds)}" for each in self.entries)
        listed = f"{', '.join(shares)} and {last} make" if shares else f"{last} makes"
        return f"{self.heading}: {listed} log odds {self.figure(self.log_odds)}"


def account_of(
    explanation: Explanation, label: str | None = None, rival: str | None = None
) -> Account:
    """By part if the model has several, and otherwise by density. The bias comes last."""
    label = label or explanation.likeliest
    rival = rival or explanation.rival(label)
    *shares, bias = explanation.shares(label, rival)
    titles, sums = part_titles(explanation.classifier), defaultdict[str, float](float)
    local = [share for share in shares if share.origin is not Origin.WHOLE_IMAGE]
    if len({share.part for share in local}) > 1:
        for share in local:
            sums[titles[share.part]] += share.log_odds
        entries = [Term(*item) for item in sorted(sums.items(), key=lambda item: -item[1])]
    else:
        entries = _by_density(explanation, local, label, rival)
    if whole := [share.log_odds for share in shares if share.origin is Origin.WHOLE_IMAGE]:
        entries.append(Term("the image as a whole", sum(whole)))
    return _rounded(label, rival, [*entries, Term(BIAS, bias.log_odds)])


def density_account(explanation: Explanation, label: str, part: int) -> Account:
    """The share of one part of the model, by density."""
    shares = [share for share in explanation.shares(label)[:-1] if share.part == part]
    rival = explanation.rival(label)
    return _rounded(label, rival, _by_density(explanation, shares, label, rival))


def illustrated(explanation: Explanation, label: str | None = None) -> Prediction:
    """Its verdict, with the evidence under the verdict's own layers, the regions and the words."""
    verdict = explanation.verdict
    return replace(
        verdict,
        layers=[explanation.heat(label), *verdict.layers],
        reason=str(account_of(explanation, label)),
        regions=explanation.regions(label).tint(),
    )


def _by_density(
    explanation: Explanation, shares: list[Share], label: str, rival: str | None
) -> list[Term]:
    """The `shares` are all of one part."""
    if not shares:
        return []
    legend = explanation.legend(label, shares[0].part)
    densities = {each.density: each.log_odds for each in shares if each.density is not None}
    strongest = sorted(densities, key=lambda at: -abs(densities[at]))
    named = strongest if len(densities) <= _MOST_DENSITIES + 1 else strongest[:_MOST_DENSITIES]
    entries = [
        Term(legend.name(at), share, legend.ink(at))
        for at, share in densities.items()
        if at in named
    ]
    if others := [share for at, share in densities.items() if at not in named]:
        entries.append(Term("other densities", sum(others)))
    if silent := sum(each.log_odds for each in shares if each.origin is Origin.SILENT):
        entries.append(Term(f"signs of {rival}" if rival else "other patches", silent))
    return entries


def _rounded(label: str, rival: str | None, entries: list[Term]) -> Account:
    """By largest remainders, so that no figure is off by as much as its last digit."""
    exact = np.array([entry.log_odds for entry in entries])
    decimals = 1 if np.abs(exact).max(initial=0) >= 2 else 2
    units = exact * 10**decimals
    whole, total = np.floor(units), round(units.sum())
    whole[np.argsort(whole - units, kind="stable")[: total - int(whole.sum())]] += 1
    figures = (whole / 10**decimals).tolist()
    shown = (each._replace(log_odds=n) for each, n in zip(entries, figures, strict=True))
    return Account(label, rival, tuple(shown), total / 10**decimals, decimals)
