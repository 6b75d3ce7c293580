import shutil

import pytest

from llmm_core import InputError, cross_validate, finish, open_data, prepare, sweep, train, tune
from llmm_core.data.audit.check import check
from llmm_core.data.unlabelled import to_learn_from


@pytest.mark.parametrize("folder", ["", "holiday/", "DCIM/100CANON/", "unsorted/", "images/"])
def test_images_that_no_folder_sets_apart_have_no_class(files, folder):
    files.touch(folder + "IMG_{}.jpg", each=20)
    data = files.open()
    assert (len(data.train), data.train.classes, len(data.unlabelled)) == (0, (), 20)
    assert not (data.warnings or data.rejected)


@pytest.mark.parametrize("rest", ["IMG_{}.jpg", "unsorted/IMG_{}.jpg"])
@pytest.mark.parametrize("classes", [["cat"], ["cat", "dog"]])
def test_a_folder_that_is_partly_sorted(files, rest, classes):
    files.touch(*(name + "/{}.jpg" for name in classes))
    files.touch(rest, each=20)
    assert files.counts() == {"train": dict.fromkeys(classes, 3)}
    assert len(files.open().unlabelled) == 20


@pytest.mark.parametrize("opened", ["", "labels.csv"])
@pytest.mark.parametrize("labels", [("", "", ""), ("cat", "dog", "")])
def test_a_table_that_is_not_filled_in(files, opened, labels):
    files.touch("{}.jpg")
    files.text("labels.csv", "file,label", *(f"{at}.jpg,{own}" for at, own in enumerate(labels)))
    data = files.open(opened)
    assert data.train.classes == tuple(filter(None, labels))
    assert len(data.unlabelled) == labels.count("")


def test_suggestions_are_no_labels(files):
    files.touch("{}.jpg", each=4)
    rows = [
        "0.jpg,cat,given,,",
        "1.jpg,cat,model,0.9,1",
        "2.jpg,dog,model,,2",
        "3.jpg,dog,Given,1,",
    ]
    files.text("sorted.csv", "file,label,source,confidence,ask", *rows)
    assert files.counts("sorted.csv") == {"train": {"cat": 1, "dog": 2}}
    (warning,) = files.open("sorted.csv").warnings
    assert "1 suggestion" in warning
    without_labels = [",".join(row.split(",", 2)[::2]) for row in rows]
    files.text("cut.csv", "file,source,confidence,ask", *without_labels)
    with pytest.raises(InputError, match="no column 'label'"):
        files.open("cut.csv")


@pytest.fixture
def unsorted(tmp_path, shapes):
    return shutil.copytree(shapes / "test" / "rings", tmp_path / "rings")


def test_every_way_to_train_refuses_unsorted_images(unsorted, quick):
    data = open_data(unsorted)
    for work in (
        lambda: train(unsorted, quick),
        lambda: finish(prepare(data, quick)),
        lambda: finish(cross_validate(data, quick)),
        lambda: finish(sweep(data, quick, {"densities": [1, 2]})),
        lambda: finish(tune(data, quick, 5)),
    ):
        with pytest.raises(InputError, match=r"5 images but no labels.*suggest"):
            work()


def test_a_task_may_take_them_all_for_one_class(unsorted):
    data = to_learn_from(open_data(unsorted), "good")
    assert (len(data.train), data.train.classes, data.unlabelled) == (5, ("good",), ())


def test_a_model_is_measured_on_a_folder_with_the_name_of_a_class(unsorted, shapes, quick):
    model = train(shapes, quick)
    for data in (unsorted, open_data(unsorted), open_data(unsorted).train):
        assert model.evaluate(data).measures.images == 5


def test_figures_from_a_few_labelled_images_are_not_passed_off_for_all(shapes, quick, tmp_path):
    shutil.copytree(shapes / "test", tmp_path / "photos")
    shutil.copytree(shapes / "train", tmp_path / "photos" / "unsorted")
    with pytest.warns(UserWarning) as told:
        train(tmp_path / "photos", quick)
    assert any("Only 15 of 60 images have a label" in str(each.message) for each in told)


def test_check_looks_at_unsorted_images(unsorted, cache):
    shutil.copy(unsorted / "0.png", unsorted / "9.png")
    (unsorted / "8.png").write_text("broken")
    told = finish(check(open_data(unsorted), cache)).as_json()
    assert (told["images"], told["classes"], told["splits"]) == (6, {}, {"unlabelled": 6})
    assert len(told["duplicates"]) == len(told["rejected"]) == 1
