import doctest
import inspect
import shutil

import numpy as np
import pytest
from PIL import Image

import llmm_core
from llmm_core import Cache, InputError, load, open_data, train
from llmm_core.data.images import source


@pytest.mark.parametrize("settings", ["quick", "quick_detector"])
def test_files_that_are_left_out_are_named(shapes, tmp_path, settings, request):
    shutil.copytree(shapes / "train/rings", tmp_path / "rings")
    shutil.copytree(shapes / "train/stripes", tmp_path / "background")
    (tmp_path / "rings/bad.png").touch()
    with pytest.warns(UserWarning, match=r"bad\.png: the file is empty"):
        train(tmp_path, request.getfixturevalue(settings))


def test_arrays_are_learned_from_without_a_file(shapes, quick, monkeypatch):
    data = open_data(shapes).train
    images = [np.asarray(Image.open(file)) for file in data.files]
    from_files = train(data, quick)
    monkeypatch.setattr(source, "file_contents", None)
    labels = [sample.label for sample in data.samples]
    from_arrays = train(images, quick, labels=labels, cache=Cache(gigabytes=0))
    assert from_arrays.classes == from_files.classes
    assert [verdict.label for verdict in from_arrays.predict_files(images)] == labels
    assert from_arrays.validation["images"] == 9 and from_arrays.validation["error_rate"] < 0.3


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "needs one for each"),
        (["a"], "1 for 2 images"),
        (["a", float("nan")], "image 1 has none"),
        ([[0, 1], [1, 0]], "must be names"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        train(np.zeros((2, 32, 32), np.uint8), labels=labels)


def test_validation_figures_survive_saving(shapes, quick, detector, tmp_path):
    for predictor, figure in ((train(shapes, quick), "error_rate"), (detector, "recall")):
        predictor.save(tmp_path / "m")
        reopened = load(tmp_path / "m")
        assert reopened.validation == predictor.validation and figure in reopened.validation
        assert reopened.learned == predictor.learned and type(reopened) is type(predictor)


@pytest.mark.parametrize("name", dir(llmm_core))
def test_every_public_name_has_an_example_that_runs(
    name, reader_folder, scenes, quick_detector, monkeypatch
):
    monkeypatch.chdir(reader_folder)
    shutil.copytree(scenes, "scenes")
    public = getattr(llmm_core, name)
    known = {each: getattr(llmm_core, each) for each in dir(llmm_core)}
    known |= {"np": np, "quick_detector": quick_detector}
    test = doctest.DocTestParser().get_doctest(public.__doc__, known, name, None, None)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried and not failed
    if inspect.isfunction(public):
        assert [
            p for p in inspect.signature(public).parameters if f"{p}:" not in public.__doc__
        ] == []
