import numpy as np
import pytest
from pydantic import ValidationError

from llmm_core.features.picture import ImageSettings
from llmm_core.features.tiling import CELL, Rectangle, tiles_over
from llmm_core.progress import finish


@pytest.mark.parametrize("side", [100, 448, 4000])
def test_every_place_belongs_to_one_tile_that_sees_around_it(side):
    for columns in range(1, 130):
        area = Rectangle(CELL, 2 * CELL, CELL * (1 + columns), CELL * 47)
        owners, tiles = np.zeros((50, 135), int), tiles_over(area, side)
        for seen, own in tiles:
            owners[own.slices(CELL)] += 1
            wanted = np.clip(np.add(own, [-28, -28, 28, 28]), area[:2] * 2, area[2:] * 2)
            assert (seen[:2] <= wanted[:2]).all() and (seen[2:] >= wanted[2:]).all()
        assert (owners[area.slices(CELL)] == 1).all() and owners.sum() == columns * 45
        assert len({tile.seen.area for tile in tiles}) == 1


def test_a_detail_keeps_the_shape_and_its_pixels_but_never_enlarges():
    def size(detail, *original):
        return ImageSettings(scaling="square", size=224, detail=detail).scaled_size(*original)

    assert size(24, 5600, 2800) == (2800, 1400)
    assert size(1, 14000, 7000) == (14000, 7000)
    assert size(5000, 4000, 1000) == (448, 112)


def test_the_tiles_put_together_are_the_region():
    pixels = np.random.default_rng(0).integers(1, 256, (700, 1400), np.uint8)
    picture = ImageSettings(detail=4, region=(0.1, 0.2, 0.9, 1)).open(pixels)
    reports, together = [], np.zeros_like(pixels)
    parts = finish(picture.through_tiles(lambda c, t: c.pixels[t.inner.slices()]), reports.append)
    for tile, part in zip(picture.tiles, parts, strict=True):
        together[tile.own.slices()] += part
    assert np.array_equal(together[140:, 140:1260], pixels[140:, 140:1260])
    assert np.count_nonzero(together) == 560 * 1120 and reports[0].total == len(parts) > 1


@pytest.mark.parametrize("region", [(0, 0, 1), (0.5, 0, 0.5, 1), (0, 1, 1, 0), (0, 0, 200, 100)])
def test_what_is_no_region_is_refused(region):
    with pytest.raises(ValidationError):
        ImageSettings(region=region)
