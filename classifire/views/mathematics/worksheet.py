"""The sum as it is written down. Its figures are rounded in such a way that they still add up."""

import math
from typing import NamedTuple

import numpy as np

from classifire.views.mathematics.terms import EquationTerm, Operation
from classifire.workspace.viewing.following import Followed
from llmm_core.classifier.explaining.legend import part_titles
from llmm_core.inspection.derivation import DensityPooling
from llmm_core.task.layers import Ink
from llmm_core.wording import chance, counted, signed

#: Among the densities: the silent one, or a tied part's constant.
EXTRA = -1
_MOST_DENSITIES = 5
_POOLED = {
    DensityPooling.MAXIMUM: "the maximum",
    DensityPooling.LOG_SUM: "log Σ exp of these",
    DensityPooling.SUM: "their sum",
}


class Cell(NamedTuple):
    figure: str
    spot: EquationTerm
    #: A density's name and colour, and the two terms of its score.
    name: str = ""
    ink: Ink | None = None
    working: str = ""
    best: bool = False


class WorksheetRow(NamedTuple):
    title: str
    spot: EquationTerm
    #: For the two classes.
    cells: tuple[Cell, ...]
    #: Their difference or, in the softmax, the figure of all other classes.
    last: str = ""
    #: Whether it is the result of the lines above it.
    total: bool = False


def worksheet(followed: Followed) -> list[WorksheetRow]:
    derivation = followed.derivation
    terms, classes = derivation.terms, derivation.classes
    decimals = _decimals(float(np.ptp(terms.pooled[classes])), 2, 4)
    lines = _densities(followed, decimals)
    pooled = _line(
        _POOLED[terms.pooling], EquationTerm(Operation.POOLED), terms.pooled[classes], decimals
    )
    lines.append(pooled._replace(total=True))
    if terms.emphasis is not None:
        lines.append(_factor("× emphasis e", Operation.EMPHASIS, terms.emphasis[classes]))
    if terms.choices:
        lines.append(_line("its vote", EquationTerm(Operation.VOTE), terms.said[classes], 4))
    weight = np.full(2, derivation.calibration * terms.weight)
    return [
        *lines,
        _factor("× weight t w", Operation.WEIGHT, weight),
        *_sum(followed),
        *_softmax(followed),
    ]


def _decimals(figure: float, least: int, most: int) -> int:
    """For three significant digits."""
    return min(max(2 - math.floor(math.log10(figure)), least), most) if figure else least


def _line(title: str, spot: EquationTerm, figures: np.ndarray, decimals: int) -> WorksheetRow:
    first, second = figures.round(decimals).tolist()
    cells = tuple(Cell(signed(each, decimals), spot) for each in (first, second))
    return WorksheetRow(title, spot, cells, signed(first - second, decimals))


def _factor(title: str, stage: Operation, factors: np.ndarray) -> WorksheetRow:
    texts = [f"× {each:.{_decimals(each, 2, 9) + 1}f}" for each in factors.tolist()]
    cells = tuple(Cell(text, EquationTerm(stage, None, side)) for side, text in enumerate(texts))
    return WorksheetRow(title, EquationTerm(stage), cells)


def _densities(followed: Followed, decimals: int) -> list[WorksheetRow]:
    columns = [_column(followed, side, decimals) for side in (0, 1)]
    anyone, lines = EquationTerm(Operation.DENSITY), list[WorksheetRow]()
    for at in range(max(map(len, columns))):
        cells = tuple(own[at] if at < len(own) else Cell("", anyone) for own in columns)
        lines.append(WorksheetRow("" if at else "each density's score", anyone, cells))
    return lines


