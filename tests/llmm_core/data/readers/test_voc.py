import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmm_core.data.dataset import Box
from llmm_core.data.opening import open_data


def as_xml(boxes):
    objects = [
        f"<object><name>{b.label}</name><difficult>{b.difficult:d}</difficult>"
        "<part><name>hand</name><bndbox><xmin>1</xmin></bndbox></part>"
        f"<bndbox><xmin>{b.x + 1}</xmin><ymin>{b.y + 1}</ymin><xmax>{b.x + b.width}</xmax>"
        f"<ymax>{b.y + b.height}</ymax></bndbox></object>"
        for b in boxes
    ]
    return "\n".join(["<annotation>", *objects, "</annotation>"])


def as_text(boxes):
    return f"Objects with ground truth : {len(boxes)}\n" + "".join(
        f'Bounding box for object 1 "PAS{b.label}LeftTrunc{"Difficult" * b.difficult}" '
        "(Xmin, Ymin) - (Xmax, Ymax) : "
        f"({b.x + 1}, {b.y + 1}) - ({b.x + b.width}, {b.y + b.height})\n"
        for b in boxes
    )


PLACE, SIZE = st.integers(-1, 900), st.integers(2, 900)
BOXES = st.builds(Box, st.sampled_from(["cat", "café"]), PLACE, PLACE, SIZE, SIZE, st.booleans())


@given(st.lists(BOXES))
def test_both_formats_give_the_boxes(tmp_path_factory, boxes):
    for name, text in (("a.xml", as_xml(boxes)), ("a.txt", as_text(boxes))):
        folder = tmp_path_factory.mktemp("voc")
        (folder / "a.png").touch()
        (folder / name).write_text(text, encoding="utf-8")
        assert open_data(folder).train.samples[0].boxes == tuple(boxes)


@pytest.fixture
def voc(touch):
    root = touch(*(f"VOC/JPEGImages/{name}.jpg" for name in "abcde")) / "VOC"
    files = {
        "Annotations/a.xml": as_xml([Box("cat", 0, 0, 9, 9), Box("dog", 0, 0, 9, 9, True)]),
        "Annotations/b.xml": as_xml([Box("dog", 0, 0, 9, 9), Box("cat", 5, 5, -2, 9)]),
        "Annotations/c.xml": as_xml([]),
        "Annotations/d.xml": "<annotation>",
        "ImageSets/Main/trainval.txt": "a\r\nb\r\n\r\nd\r\ne\r\ngone",
        "ImageSets/Main/val.txt": "b",
        "ImageSets/Main/test.txt": "c",
        "ImageSets/Main/cat_train.txt": "a  1\nc -1",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def test_a_folder(voc):
    splits = open_data(voc.parent)
    assert (splits.train.classes, splits.validation) == (("cat", "dog"), None)
    assert splits.train.truth().tolist() == [[1, -1], [-1, 1]]
    assert splits.test.truth(splits.train.classes).tolist() == [[0, 0]]
    assert {entry.reason[:50] for entry in splits.train.rejected} == {
        "the box of 'cat' has no area (b.xml, line 3)",
        "d.xml cannot be read: no element found: line 1, co",
        "has no annotation (trainval.txt, line 5)",
        "no such image (trainval.txt, line 6)",
    }


def test_an_image_set(voc):
    splits = open_data(voc / "ImageSets/Main/trainval.txt", find_test=True)
    assert [[file.stem for file in part.files] for part in (splits.train, splits.test)] == [
        *[["a", "b"], ["c"]]
    ]
    cats = open_data(voc / "ImageSets/Main/cat_train.txt").train
    assert (cats.classes, cats.truth().tolist()) == (("cat",), [[1], [0]])


def test_annotations_beside_their_images(touch):
    root = touch("a.png")
    (root / "a.xml").write_text(as_xml([Box("cat", 1, 2, 3, 4)]))
    assert open_data(root).train.samples[0].boxes == (Box("cat", 1, 2, 3, 4),)


def test_an_annotation_never_goes_to_a_namesake(touch):
    root = touch("a.jpg", "a.png", "b.jpg", "masks/b.jpg", "old/b.jpg")
    for name in "ab":
        (root / f"{name}.xml").write_text(as_xml([Box("cat", 1, 2, 3, 4)]))
    data = open_data(root).train
    assert data.files == [root / "b.jpg"] and "a.png" in data.rejected[0].reason


@pytest.mark.parametrize(("images", "notes"), [(".", "."), ("JPEGImages", "Annotations")])
def test_a_folder_for_each_split(touch, images, notes):
    for split, label in (("train", "cat"), ("valid", "cat"), ("test", "dog")):
        root = touch(f"{split}/{images}/a.jpg", f"{split}/{notes}/a.xml", "README.txt")
        (root / split / notes / "a.xml").write_text(as_xml([Box(label, 1, 2, 3, 4)]))
    found = {role: part.samples[0].label for role, part in open_data(root).parts.items()}
    assert found == {"train": "cat", "validation": "cat", "test": "dog"}


def test_voc_2006_gives_the_totals_of_the_thesis(public_data, tmp_path):
    (tmp_path / "Annotations").mkdir()
    (tmp_path / "PNGImages").mkdir()
    with tarfile.open(public_data / "voc2006-annotations.tar.gz") as archive:
        for member in archive:
            if member.isfile() and "/Annotations/" in member.name:
                name = member.name.rpartition("/")[2]
                (tmp_path / "Annotations" / name).write_bytes(archive.extractfile(member).read())
                (tmp_path / "PNGImages" / name).with_suffix(".png").touch()
    data = open_data(tmp_path).train
    table_4_2 = {"bicycle": 2612 + 2676, "bus": 2615 + 2683, "car": 2595 + 2673}
    table_4_2 |= {"cat": 2617 + 2684, "cow": 2617 + 2686, "dog": 2614 + 2678}
    table_4_2 |= {"horse": 2617 + 2681, "motorbike": 2614 + 2677, "person": 2551 + 2608}
    table_4_2 |= {"sheep": 2618 + 2683}
    assert dict(zip(data.classes, (data.truth() >= 0).sum(axis=0), strict=True)) == table_4_2
