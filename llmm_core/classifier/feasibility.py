"""Refusing a job that cannot be done, before any time goes into it."""

import math
import shutil
import statistics

import numpy as np
import psutil

from llmm_core.classifier.pipeline import codebook_plan
from llmm_core.classifier.settings import Settings
from llmm_core.data.dataset import Dataset
from llmm_core.data.survey import facts_of
from llmm_core.errors import InputError
from llmm_core.features.picture import Picture
from llmm_core.features.projection import POSITION_COLUMNS
from llmm_core.features.spool import scratch_folder
from llmm_core.models.mixture import expanded_length

#: For each parameter and learner: θ, the optimiser's state, and the gradients of the chunks.
_BYTES_A_PARAMETER = 120


def memory_limit() -> int:
    """The machine's memory, or less if this process is held to less."""
    limit = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS"):
        for resource in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA):
            cap = psutil.Process().rlimit(resource)[0]
            limit = min(limit, cap) if cap > 0 else limit
    return int(limit)


def most_patches(settings: Settings, data: Dataset) -> list[int]:
    """For each feature type, about the most patches that a typical image of `data` gives."""
    sizes = [settings.image.scaled_size(f.width, f.height) for f in map(facts_of, data.samples)]
    width, height = (statistics.median_high(sides) for sides in zip(*sizes, strict=True))
    blank = Picture(np.zeros((height, width), np.uint8))
    return [
        sum(
            getattr(detector, "count", None) or len(detector.find(blank, side))
            for detector, side in feature.searches()
        )
        for feature in settings.features
    ]


def check_feasible(settings: Settings, train: Dataset, images: int, learners: int) -> None:
    """`train` is surveyed, and `images` counts the validation and test images too."""
    model, training = settings.model, settings.training
    patches = most_patches(settings, train)
    densities = max(settings.validation.choose_densities or (model.densities,))
    classes = len(train.classes) * (2 if train.task == "tags" else 1)
    own = len(train) // (
        1 if model.kind in ("words", "tied") else classes if train.task == "classes" else 2
    )
    if densities > max(1, own) * max(patches):
        raise InputError(
            f"model.densities: {densities} is more than the {max(1, own) * max(patches):,} "
            "patches that there are to learn them from"
        )
    stored = parameters = working = 0
    for feature, count in zip(settings.features, patches, strict=True):
        appearance = feature.dimensions or feature.length
        dimensions = appearance + POSITION_COLUMNS[model.positions]
        stored += images * count * dimensions * (1 if feature.whiten else 4)
        parameters += classes * densities * expanded_length(model.order, dimensions, appearance)
        if plan := codebook_plan(settings):
            stored += images * plan[1] * 4 * (2 * dimensions if plan[0] == "fisher" else 1)
        pooled = len(train) * count * (classes // 2 if train.task == "tags" else 1)
        sample = settings.gmd.sample_size(densities) or math.inf
        working += int(min(pooled, sample * classes)) * dimensions * 4
        if not training.optimiser.draws_batches:
            seen = len(train) * count * training.patch_share * (1 + training.mirror)
            working += int(seen * (4 * classes + 4 * dimensions * training.mirror))
    needed, limit = learners * (parameters * _BYTES_A_PARAMETER + working), memory_limit()
    if needed > limit:
        remedy = (
            "lower model.densities, model.order or features.dimensions"
            if parameters * _BYTES_A_PARAMETER > working
            else "use fewer points, or set gmd.patches_per_density and training.optimiser=adam"
        )
        raise InputError(
            f"these settings need about {_gb(needed)} of memory, of {_gb(limit)}: {remedy}"
        )
    if stored > (free := shutil.disk_usage(scratch_folder()).free) and stored > 2**28:
        raise InputError(
            f"the features need about {_gb(stored)} in {scratch_folder()}, where {_gb(free)} "
            "are free: use fewer points or lower features.dimensions"
        )


def _gb(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
