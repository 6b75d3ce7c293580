"""Telling the user of a preset that would likely do better than the one that was used."""

from llmm_core.features.backbones import weights
from llmm_core.registry import preset, presets
from llmm_core.task.contract import Fit, Upgrade
from llmm_core.task.settings import Settings


def upgrade_of(settings: Settings) -> Upgrade | None:
    """If `settings` are those of a preset that has one, and it can run here."""
    plain = settings.model_copy(update={"seed": 0})
    found = (
        each.upgrade for each in presets().values() if each.upgrade and each.settings() == plain
    )
    upgrade = next(found, None)
    return upgrade if upgrade and weights.is_installed() else None


def pitch(upgrade: Upgrade) -> str:
    """What it gains and what it costs, in one line."""
    megabytes = sum(backbone.file_bytes for backbone in preset(upgrade.preset).backbones) / 1e6
    return (
        f"The preset {upgrade.preset!r} {upgrade.gain}. It takes longer, and downloads a network "
        f"of {megabytes:.0f} MB once."
    )


def hint(settings: Settings, fitted: Fit) -> str:
    """The `pitch`, if the validation images of a fit with these `settings` leave room for it."""
    upgrade, validation = upgrade_of(settings), fitted.evaluations.get("validation")
    if (
        upgrade
        and validation
        and settings.task.rank(validation.metrics).error >= upgrade.from_error
    ):
        return pitch(upgrade)
    return ""
