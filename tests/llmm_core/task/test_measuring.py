"""Images that a model has seen are left out of the headline, wherever it is measured."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from llmm_core import InputError, finish, labelled_images, load, open_data, train
from llmm_core.data.audit.check import check
from llmm_core.data.dataset import Splits
from llmm_core.encoding.store import FeatureStore
from llmm_core.experiments.fitting import fit


@pytest.fixture
def leaky(shapes, tmp_path):
    """Three test images copy training images, and have other labels: each is an error."""
    folder = shutil.copytree(shapes, tmp_path / "leaky")
    shutil.copy(shapes / "train/rings/3.png", folder / "test/stripes/same.png")
    with Image.open(shapes / "train/rings/4.png") as image:
        image.save(folder / "test/stripes/saved again.jpg", quality=90)
    with Image.open(shapes / "train/rings/5.png") as image:
        image.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(folder / "test/stripes/flipped.png")
    return folder


def test_training_and_evaluating_leave_out_the_same_copies(shapes, leaky, quick, tmp_path):
    fitted = finish(fit(open_data(leaky), quick, compare=True))
    fitted.predictor.save(tmp_path / "m")
    clean = fitted.predictor.evaluate(shapes)
    assert not clean.as_given and "as_given" not in clean.as_json()
    for evaluation in (fitted.evaluations["test"], load(tmp_path / "m").evaluate(leaky)):
        tree = evaluation.as_json()
        assert (tree["images"], tree["left_out"], tree["as_given"]["images"]) == (15, 3, 18)
        assert tree["error_rate"] == clean.measures.error_rate
        assert tree["as_given"]["error_rate"] == pytest.approx((clean.wrong.sum() + 3) / 18)
        assert evaluation.headline == evaluation.measures.headline
        assert "leaves out 3 images" in evaluation.headline
        assert evaluation.as_given.brief in evaluation.headline
    assert len(fitted.baseline_test.data) == 15


def test_given_validation_images_are_held_to_the_same(leaky, quick):
    data = open_data(leaky)
    fitted = finish(fit(Splits(data.train, validation=data.test), quick))
    assert fitted.predictor.validation["left_out"] == 3


def test_a_detector_leaves_out_its_training_images(scenes, detector):
    seen, new = (open_data(scenes / name).train for name in ("train.csv", "test.csv"))
    evaluation = detector.evaluate(new.joined(seen.subset(range(4))))
    assert (len(evaluation.found), len(evaluation.as_given.found)) == (5, 9)
    assert evaluation.mean_average_precision == detector.evaluate(new).mean_average_precision


def test_python_warns_as_check_does(leaky, quick):
    for kind, side in (("rings", 90), ("crosses", 76)):
        for file in leaky.glob(f"*/{kind}/*.png"):
            with Image.open(file) as image:
                image.resize((side, side)).save(file)
    shutil.copy(leaky / "train/rings/0.png", leaky / "test/rings/again.png")
    expected = finish(check(open_data(leaky), FeatureStore().cache)).warnings
    with pytest.warns(UserWarning) as caught:
        train(leaky, quick)
    # Sharpness alone needs a second look at the pixels, which only the check takes.
    assert [str(each.message) for each in caught] == [t for t in expected if "Sharpness" not in t]
    assert any("size alone" in text for text in expected)
    assert any("more than one split" in text for text in expected)


def test_a_model_of_an_earlier_release_knows_its_images_despite_rounding(draw_shape, quick):
    """Such a model has no content keys, and its signatures come from other arithmetic."""
    random, kinds = np.random.default_rng(0), ["rings", "stripes"] * 20
    images = [draw_shape(kind, random) for kind in kinds]
    classifier = replace(train(images[:30], quick, labels=kinds[:30]), learned=frozenset())
    known = classifier.familiarity
    drift = random.normal(size=known.exemplars.shape)
    drift *= 0.08 * known.limit / np.linalg.norm(drift, axis=1, keepdims=True)
    known = replace(known, exemplars=(known.exemplars + drift).astype(np.float32))
    evaluation = replace(classifier, familiarity=known).evaluate(labelled_images(images, kinds))
    assert [source.name for source in evaluation.data.sources] == [
        f"image {n}" for n in range(30, 40)
    ]


def test_an_unsorted_folder_is_refused_with_the_models_classes(detector, scenes, tmp_path):
    (tmp_path / "0.png").write_bytes((scenes / "test-0.png").read_bytes())
    with pytest.raises(InputError, match=r"only 'cross', 'ring'.* use predict"):
        detector.evaluate(tmp_path)


def test_an_onnx_file_is_not_called_damaged(tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"\x08\x08")
    with pytest.raises(InputError, match="for other programs"):
        load(tmp_path / "model.onnx")
