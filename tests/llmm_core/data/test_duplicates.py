import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from llmm_core.data.duplicates import find_copies, joined
from llmm_core.data.opening import open_data
from llmm_core.data.survey import survey
from llmm_core.progress import finish


@pytest.fixture
def samples(tmp_path, cache):
    return lambda: [s.facts for s in finish(survey(open_data(tmp_path).train, cache)).samples]


def test_copies_are_found_among_other_pictures(tmp_path, photo, samples):
    image = photo(size=(403, 301))
    image.save(tmp_path / "a0.png")
    shutil.copy(tmp_path / "a0.png", tmp_path / "a1.png")
    image.save(tmp_path / "a2.jpg", quality=30)
    image.resize((100, 75)).save(tmp_path / "a3.jpg")
    ImageEnhance.Brightness(image).enhance(1.3).save(tmp_path / "a4.jpg")
    image.convert("L").save(tmp_path / "a5.png")
    for seed in range(1, 20):
        photo(seed).save(tmp_path / f"b{seed}.png")
    assert find_copies(samples()).groups == [[0, 1, 2, 3, 4, 5]]


def test_no_alarm_on_flat_noisy_or_recoloured_pictures(tmp_path, samples):
    random = np.random.default_rng(0)
    for at, colour in enumerate(["red", "green", "blue"]):
        Image.new("L", (64, 64), 100 * at).save(tmp_path / f"flat{at}.png")
        Image.fromarray(random.integers(0, 256, (64, 64), np.uint8)).save(tmp_path / f"n{at}.png")
        image = Image.new("RGB", (64, 64), "white")
        ImageDraw.Draw(image).ellipse((16, 16, 48, 48), colour)
        image.save(tmp_path / f"disc{at}.png")
    assert find_copies(samples()).groups == []


def test_parts_under_a_fixed_camera_are_not_one_picture(tmp_path, photo, samples):
    random, scene = np.random.default_rng(0), np.asarray(photo())
    for at in range(30):
        noisy = np.clip(scene + random.normal(0, 6, scene.shape), 0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(tmp_path / f"{at:02}.png")
    Image.fromarray(noisy).save(tmp_path / "30.bmp")
    copies = find_copies(samples())
    assert (copies.groups, copies.look_alike.sum()) == ([[29, 30]], 31)


def test_large_sets_are_searched_as_well(surveyed):
    originals = surveyed("a" * 4000).samples
    random, copies = np.random.default_rng(0), []
    for sample in originals[:200]:
        values = np.frombuffer(sample.facts.fingerprint, np.uint8) * 0.8 + random.uniform(
            0, 20, 304
        )
        fingerprint = values.astype(np.uint8).tobytes()
        facts = replace(sample.facts, digest=f"copy of {sample.file}", fingerprint=fingerprint)
        copies.append(replace(sample, facts=facts))
    assert find_copies([s.facts for s in (*originals, *copies)]).groups == [
        [at, 4000 + at] for at in range(200)
    ]


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_joining_agrees_with_scipy(links):
    pairs = np.array(links, np.intp).reshape(-1, 2)
    _, parts = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (30, 30)), False)
    assert joined(np.arange(30), pairs).tolist() == [list(parts).index(part) for part in parts]
