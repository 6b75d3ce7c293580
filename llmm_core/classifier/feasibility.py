"""Refusing a job that cannot be done, before any time goes into it."""

import math
import shutil
import statistics
from collections.abc import Mapping, Sequence

import numpy as np
import psutil

from llmm_core.data.dataset import Dataset
from llmm_core.errors import InputError
from llmm_core.features.describing import MOST_PATCHES
from llmm_core.features.picture import Picture
from llmm_core.features.projection import POSITION_COLUMNS
from llmm_core.features.spool import scratch_folder
from llmm_core.machine import usable_memory
from llmm_core.models.mixture import expanded_length
from llmm_core.task.settings import Settings
from llmm_core.threads import thread_count

#: For each parameter and learner: θ, the optimiser's state, and the gradients of the chunks.
_BYTES_A_PARAMETER = 120
#: While a picture is described: a value as stored and as a float, and a pixel's planes.
_BYTES_A_VALUE, _BYTES_A_PIXEL = 8, 50
#: The addresses that the libraries take before any work. They crash if they do not get them.
_LIBRARIES = 10**9


def memory_limit() -> int:
    """The machine's or container's memory, or what is left for the work under a `ulimit`."""
    limit = usable_memory()
    if hasattr(psutil, "RLIMIT_AS"):
        for resource, taken in ((psutil.RLIMIT_AS, _LIBRARIES), (psutil.RLIMIT_DATA, 0)):
            cap = psutil.Process().rlimit(resource)[0]
            limit = min(limit, max(0, cap - taken)) if cap > 0 else limit
    return int(limit)


def check_feasible(settings: Settings, train: Dataset, images: int, learners: int) -> None:
    """`train` is scanned, and `images` counts the validation and test images too."""
    sizes = [settings.image.scaled_size(f.width, f.height) for f in train.facts]
    width, height = (statistics.median_high(sides) for sides in zip(*sizes, strict=True))
    patches, densities = _most_patches(settings, width, height), most_densities(settings)
    questions, choices = (
        (len(train.classes), 2) if train.labelling == "tags" else (1, len(train.classes))
    )
    own = max(1, len(train) // (1 if settings.model.kind in ("words", "tied") else choices))
    if densities > own * max(patches):
        raise InputError(
            f"model.densities: {densities} is more than the {own * max(patches):,} patches that "
            "are available to learn them from"
        )
    check_memory(learning_needs(settings, patches, len(train), questions, choices, learners))
    tile = settings.image.tiles(width, height)[0].seen
    extracting = thread_count() * describing_bytes(settings, patches, tile.area)
    check_memory({"lower image.size, or use fewer points": extracting})
    stored = images * stored_bytes(settings, patches)
    if stored > (free := shutil.disk_usage(scratch_folder()).free) and stored > 2**28:
        raise InputError(
            f"the features need about {_gb(stored)} in {scratch_folder()}, where {_gb(free)} "
            "are free: use fewer points or lower features.dimensions"
        )


def check_memory(needs: Mapping[str, float]) -> None:
    """`needs` are bytes that are held at once, each under the way to need fewer."""
    if not (limit := memory_limit()):
        raise InputError(
            f"this process is limited to less than {_gb(_LIBRARIES)} of memory: raise that limit"
        )
    if (needed := sum(needs.values())) > limit:
        remedy = max(needs, key=needs.__getitem__)
        raise InputError(
            f"these settings need about {_gb(needed)} of memory, but only {_gb(limit)} is "
            f"available: {remedy}"
        )


def learning_needs(
    settings: Settings,
    patches: Sequence[int],
    images: int,
    questions: int,
    choices: int,
    learners: int,
) -> dict[str, float]:
    """For `check_memory`. `patches` are those of one training image, by feature type."""
    model, training = settings.model, settings.training
    classes, densities = questions * choices, most_densities(settings)
    sample = settings.gmd.sample_size(densities) or math.inf
    parameters = working = 0.0
    mirror = training.mirror is not False
    for feature, count in zip(settings.features, patches, strict=True):
        appearance = feature.dimensions or feature.length
        dimensions = appearance + POSITION_COLUMNS[model.positions]
        parameters += classes * densities * expanded_length(model.order, dimensions, appearance)
        working += min(images * count * questions, sample * classes) * dimensions * 4
        if not training.optimiser.draws_batches:
            seen = images * count * training.patch_share * (1 + mirror)
            working += seen * (4 * classes + 4 * dimensions * mirror)
    return {
        "lower model.densities, model.order or features.dimensions": (
            learners * parameters * _BYTES_A_PARAMETER
        ),
        "use fewer points, or set gmd.patches_per_density and training.optimiser=adam": (
            learners * working
        ),
    }


def describing_bytes(settings: Settings, patches: Sequence[int], pixels: int) -> int:
    """What one thread holds while it describes these patches of a picture."""
    pairs = zip(settings.features, patches, strict=True)
    values = sum(count * feature.length for feature, count in pairs)
    return values * _BYTES_A_VALUE + pixels * _BYTES_A_PIXEL


def stored_bytes(settings: Settings, patches: Sequence[int]) -> int:
    """What is kept of one image."""
    stored = 0
    for feature, count in zip(settings.features, patches, strict=True):
        positions = POSITION_COLUMNS[settings.model.positions]
        dimensions = (feature.dimensions or feature.length) + positions
        stored += count * dimensions * (1 if feature.whiten else 4)
        if plan := settings.encoding.codebook:
            stored += plan.densities * 4 * (2 * dimensions if plan.statistic == "fisher" else 1)
    return stored


def most_densities(settings: Settings) -> int:
    return max(settings.validation.choose_densities or (settings.model.densities,))


def _most_patches(settings: Settings, width: int, height: int) -> list[int]:
    """For each feature type, about the most patches that a picture of this size gives."""
    tiles = settings.image.tiles(width, height)
    left, top, right, bottom = tiles[0].seen
    blank = Picture(np.zeros((bottom - top, right - left), np.uint8))
    counts = [
        sum(
            getattr(detector, "count", None) or len(detector.find(blank, side))
            for detector, side in feature.searches()
        )
        for feature in settings.features
    ]
    if not settings.image.tiled:
        return counts
    looked_at = sum(tile.own.area for tile in tiles) / tiles[0].seen.area
    return [min(math.ceil(count * looked_at), MOST_PATCHES) for count in counts]


def _gb(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
