import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from llmm_core.features import scale_space
from llmm_core.features.picture import Picture
from llmm_core.features.scale_space import ScaleSpace

PIXELS = np.random.default_rng(0).integers(0, 256, (100, 120, 3), np.uint8)


def all_levels(picture):
    space = ScaleSpace.of(picture)
    return [space.levels(octave).copy() for octave in reversed(space.octaves)]


def at_once(work, count=4):
    ready = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: (ready.wait(), work())[1], range(count)))


def test_threads_that_share_a_picture_get_the_scale_space_that_one_would(monkeypatch):
    expected, blur = all_levels(Picture(PIXELS)), scale_space._blur
    # The pause lets every other thread run into the unfinished level.
    monkeypatch.setattr(scale_space, "_blur", lambda *given: (time.sleep(0.002), blur(*given)))
    shared = Picture(PIXELS)
    for found in at_once(lambda: all_levels(shared)):
        np.testing.assert_equal(found, expected)


def test_threads_that_share_a_picture_derive_each_result_once():
    picture = Picture(PIXELS)
    results = at_once(lambda: picture.derived("key", lambda: (time.sleep(0.02), picture.grey)))
    assert all(result is results[0] for result in results)


def test_a_picture_that_has_been_used_can_go_to_another_process():
    picture = Picture(PIXELS, (240, 200))
    expected = all_levels(picture)
    copy = pickle.loads(pickle.dumps(picture))
    assert copy.original_size == (240, 200)
    np.testing.assert_equal(all_levels(copy), expected)
