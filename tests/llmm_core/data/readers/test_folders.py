import sys

import pytest

from llmm_core.data import limits
from llmm_core.data.images.finding import find_images
from llmm_core.data.opening import open_data, open_test_data
from llmm_core.errors import InputError

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")


def labelled(dataset):
    return {sample.source.name: sample.label for sample in dataset.samples}


@pytest.mark.parametrize("wrapper", ["", "unpacked/pets/"])
def test_class_folders_with_clutter(touch, wrapper):
    names = ["cat/a.JPG", "cat/2020/may/b.png", "cafe\u0301/c.heic", "cat/._a.JPG", "cat/Thumbs.db"]
    names += ["cat/README", ".git/d.png", "__MACOSX/cat/e.png", "loose.png"]
    data = open_data(touch(*(wrapper + name for name in names))).train
    assert labelled(data) == {"a.JPG": "cat", "b.png": "cat", "c.heic": "café"}
    assert [(r.source.name, r.reason) for r in data.rejected] == [
        ("loose.png", "lies in no class folder")
    ]


@pytest.mark.parametrize("layout", ["{split}/{label}/{name}", "pets/{label}/{split}/{name}"])
@pytest.mark.parametrize("names", [("train", "val", "test"), ("Training_Set", "VALID", "Testing")])
def test_split_folders(touch, layout, names):
    for at, split in enumerate(names):
        root = touch(*(layout.format(split=split, label=c, name=f"{c}{at}.png") for c in "ab"))
    splits = open_data(root)
    for at, part in enumerate([splits.train, splits.validation, splits.test]):
        assert labelled(part) == {f"a{at}.png": "a", f"b{at}.png": "b"}
    assert open_test_data(root) == splits.test


def test_a_class_may_be_called_train(touch):
    splits = open_data(touch("train/steam/a.png", "bus/b.png"))
    assert (splits.train.classes, splits.test) == (("bus", "train"), None)


def test_unlabelled_test_images_are_reported(touch):
    splits = open_data(touch("train/a/1.png", "train/b/2.png", "test/3.png"))
    assert splits.test is None
    assert [entry.source.name for entry in splits.train.rejected] == ["3.png"]


def test_splits_are_not_taken_for_classes(touch):
    root = touch("train/1.png", "train/2.png", "test/3.png")
    with pytest.raises(InputError, match="no class folder"):
        open_data(root)
    (root / "train.csv").write_text("file,label\n1.png,a\n2.png,b\n")
    assert labelled(open_data(root).train) == {"1.png": "a", "2.png": "b"}


def test_groups_by_subfolder_span_classes(touch):
    root = touch("ill/p1/a.png", "ill/p2/x/b.png", "well/c.png", "well/p1/d.png")
    groups = [sample.group for sample in open_data(root, group_by_subfolder=True).train.samples]
    assert groups == ["p1", "p2", None, "p1"]
    assert not any(sample.group for sample in open_data(root).train.samples)


def test_one_class_opens_for_evaluation(touch):
    root = touch("cat/a.png")
    assert (
        labelled(open_test_data(root)) == labelled(open_test_data(root / "cat")) == {"a.png": "cat"}
    )


def test_a_class_that_the_model_lacks_is_named(touch):
    with pytest.raises(InputError, match="no class 'fox'"):
        open_test_data(touch("cat/a.png", "fox/b.png")).truth(["cat", "dog"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *[("cat", "has no images"), ("gone", "no such file or folder"), ("a.xlsx", "workbook")],
        *[("a.zip", "unpack"), ("empty.csv", "is empty")],
    ],
)
def test_one_clear_line(touch, name, cause):
    root = touch("a.xlsx", "a.zip", "empty.csv", "cat/notes.md")
    with pytest.raises(InputError, match=cause) as error:
        open_data(root / name)
    assert str(error.value).startswith(str(root / name))


@pytest.mark.parametrize("limit", ["MAX_IMAGES", "MAX_CLASSES"])
def test_limits(touch, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    open_data(touch("a/1.png", "b/2.png"))
    with pytest.raises(InputError, match="limit"):
        open_data(touch("c/3.png"))


def test_finding_images(touch):
    root = touch("b/2.png", "b/1.png", "a/z/3.png", "a/4.nef", "notes.txt")
    (root / "a/download").write_bytes(b"\xff\xd8\xff\xe0")
    found = [file.name for file in find_images([root, root / "notes.txt", root / "gone.jpg"])]
    assert found == ["4.nef", "download", "3.png", "1.png", "2.png", "notes.txt", "gone.jpg"]


@needs_links
def test_loops_add_nothing_and_other_links_are_followed(touch):
    root = touch("data/a/1.png", "data/b/2.png", "store/3.png", "other/4.png")
    links = {"a/up": "..", "a/top": "../..", "a/b": "../b", "b/a": "../a", "a/me": "me"}
    for link, target in (links | {"c": "../store"}).items():
        (root / "data" / link).symlink_to(target)
    data = open_data(root / "data").train
    assert [(s.source.name, s.label) for s in data.samples] == [
        *[("1.png", "a"), ("2.png", "b"), ("3.png", "c")]
    ]
