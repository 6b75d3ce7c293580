"""What training does before it learns: choosing how images are looked at, and describing them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from llmm_core.anomaly.alignment import SKETCH, Alignment, Silhouette
from llmm_core.anomaly.finder import Exemplars
from llmm_core.anomaly.grids import NUDGES, Grid, GridPipeline
from llmm_core.anomaly.presets import WITHOUT_NETWORK
from llmm_core.anomaly.task import anomaly_of
from llmm_core.cache import Cache
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.scaling import size_of_area
from llmm_core.errors import InputError
from llmm_core.features.picture import ImageSettings
from llmm_core.features.spool import Spool
from llmm_core.features.tiling import CELL
from llmm_core.progress import Progress, Work, collect
from llmm_core.task.predictor import reading
from llmm_core.task.settings import Settings
from llmm_core.threads import stream_threads

#: So many good images decide whether parts are turned, and to which template.
_TEMPLATES = 32
#: Fewer good images than fill so many cells are looked at several times, a little moved.
_ENOUGH_CELLS = 20_000


def pipeline_for(
    settings: Settings, train: Dataset, good: Dataset
) -> Work[tuple[GridPipeline, tuple[str, ...]]]:
    """With a warning if the pretrained network cannot be had."""
    plan, warnings = settings.encoding, []
    try:
        plan = yield from plan.filled_in(train.facts, adapt=False)
    except InputError as error:
        # Weights that the settings name by their hash have no substitute.
        if any(getattr(each.descriptor, "sha256", "") for each in plan.features):
            raise
        plan = replace(plan, features=WITHOUT_NETWORK)
        plan = yield from plan.filled_in(train.facts, adapt=False)
        warnings.append(
            "This model uses dense SIFT and colour, which find only clearly visible defects, "
            f"because the pretrained network is not available. {error}"
        )
    alignment = None
    if anomaly_of(settings).align and not plan.image.tiled:
        alignment = yield from _alignment(good, plan.image)
    return GridPipeline(plan.image, plan.features, alignment, train.shared_marks), tuple(warnings)


def _alignment(good: Dataset, image: ImageSettings) -> Work[Alignment | None]:
    def silhouette(sample: Sample) -> Silhouette:
        with reading(sample.source) as contents:
            sketch = read_image(contents, image, at_least=partial(size_of_area, side=SKETCH))
        return Silhouette.of(sketch.pixels)

    # By their keys, so that most edits of the data leave the choice, and with it the cache, good.
    chosen = sorted(good.samples, key=lambda sample: sample.key)[:_TEMPLATES]
    found = yield from collect("Finding the parts", stream_threads(silhouette, chosen), len(chosen))
    return Alignment.of(found)


@dataclass(frozen=True, eq=False)
class ImageGrids:
    """The grids of some images. All their patches lie in one matrix, on disk if it is large."""

    samples: Sequence[Sample]
    patches: np.ndarray
    #: One for each image and then, in the same order, any further views of them.
    grids: Sequence[Grid]

    @property
    def owners(self) -> np.ndarray:
        """(patches,): the index of each one's image."""
        images = np.arange(len(self.grids)) % len(self.samples)
        return images.repeat([len(grid.patches) for grid in self.grids])

    def exemplars(self, rows: np.ndarray) -> Exemplars:
        """Where these of the patches lie."""
        starts = np.cumsum([0, *(len(grid.patches) for grid in self.grids)])
        views, frames = np.searchsorted(starts, rows, "right") - 1, np.empty((len(rows), 2, 3))
        for view in np.unique(views):
            grid, own = self.grids[view], views == view
            cells = np.argwhere(grid.watched)[rows[own] - starts[view]]
            frames[own] = [grid.around(*cell) for cell in cells.tolist()]
        used, images = np.unique(views % len(self.samples), return_inverse=True)
        return Exemplars([self.samples[at].key for at in used], images, frames)


def _as_it_is(grid: Grid, _: Sample) -> Work[Grid]:
    yield from ()
    return grid


def describing(
    pipeline: GridPipeline, data: Dataset, cache: Cache, *, more_views: bool = False
) -> Work[ImageGrids]:
    sizes = (pipeline.image.scaled_size(each.width, each.height) for each in data.facts)
    cells = max(1, sum(map(math.prod, sizes)) // CELL**2)
    nudges = NUDGES[: max(1, _ENOUGH_CELLS // cells) if more_views else 1]
    results = chain.from_iterable(
        pipeline.grids(data.samples, cache, _as_it_is, nudge) for nudge in nudges
    )
    spool, bare, total = None, list[Grid](), len(nudges) * len(data)
    for result in results:
        if isinstance(result, Progress):
            yield result
            continue
        spool = spool or Spool(pipeline.length, result.patches.dtype, total)
        spool.append(result.patches)
        bare.append(
            Grid(np.empty(0), result.watched.copy(), result.frame.copy(), result.size.copy())
        )
        yield Progress("Describing images", len(bare), total)
    patches, spans = (spool or Spool(pipeline.length, np.uint8)).finish()
    grids = [grid._replace(patches=patches[a:b]) for grid, (a, b) in zip(bare, spans, strict=True)]
    return ImageGrids(data.samples, patches, grids)
