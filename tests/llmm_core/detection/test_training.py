import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from llmm_core import InputError, evaluate_boxes, load, open_data, train
from llmm_core.classifier import feasibility
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.preparation import prepare
from llmm_core.data.dataset import Splits
from llmm_core.detection.annotated import annotated_images
from llmm_core.detection.boxes import as_array, overlaps
from llmm_core.detection.examples import first_windows
from llmm_core.detection.sliding.lattice import Lattice
from llmm_core.experiments.fitting import fit
from llmm_core.progress import finish
from llmm_core.training.step import Steering, Step


@pytest.fixture(scope="module")
def brief(quick_detector):
    return changed(quick_detector, {"steps": 1, "rounds": 0})


@pytest.fixture(scope="module")
def crops(tmp_path_factory, draw_scene):
    root, random = tmp_path_factory.mktemp("crops"), np.random.default_rng(5)
    for name in ("ring", "cross", "BackGround"):
        (root / name).mkdir()
    for number in range(15):
        picture, boxes = draw_scene(random)
        for label, x, y, side, _ in boxes:
            Image.fromarray(picture[y : y + side, x : x + side]).save(
                root / label / f"{number}.png"
            )
        for _, x, y, side, _ in boxes:
            picture[max(0, y - 4) : y + side + 4, max(0, x - 4) : x + side + 4] = picture[0, 0]
        piece = picture if number < 3 else picture[30:64, 60:100]
        Image.fromarray(piece).save(root / "BackGround" / f"{number}.png")
    return root


def test_learns_from_boxes(detector, scenes):
    evaluation = evaluate_boxes(detector, open_data(scenes / "test.csv"))
    assert detector.classes == ("cross", "ring", "background")
    assert evaluation.mean_average_precision > 0.95
    assert min(evaluation.measures().precision, evaluation.measures().recall) >= 0.9
    assert detector.settings.task.shapes == (1.0,)
    assert all(20 < size < 28 for size in detector.settings.task.smallest)


def test_learns_from_crops_and_reports_every_step(crops, scenes, quick_detector):
    data, seen = Splits(open_data(crops).train, test=open_data(scenes / "test.csv").train), []
    fitted = finish(fit(data, quick_detector, steering=Steering()), seen.append)
    assert fitted.predictor.classes == ("cross", "ring", "BackGround")
    assert fitted.evaluations["test"].mean_average_precision > 0.9
    assert fitted.evaluations["validation"].measures().objects == 6
    numbers = [step.number for step in seen if isinstance(step, Step)]
    assert numbers == list(range(len(numbers))) and len(numbers) >= 8
    assert "Seeking false alarms" in {progress.stage for progress in seen}
    assert fitted.predictor.predict(crops / "ring" / "0.png").label == "ring"


def test_negatives_miss_the_boxes_and_positives_show_them(detector, scenes, brief):
    data = finish(fit(open_data(scenes / "test.csv"), brief)).data.train
    lattice, random = Lattice(detector.settings), np.random.default_rng(0)
    own = annotated_images(data, np.zeros(len(data), int), detector.settings, random)
    for scene, (windows, labels) in zip(
        own, first_windows(own, detector.classes, lattice, random), strict=True
    ):
        shared = overlaps(lattice.boxes(windows)[:, None], as_array(scene.boxes))
        assert 0 < shared[labels == 2].max() < 0.5 < shared[labels < 2].max(1).min()
        shown = [scene.boxes[at].label for at in shared[labels < 2].argmax(1)]
        assert shown == [detector.classes[label] for label in labels[labels < 2]]


def test_the_seed_decides_and_test_images_do_not(scenes, brief):
    data = open_data(scenes / "test.csv")
    again = changed(brief, {"rounds": 1})
    first = train(data, again)
    tested = finish(fit(replace(data, test=open_data(scenes / "train.csv").train), again))
    assert np.array_equal(
        first.windows.model.parameters(), tested.predictor.windows.model.parameters()
    )
    assert first.settings == tested.predictor.settings


def test_validation_images_choose_the_threshold(scenes, brief):
    data = Splits(*(open_data(scenes / name).train for name in ("train.csv", "test.csv")))
    assert len(finish(fit(data, brief)).evaluations["validation"].found) == 5
    assert train(data, brief, {"threshold": 1.5}).settings.task.threshold == 1.5


def test_one_image_is_enough(scenes, brief):
    data = open_data(scenes / "train.csv").train.subset([0])
    fitted = finish(fit(data, changed(brief, {"rounds": 1, "folds": None})))
    assert fitted.evaluations == {}
    assert fitted.predictor.settings.task.threshold == 0


def test_bad_boxes_are_reported_with_their_lines(scenes, brief, tmp_path):
    shutil.copytree(scenes, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "test.csv").open("a") as table:
        table.write("\ntest-0.png,ring,500,5,30,30\ntest-1.png,ring,5,5,0,30\nno.png,ring,5,5,9,9")
    rejected = finish(fit(open_data(tmp_path / "test.csv"), brief)).data.train.rejected
    for cause, line in (("outside", 12), ("no area", 13), ("no such file", 14)):
        assert any(cause in str(entry) and f"line {line}" in str(entry) for entry in rejected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fisher_densities": 4}, "model.fisher_densities"),
        ({"features.0.points.0": "wavelet"}, "features.0.points.0"),
        ({"criterion": "sum"}, "training.criterion"),
        ({"smallest": [20, 20, 20]}, "one for each of 2"),
        ({"largest": 10}, "detection.largest"),
    ],
)
def test_settings_that_cannot_slide_are_refused(scenes, brief, changes, message):
    with pytest.raises(InputError, match=message):
        train(scenes / "train.csv", brief, changes)


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"image.size": 128, "spacing": 2}, "image.size"),
        ({"densities": 4096, "order": "full", "dimensions": 40}, "model.densities"),
        ({"stride": 64}, "detection.stride"),
    ],
)
def test_settings_past_the_memory_are_refused_before_any_window_is_cut(
    scenes, brief, monkeypatch, changes, remedy
):
    monkeypatch.setattr(feasibility, "memory_limit", lambda: 10**9)
    monkeypatch.setattr(Lattice, "cut", None)
    with pytest.raises(InputError, match=f"GB of memory.*{remedy}"):
        train(scenes / "train.csv", brief, changes)


def test_a_detector_whose_sizes_do_not_fit_its_classes_is_refused(detector, tmp_path):
    detector.with_settings(changed(detector.settings, {"smallest": [20] * 3})).save(tmp_path / "m")
    with pytest.raises(InputError, match="do not fit its classes"):
        load(tmp_path / "m")


def test_never_trains_a_plain_classifier_instead(shapes, scenes, brief, detector):
    with pytest.raises(InputError, match="neither boxes nor a class 'background'"):
        train(shapes, "detector")
    with pytest.raises(InputError, match=r"only a classifier"):
        finish(prepare(open_data(shapes), brief))
    with pytest.raises(InputError, match="cannot be trained further"):
        train(scenes / "train.csv", start=detector)


def test_boxes_on_turned_photos_are_learned_where_a_viewer_shows_them(scenes, brief, tmp_path):
    shutil.copy(scenes / "test.csv", tmp_path)
    exif = Image.Exif()
    exif[274] = 6
    for file in scenes.glob("test-*.png"):
        with Image.open(file) as upright:
            upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / file.name, exif=exif)
    turned, plain = (
        train(folder / "test.csv", brief).windows.model for folder in (tmp_path, scenes)
    )
    assert np.array_equal(turned.parameters(), plain.parameters())
