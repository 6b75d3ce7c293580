"""A term's place in the picture."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from classifire.views.kit.painting import as_image
from classifire.views.mathematics.terms import EquationTerm, Operation
from classifire.views.mathematics.worksheet import EXTRA
from classifire.views.viewer.overlays import Dots, Overlay, Wash
from classifire.workspace.viewing.following import Followed
from llmm_core.classifier.explaining.explanation import evidence_map
from llmm_core.classifier.explaining.legend import SAND, mixture_of
from llmm_core.inspection.derivation import Addend, signs
from llmm_core.task.layers import heat_colours, heat_scale

_SIDE = 256
_DARKNESS, _TINT = 0.72, 0.5
#: More patches than this get no dots, which would hide the picture.
_MOST_DOTS = 500


def lit_patches(followed: Followed, spot: EquationTerm) -> np.ndarray:
    """Rows of the explanation."""
    derivation = followed.derivation
    explanation, rows = derivation.explanation, derivation.explanation.rows(derivation.part)
    match spot.stage:
        case Operation.DENSITY if spot.number is not None:
            return rows[_alignment(followed, spot.side or 0) == spot.number]
        case Operation.DENSITY | Operation.POOLED | Operation.EMPHASIS:
            return rows[_alignment(followed, spot.side or 0) != EXTRA]
        case Operation.WEIGHT:
            return rows
        case Operation.OTHERS | Operation.SCORE | Operation.SOFTMAX:
            addends = _addends(followed, spot)
            lit = [explanation.rows(each.parts[0])[each.patches] for each in addends]
            return np.unique(np.concatenate(lit))
        case Operation.BIAS:
            return rows[:0]
    return rows[[derivation.patch]]


def lighting(followed: Followed, spot: EquationTerm) -> list[Overlay]:
    rows, places = lit_patches(followed, spot), followed.derivation.explanation.places
    if spot.stage in (Operation.OTHERS, Operation.SCORE, Operation.SOFTMAX):
        heat = _spread(followed, rows, _evidence(followed, _addends(followed, spot))[rows])
        # On the scale of the whole, so that a weak line looks weak.
        everything = _evidence(followed, _addends(followed, EquationTerm(Operation.SCORE)))
        scale = heat_scale(_spread(followed, np.arange(len(places)), everything))
        return [_wash(followed, heat_colours(heat, scale))]
    if spot.stage is Operation.EMPHASIS:
        return [_shade(followed, _emphasis(followed, spot.side or 0))]
    if spot.stage in (Operation.DENSITY, Operation.POOLED) and len(rows):
        return _densities(followed, rows, spot.side or 0)
    return [_shade(followed, _cover(followed, rows) > 0)]


def _densities(followed: Followed, rows: np.ndarray, side: int) -> list[Overlay]:
    """Where patches overlap, a place is lit by the share of them that is."""
    explanation, legend = followed.derivation.explanation, followed.legends[side]
    everyone = explanation.rows(followed.derivation.part)
    aligned = _alignment(followed, side)[np.searchsorted(everyone, rows)]
    inks = [(legend.ink(each) if legend and each >= 0 else SAND).rgb for each in aligned.tolist()]
    groups = {rgb: rows[[each == rgb for each in inks]] for rgb in set(inks)}
    covers = np.array([_cover(followed, own) for own in groups.values()])
    share = covers.sum(0) / np.maximum(_cover(followed, everyone), 1)
    share = np.sqrt(share / share.max())
    colours = np.dstack([np.array(list(groups))[covers.argmax(0)], 255 * _TINT * share])
    drawn = [_shade(followed, share), _wash(followed, colours.astype(np.uint8))]
    if len(everyone) <= _MOST_DOTS:
        drawn += [Dots(explanation.places[own], QColor(*rgb), 4) for rgb, own in groups.items()]
    return drawn


def _alignment(followed: Followed, side: int) -> np.ndarray:
    """(patches of the feature type,), with `EXTRA` for the silent ones."""
    derivation = followed.derivation
    part, own = derivation.explanation.classifier.model.parts[derivation.part], derivation.classes
    mixture = mixture_of(part)
    if mixture is None:
        return derivation.explanation.parts[derivation.part].alignment[:, 0].astype(np.intp)
    totals = mixture.totals(followed.bags, align=True)
    alignment = totals.alignment[own[side]].astype(np.intp)
    return np.where(totals.spoken[own[side]] > 0, alignment, EXTRA) if mixture.silent else alignment


def _emphasis(followed: Followed, side: int) -> np.ndarray:
    derivation = followed.derivation
    mixture = mixture_of(derivation.explanation.classifier.model.parts[derivation.part])
    assert mixture is not None
    slopes = mixture.totals(followed.bags).slopes[derivation.classes[side]]
    rows = derivation.explanation.rows(derivation.part)
    spread = _spread(followed, rows, slopes * np.square(derivation.explanation.places[rows, 2]))
    return np.asarray(spread.clip(0) / (spread.max() or 1))


def _addends(followed: Followed, spot: EquationTerm) -> list[Addend]:
    derivation = followed.derivation
    if spot.stage is not Operation.OTHERS:
        return [*derivation.own, *derivation.others]
    return derivation.others if spot.number is None else derivation.others[spot.number :][:1]


def _evidence(followed: Followed, addends: list[Addend]) -> np.ndarray:
    """(all patches,): the log odds that each adds within the `addends`."""
    derivation = followed.derivation
    explanation, evidence = derivation.explanation, np.zeros(len(derivation.explanation.places))
    towards = signs(explanation.classes, derivation.label, derivation.rival)
    for addend in addends:
        for part in addend.parts:
            evidence[explanation.rows(part)] += addend.patches * (
                explanation.parts[part].scores @ towards
            )
    return evidence * ~explanation.observation.whole


def _zoom(followed: Followed) -> float:
    return _SIDE / max(followed.panel.picture.width, followed.panel.picture.height)


def _spread(followed: Followed, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    picture, zoom = followed.panel.picture, _zoom(followed)
    places = (followed.derivation.explanation.places[rows, :3] + (0.5, 0.5, 0)) * zoom
    size = (max(1, round(zoom * side)) for side in (picture.width, picture.height))
    return evidence_map(places - (0.5, 0.5, 0), values, *size)


def _cover(followed: Followed, rows: np.ndarray) -> np.ndarray:
    """About how many of these patches lie over each place."""
    sides = _zoom(followed) * followed.derivation.explanation.places[rows, 2].astype(np.float64)
    return _spread(followed, rows, np.maximum(sides, 1) ** 2).round(3)


def _shade(followed: Followed, light: np.ndarray) -> Overlay:
    colours = np.zeros((*light.shape, 4), np.uint8)
    colours[..., 3] = 255 * _DARKNESS * (1 - light)
    return _wash(followed, colours)


def _wash(followed: Followed, colours: np.ndarray) -> Overlay:
    picture = followed.panel.picture
    return Wash(as_image(colours), QRectF(0, 0, picture.width, picture.height))