def _column(followed: Followed, side: int, decimals: int) -> list[Cell]:
    """In the order of their numbers, so that they keep their places during a replay."""
    derivation, legend = followed.derivation, followed.legends[side]
    terms, own = derivation.terms, derivation.classes[side]
    scores = terms.scores[own][np.isfinite(terms.scores[own])]
    summed = terms.pooling is DensityPooling.SUM
    merits = np.abs(terms.scores[derivation.classes]).sum(0) if summed else scores
    ranked = np.argsort(-merits, kind="stable")
    count = len(ranked) if len(ranked) <= _MOST_DENSITIES else _MOST_DENSITIES - 1
    cells, figures = [], scores.round(decimals)
    for density in sorted(ranked[:count].tolist()):
        spot, figure = EquationTerm(Operation.DENSITY, density, side), figures[density]
        cell = Cell(signed(figure, decimals), spot, str(density + 1))
        if legend:
            cell = cell._replace(name=legend.short_name(density), ink=legend.ink(density))
        if terms.alphas is not None:
            alpha = round(float(terms.alphas[own, density]), decimals)
            best = density == ranked[0] and (terms.extra is None or scores[density] > 0)
            working = f"{signed(alpha, decimals)} {signed(figure - alpha, decimals)} ="
            cell = cell._replace(working=working, best=bool(best))
        cells.append(cell)
    shown = figures[ranked[:count]].sum()
    if len(hidden := ranked[count:]):
        shown += (rest := round(float(terms.pooling.of(scores[hidden])), decimals))
        text = "≤ " * (terms.pooling is DensityPooling.MAXIMUM) + signed(rest, decimals)
        cells.append(Cell(text, EquationTerm(Operation.DENSITY, None, side), f"{len(hidden)} more"))
    extra = EquationTerm(Operation.DENSITY, EXTRA, side)
    if summed:
        # The constant takes what rounding leaves over.
        cells.append(
            Cell(signed(terms.pooled[own].round(decimals) - shown, decimals), extra, "constant")
        )
    elif terms.extra is not None:
        cells.append(Cell(signed(0, decimals), extra, "silent", best=not terms.pooled[own]))
    return cells


def _sum(followed: Followed) -> list[WorksheetRow]:
    """The other patches, of which there are many, take what rounding leaves over."""
    derivation = followed.derivation
    own, others = derivation.own, derivation.others
    titles = part_titles(derivation.explanation.classifier)
    decimals = _decimals(float(np.ptp(own[0].scores)), 2, 5)
    entries = [("this patch", EquationTerm(Operation.OWN, 0), own[0].scores)]
    for at, addend in enumerate(own[1:], 1):
        entries.append(
            (f"+ its {titles[addend.parts[0]]}", EquationTerm(Operation.OWN, at), addend.scores)
        )
    for at, addend in enumerate(others):
        kind = titles[addend.parts[0]].split()[0] + " " if len(others) > 1 else ""
        kind = "other " * (not at) + kind
        title = f"+ {counted(int(addend.patches.sum()), f'{kind}patch', f'{kind}patches')}"
        entries.append((title, EquationTerm(Operation.OTHERS, at), addend.scores))
    entries.append(("+ bias b", EquationTerm(Operation.BIAS), derivation.bias))
    figures, scores = np.round([each for *_, each in entries], decimals), derivation.scores
    figures[len(own)] += scores.round(decimals) - figures.sum(0)
    lines = [
        _line(title, spot, each, decimals)
        for (title, spot, _), each in zip(entries, figures, strict=True)
    ]
    lines[0] = lines[0]._replace(total=True)
    return [
        *lines,
        _line("the image's score", EquationTerm(Operation.SCORE), scores, decimals)._replace(
            total=True
        ),
    ]


def _softmax(followed: Followed) -> list[WorksheetRow]:
    derivation, spot = followed.derivation, EquationTerm(Operation.SOFTMAX)
    scores = np.concatenate([derivation.scores, derivation.remaining])
    powers = np.exp(scores - scores.max())
    powers = np.array([*powers[:2], *[powers[2:].sum()] * (len(powers) > 2)])
    lines = []
    for title, texts in (
        ("exp(score − best)", [f"{each:.3f}" for each in powers]),
        ("probability", [chance(each) for each in powers / powers.sum()]),
    ):
        cells = tuple(Cell(text, spot) for text in texts[:2])
        lines.append(
            WorksheetRow(title, spot, cells, "".join(f"rest {text}" for text in texts[2:]))
        )
    return [lines[0], lines[1]._replace(total=True)]
