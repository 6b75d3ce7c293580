import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from llmm_core import InputError, changed, finish, open_data, preset
from llmm_core.data.images.unfiled import as_source
from llmm_core.labelling import layout
from llmm_core.labelling import pile as piles
from llmm_core.labelling.asking import next_questions
from llmm_core.labelling.likeness import groups, like_images, like_patch
from llmm_core.labelling.pile import PileSoFar, describe_pile
from llmm_core.labelling.space import Space
from llmm_core.labelling.suggestions import learn_labels


@pytest.mark.parametrize("shape", [(300, 280), (280, 300)])
def test_the_space_is_that_of_a_pca(shape):
    random = np.random.default_rng(0)
    vectors = (random.normal(size=shape) * 0.98 ** np.arange(shape[1])).astype(np.float32)
    theirs = PCA(256, svd_solver="full").fit_transform(vectors)
    ours = Space.fit(vectors).points(vectors)
    assert np.allclose(pdist(ours, "cosine"), pdist(theirs, "cosine"), atol=1e-3)


def test_a_pile_is_usable_long_before_it_is_whole(shapes, quick, tmp_path, monkeypatch):
    for name, value in (("_FIRST_CHUNK", 8), ("_LARGEST_CHUNK", 10), ("_SPACE_IMAGES", 16)):
        monkeypatch.setattr(piles, name, value)
    files, seen = open_data(shapes).train.files, []
    missing = [tmp_path / f"{at}.png" for at in range(200)]
    pile = finish(describe_pile([*files, *missing, files[0]], quick), seen.append)
    assert [sample.source for sample in pile.samples] == files
    assert {entry.source for entry in pile.rejected} == set(missing)
    assert 0 < len(next(each.pile for each in seen if isinstance(each, PileSoFar))) <= 8
    assert [each.done for each in seen] == sorted(each.done for each in seen)
    vectors = np.array([pile.pooling.vector(pile.patches(row)) for row in range(len(pile))])
    assert np.allclose(pile.points, pile.space.points(vectors), atol=1e-4)
    with pytest.raises(InputError, match="no image that can be read"):
        finish(describe_pile(missing, quick))


@pytest.mark.parametrize("name", ["accurate", "thesis-baseline"])
@pytest.mark.parametrize("count", [1, 2, 9])
def test_few_blank_and_identical_images(name, count):
    images = [as_source(np.full((40, 40), 200, np.uint8), str(at)) for at in range(count)]
    pile = finish(describe_pile(images, changed(preset(name), {"image.size": 64})))
    found = learn_labels(pile, [*"ab", *[None] * count][:count])
    assert sorted(np.concatenate(groups(pile))) == list(range(count))
    assert len(next_questions(found, 50)) == max(0, count - 2)
    assert np.isfinite(found.confidence).all() and not found.sure.any()
    assert np.isfinite(finish(layout.lay_out(pile))).all()
    assert finish(like_patch(pile, 0, 0.5, 0.5)).rows[0] == 0
    assert count < 2 or np.isfinite(found.reason(0).heat.values).all()


def test_groups_are_pure_and_those_of_a_class_are_neighbours(blobs):
    pile, truth = blobs([100, 80, 20], noise=0.5)
    found = groups(pile)
    assert sorted(np.concatenate(found)) == list(range(200))
    assert all(len(set(truth[own])) == 1 for own in found)
    in_order = truth[np.concatenate(found)]
    assert (in_order[1:] != in_order[:-1]).sum() == 2
    assert all((np.diff(pile.grouping.typicality[own]) <= 0).all() for own in found)


def test_more_like_this(shape_pile):
    pile, truth = shape_pile
    rows = like_images(pile, np.flatnonzero(truth == "rings")[:3])
    assert (truth[rows[:10]] == "rings").mean() >= 0.9


def test_a_clicked_detail_is_found_in_other_surroundings(draw_shape, quick):
    random = np.random.default_rng(0)
    board = np.kron(np.indices((5, 5)).sum(0) % 2, np.ones((5, 5)))
    images = [draw_shape(kind, random) for kind in ["rings", "stripes", "crosses"] * 6]
    corners = {0: (4, 4), 4: (37, 4), 8: (4, 37), 10: (37, 37)}
    for at, (x, y) in corners.items():
        images[at][y : y + 25, x : x + 25] = 255 * board[..., None]
    pile = finish(describe_pile([as_source(own, str(at)) for at, own in enumerate(images)], quick))
    rows, spots = finish(like_patch(pile, 0, 0.25, 0.25))
    assert set(rows[:4]) == set(corners)
    for row, spot in zip(rows[:4], 64 * spots[:4], strict=True):
        assert np.abs(spot - corners[row] - 12.5).max() < 12.5


def test_the_map_keeps_classes_apart_also_beyond_its_landmarks(blobs, monkeypatch):
    monkeypatch.setattr(layout, "_LANDMARKS", 90)
    pile, truth = blobs([100] * 3, noise=0.6)
    places = finish(layout.lay_out(pile))
    middles = np.array([places[truth == name].mean(0) for name in "abc"])
    nearest = np.square(places[:, None] - middles).sum(-1).argmin(1)
    assert (np.array([*"abc"])[nearest] == truth).mean() > 0.98
    assert places.min() >= 0 and places.max() <= 1
