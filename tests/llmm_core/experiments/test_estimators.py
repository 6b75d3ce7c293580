import pickle

import numpy as np
import pytest
from PIL import Image
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from llmm_core import InputError, open_data, train
from llmm_core.experiments.estimators import BagClassifier, ImageClassifier


@pytest.fixture(scope="module")
def files(shapes):
    data = open_data(shapes).train
    return [str(file) for file in data.files], [sample.label for sample in data.samples]


def pixels_of(paths):
    return [np.asarray(Image.open(path)) for path in paths]


def test_paths_give_the_librarys_probabilities(files, shapes, quick):
    paths, labels = files
    estimator = pickle.loads(pickle.dumps(ImageClassifier(quick).fit(paths, labels)))
    expected = list(train(shapes, quick).predict(paths[0]).probabilities.values())
    np.testing.assert_allclose(estimator.predict_proba(np.array(paths)[:1, None])[0], expected)


@pytest.mark.parametrize(
    "form",
    [np.asarray, Image.fromarray, lambda a: a / 255, lambda a: a.astype(int)],
    ids=["bytes", "pillow", "floats", "integers"],
)
def test_arrays_equal_their_files(files, quick, form, tmp_path):
    arrays = [np.dstack([a, a // 2, 255 - a])[..., -3:] for a in pixels_of(files[0][::3])]
    paths, labels = [tmp_path / f"{at}.png" for at in range(len(arrays))], files[1][::3]
    for array, path in zip(arrays, paths, strict=True):
        Image.fromarray(array).save(path)
    images = list(map(form, arrays))
    np.testing.assert_allclose(
        ImageClassifier(quick).fit(images, labels).decision_function(images),
        ImageClassifier(quick).fit(paths, labels).decision_function(paths),
    )


def test_it_works_in_a_pipeline_and_in_searches(files, quick):
    paths, labels = files
    numbers = 10 * np.unique(labels, return_inverse=True)[1] - 10
    pipeline = make_pipeline(FunctionTransformer(pixels_of), ImageClassifier(quick))
    assert cross_val_score(pipeline, paths, numbers, cv=3, error_score="raise").mean() > 0.75
    search = GridSearchCV(ImageClassifier(quick), {"densities": np.array([1, 3])}, cv=2)
    best = search.fit(paths, labels).best_estimator_
    assert best.classifier_.settings.model.densities == search.best_params_["densities"]


def test_faults_are_named(files, quick):
    paths, labels = files
    with pytest.raises(NotFittedError):
        ImageClassifier().predict(paths)
    with pytest.raises(InputError, match=r"missing\.png"):
        ImageClassifier(quick).fit(["missing.png", *paths[1:]], labels)
    with pytest.raises(InputError, match="flat"):
        ImageClassifier(quick).fit(np.zeros((4, 64)), [0, 1, 0, 1])


def test_bags_that_no_line_separates_need_two_densities():
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    bags = []
    for label in labels:
        signs = random.choice([-1, 1], (random.integers(5, 15), 1))
        bags.append(signs * [2, 2 if label else -2] + random.normal(size=(len(signs), 2)))
    search = GridSearchCV(BagClassifier(steps=20), {"densities": [1, 4]}, cv=3, scoring="roc_auc")
    line, mixture = search.fit(bags, labels).cv_results_["mean_test_score"]
    assert line < 0.75 and mixture > 0.98
    assert search.predict_proba([[], bags[0]]).sum(1) == pytest.approx([1, 1])
    with pytest.raises(InputError, match="bag 0"):
        search.predict([np.zeros((3, 5))])


@pytest.fixture
def bags():
    random, labels = np.random.default_rng(0), np.arange(20) % 2
    return [random.normal(3 * label, 1, (6, 2)) for label in labels], labels


@pytest.mark.parametrize("fault", ["item", "one class", "lengths"])
@pytest.mark.parametrize("kind", ["images", "bags"])
def test_a_failed_fit_leaves_the_estimator_as_it_was(files, bags, quick, kind, fault):
    if kind == "images":
        estimator, (items, labels), bad = ImageClassifier(quick), files, "missing.png"
    else:
        estimator, (items, labels), bad = BagClassifier(steps=3), bags, np.full((2, 5), np.nan)
    others = [f"new {at % 2}" for at in range(len(items))]
    arguments = {
        "item": ([bad, *items[1:]], others),
        "one class": (items, ["new"] * len(items)),
        "lengths": (items, others[1:]),
    }[fault]
    with pytest.raises((InputError, ValueError)):
        estimator.fit(*arguments)
    with pytest.raises(NotFittedError):
        estimator.predict(items)
    before = estimator.fit(items, labels).predict(items)
    with pytest.raises((InputError, ValueError)):
        estimator.fit(*arguments)
    assert estimator.classes_.tolist() == sorted(set(labels))
    assert estimator.predict(items).tolist() == before.tolist()


@pytest.mark.parametrize("source", [np.random.RandomState, np.random.default_rng, np.uint8, int])
def test_every_kind_of_random_state_decides_the_seed(files, quick, source):
    def seed(state):
        estimator = ImageClassifier(quick, steps=1, random_state=state)
        return estimator.fit(files[0][::4], files[1][::4]).classifier_.settings.seed

    shared = source(1)
    first, second = seed(shared), seed(shared)
    assert first == seed(source(1)) != seed(source(2))
    assert (first == second == 1) if source in (int, np.uint8) else first != second
