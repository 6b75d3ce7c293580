"""The key to the colours over a picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor

from classifire.views.kit.colour_scale import ColourScale
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.theme import colour, faded
from classifire.views.viewer.overlays import feature_colour
from classifire.workspace.project.form import choice_title
from classifire.workspace.viewing.judgement import Judgement
from classifire.workspace.viewing.scene import Panel
from llmm_core.inspection.layers import PatchLayer
from llmm_core.task.layers import AGAINST, FOR, STRONGEST_OPACITY
from llmm_core.wording import signed

if TYPE_CHECKING:
    from llmm_core.classifier.explaining.legend import Legend as Densities


def feature_name(panel: Panel, feature: int) -> str:
    own = panel.features[feature]
    whole = getattr(own.descriptor, "token", "") == "class"
    return choice_title(own.descriptor.kind) + (", whole image" if whole else "")


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def density_keys(densities: Densities) -> list[Key]:
    from llmm_core.classifier.explaining.regions import OTHERS

    keys = [
        Key(QColor(*ink.rgb), densities.short_name(at), density=at)
        for at, ink in densities.inks.items()
    ]
    if others := densities.count - len(keys):
        keys.append(Key(QColor(*densities.ink(OTHERS).rgb), f"{others} more", density=OTHERS))
    return keys


def show_key(
    legend: LegendBar, scale: ColourScale, panel: Panel, layers: Sequence[PatchLayer]
) -> None:
    judgement = panel.judgement
    scale.setVisible(judgement is not None)
    if judgement is None:
        keys = [
            Key(feature_colour(each.feature), feature_name(panel, each.feature), _sized(each))
            for each in layers
        ]
        legend.present("", keys)
    elif judgement.heat is not None:
        _show_evidence(legend, scale, judgement)
    else:
        _show_alignment(legend, scale, judgement)


def _show_evidence(legend: LegendBar, scale: ColourScale, judgement: Judgement) -> None:
    if not judgement.fullest:
        legend.present("No patch of this image gives any evidence.", [])
        scale.hide()
        return
    rival = f"for {judgement.rival}" if judgement.rival else "against it"
    legend.present(
        "Evidence", [Key(colour("for"), f"for {judgement.label}"), Key(colour("against"), rival)]
    )
    low, high = (faded(QColor(*rgb), STRONGEST_OPACITY) for rgb in (AGAINST, FOR))
    digits = 2 if judgement.fullest >= 0.05 else 3
    scale.present(
        signed(-judgement.fullest, digits),
        [low, faded(low, 0), high],
        signed(judgement.fullest, digits),
        "The strength of the colour shows how much 1 % of the picture adds to the log odds.",
    )


def _show_alignment(legend: LegendBar, scale: ColourScale, judgement: Judgement) -> None:
    from llmm_core.classifier.explaining.regions import OPACITY

    keys = density_keys(densities := judgement.regions.legend)
    several = len(judgement.explanation.parts) > 1
    legend.present(
        sentence_case(densities.title) if several else f"Densities of {judgement.label}", keys
    )
    ink = QColor(*next(iter(densities.inks.values())).rgb)
    help = f"A stronger colour means more evidence for {judgement.label}."
    scale.present("weak", [faded(ink, 0), faded(ink, OPACITY)], "strong", help)


def _sized(layer: PatchLayer) -> str:
    return (
        f"· a dot for each of {len(layer.rows):,} patches of {layer.size} px" if layer.size else ""
    )
