"""What lies outside `image.region` has no effect on a detector's training or on its figures."""

import cv2
import numpy as np
import pytest

from llmm_core import InputError, changed, detect, finish, open_data, train
from llmm_core.detection.annotated import annotated_images
from llmm_core.detection.examples import first_windows, tiles_to_search
from llmm_core.detection.sliding.lattice import Lattice
from llmm_core.experiments.fitting import fit

LEFT = {"region": [0, 0, 0.5, 1]}


@pytest.fixture(scope="module")
def doubled(scenes, tmp_path_factory):
    """Each scene twice, side by side. On the right, crosses have no box and rings another name."""
    root = tmp_path_factory.mktemp("doubled")
    for split in ("train", "test"):
        lines = ["file,label,x,y,width,height"]
        for sample in open_data(scenes / f"{split}.csv").train.samples:
            picture, name = cv2.imread(str(sample.file)), sample.file.name
            cv2.imwrite(str(root / name), np.hstack([picture, picture]))
            for box in sample.boxes:
                rest = f"{box.y},{box.width},{box.height}"
                lines.append(f"{name},{box.label},{box.x},{rest}")
                if box.label == "ring":
                    lines.append(f"{name},spare,{box.x + picture.shape[1]},{rest}")
        (root / f"{split}.csv").write_text("\n".join(lines))
    return root


@pytest.fixture(scope="module")
def fitted(doubled, quick_detector):
    data = open_data(doubled / "train.csv", find_test=True)
    return finish(fit(data, changed(quick_detector, LEFT)))


def test_only_the_objects_in_the_region_are_learned_and_counted(fitted, doubled):
    assert fitted.predictor.classes == ("cross", "ring", "background")
    for evaluation in fitted.evaluations.values():
        assert evaluation.measures().objects == 2 * len(evaluation.data)
        assert min(evaluation.measures().precision, evaluation.measures().recall) >= 0.9
    found = detect(fitted.predictor, doubled / "test-0.png")
    assert sorted(box.label for box in found) == ["cross", "ring"]


def test_no_background_comes_from_outside_the_region(fitted):
    data, detector = fitted.data.train, fitted.predictor
    lattice, random = Lattice(detector.settings), np.random.default_rng(0)
    images = annotated_images(data, np.zeros(len(data), int), detector.settings, random)
    middle = images[0].size[0] / 2
    for windows, labels in first_windows(images, detector.classes, lattice, random):
        assert (labels == 2).sum() > 20 and windows.centres[labels == 2, 0].max() <= middle
    tiles = [tile for _, own in tiles_to_search(images, lattice, random) for tile in own]
    assert (
        max(tile.x + (tile.columns - 1) * lattice.stride * tile.scale for tile in tiles) <= middle
    )


def test_a_region_without_objects_is_refused(doubled, quick_detector):
    with pytest.raises(InputError, match=r"no object to learn from .* image\.region"):
        train(doubled / "train.csv", quick_detector, {"region": [0, 0, 0.01, 0.01]})
