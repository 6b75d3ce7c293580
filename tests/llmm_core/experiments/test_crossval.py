from dataclasses import replace

import cv2
import numpy as np
import pytest

from llmm_core import Cache, InputError, open_data, train
from llmm_core.experiments.crossval import cross_validate
from llmm_core.progress import finish


def test_a_fold_is_scored_as_by_a_model_that_never_met_it(shapes, quick, tmp_path, described):
    data = open_data(shapes)
    result = finish(cross_validate(data, quick, 3, cache=Cache(tmp_path)))
    assert len(described) == len(data.train) * len(quick.features)
    assert sorted(result.pooled.data.files) == sorted(data.train.files)
    assert result.pooled.measures.error_rate < 0.2 and "not used" in result.warnings[0]
    fold = result.folds[1]
    others = tuple(s for s in data.train.samples if s.source not in fold.data.files)
    alone = train(replace(data.train, samples=others), quick).evaluate(fold.data)
    np.testing.assert_allclose(fold.scores, alone.scores, atol=1e-4)


def test_random_labels_with_every_picture_twice_stay_at_chance(tmp_path, draw_shape, quick):
    random = np.random.default_rng(2)
    for number in range(60):
        picture, folder = draw_shape("rings", random), tmp_path / "ab"[number % 2]
        folder.mkdir(exist_ok=True)
        cv2.imwrite(str(folder / f"{number}.png"), picture)
        cv2.imwrite(str(folder / f"{number} copy.{'jpg' if number % 3 else 'png'}"), picture)
    data = open_data(tmp_path)
    result = finish(cross_validate(data, quick, 4))
    for fold in result.folds:
        assert 2 * len({file.stem.split()[0] for file in fold.data.files}) == len(fold.data)
    assert 0.3 < result.pooled.measures.auc < 0.7 and result.pooled.measures.error_rate > 0.3
    # The same model does learn such labels by heart, so a leak would show.
    seen = data.train.subset(at for at, f in enumerate(data.train.files) if "copy" in f.name)
    evaluation = train(seen, quick).evaluate(data)
    assert (evaluation.as_given or evaluation).measures.auc > 0.9


def test_groups_stay_in_one_fold(drawn, quick):
    folders = {f"{kind}/day {day}": (kind, 3) for kind in ("rings", "stripes") for day in range(3)}
    result = finish(cross_validate(drawn(folders, group_by_subfolder=True), quick, 5))
    groups = [{file.parent for file in fold.data.files} for fold in result.folds]
    assert sum(map(len, groups)) == 6 and len(result.pooled.data) == 18


def test_too_little_data_is_refused(drawn, quick):
    data = drawn({"a": ("rings", 1), "b": ("stripes", 1)})
    with pytest.raises(InputError, match="too few for 5 folds"):
        finish(cross_validate(data, quick))
    with pytest.raises(InputError, match="no image can be held out"):
        finish(cross_validate(data, quick, 2))
