"""YOLO, COCO, LabelMe and VOC, as their tools write them."""

import gc

import numpy as np
import pytest
from PIL import Image

from llmm_core.data.images.decoding import read_image
from llmm_core.errors import InputError

BEE = [("bee", 10, 5, 20, 10)]
LINE = "1 0.2 0.2 0.2 0.2"
TWO = {("train", "a.png"): BEE, ("validation", "b.png"): BEE}


@pytest.mark.parametrize(
    ("image", "label", "texts", "config"),
    [
        (
            "{split}/images",
            "{split}/labels",
            {
                "data.yaml": "train: ../train/images\nval: ../valid/images\n"
                "test: ../test/images\nnames: ['ant', 'bee']"
            },
            "data.yaml",
        ),
        (
            "images/{other}",
            "labels/{other}",
            {
                "my.yml": "path: /content/x\ntrain: [images/one]\nval: C:\\x\\images\\two\n"
                "test:\nnames:\n  0: no\n  1: bee"
            },
            "my.yml",
        ),
        (
            "images",
            "labels",
            {
                "d.yaml": "train: t.txt\nval: v.txt\nnames: [ant, bee]",
                "t.txt": "./images/a.png",
                "v.txt": "images/b.png",
            },
            "d.yaml",
        ),
        (
            "obj",
            "obj",
            {
                "obj.data": "classes = 2\nnames = data/obj.names\n"
                "train = data/1.txt\nvalid = data/2.txt",
                "obj.names": "ant\nbee",
                "1.txt": "data/obj/a.png",
                "2.txt": "data/obj/b.png",
            },
            "obj.data",
        ),
        (
            "{split}",
            "{split}",
            {f"{s}/_darknet.labels": "ant\nbee" for s in ("train", "valid")},
            "",
        ),
        (
            "images",
            "labels",
            {"classes.txt": "ant\nbee", "train.txt": "a.png", "val.txt": "b.png"},
            "",
        ),
    ],
)
def test_yolo_layouts(files, image, label, texts, config):
    for name, split, other in (("a", "train", "one"), ("b", "valid", "two")):
        files.image(f"{image}/{name}.png".format(split=split, other=other))
        files.text(f"{label}/{name}.txt".format(split=split, other=other), LINE)
    for name, text in texts.items():
        files.text(name, text)
    assert files.boxes() == files.boxes(config) == TWO
    assert "not used for" not in files.told()


def test_a_yolo_configuration_in_another_folder(files):
    for name, split in (("a", "train"), ("b", "val")):
        files.image(f"bugs/images/{split}/{name}.png")
        files.text(f"bugs/labels/{split}/{name}.txt", LINE)
    files.text(
        "cfg/d.yaml", "path: ../bugs", "train: images/train", "val: images/val", "names: [a, bee]"
    )
    assert files.boxes("cfg/d.yaml") == files.boxes() == TWO


@pytest.mark.parametrize(
    ("line", "more"),
    [
        (LINE + " 0.93", ""),
        ("1 .1 .1 .3 .2 .2 .3", ""),
        ("1 .1 .2 .2 .1 .3 .2 .2 .3", ""),
        (LINE + " .9 .9 .8 .8", "kpt_shape: [2, 2]"),
        (LINE + " .9 .9 2 .8 .8 1", ""),
        ("1.0\t0,2\t0,2\t0,2\t0,2\r\n", ""),
    ],
)
def test_yolo_lines_of_other_tasks_give_their_boxes(files, line, more):
    files.image("a.png")
    files.text("a.txt", line)
    files.text("data.yaml", "names: [ant, bee]", more)
    assert files.boxes() == {("train", "a.png"): BEE}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 .5 .5 .1 .1", "has no name"),
        ("1 50 25 9 9", "not given in fractions"),
        ("1 .5 .5", "not a class"),
    ],
)
def test_a_faulty_yolo_line_leaves_its_image_out(files, line, cause):
    for name, text in (("a", LINE), ("b", f"{LINE}\n{line}")):
        files.image(f"{name}.png")
        files.text(f"{name}.txt", text)
    files.text("classes.txt", "ant", "bee")
    splits = files.open()
    assert len(splits.train) == 1 and cause in splits.rejected[0].reason
    assert "b.txt, line 2" in splits.rejected[0].reason


def test_yolo_images_without_a_label_file(files):
    for name in "ab":
        files.image(f"{name}.png")
    files.text("a.txt", LINE)
    assert files.counts() == {"train": {"1": 1, "": 1}}
    assert "keep their numbers" in files.told() and "no label file" in files.told()
    files.image("c.png")
    assert files.asked() == ("missing_labels", {"empty", "unlabelled"})
    assert len(files.open(missing_labels="unlabelled").unlabelled) == 2


def test_validation_images_that_are_training_images_count_once(files):
    files.image("images/all/a.png")
    files.text("labels/all/a.txt", LINE)
    files.text("d.yaml", "train: images/all", "val: images/all", "names: [ant, bee]")
    assert files.counts() == {"train": {"bee": 1}} and "earlier split" in files.told()


def coco(name, **annotation):
    return {
        "categories": [{"id": 0, "name": "insects"}, {"id": 7, "name": "bee"}],
        "images": [{"id": 3, "file_name": name, "width": 100, "height": 50}],
        "annotations": [{"image_id": 3, "category_id": 7, **annotation}],
    }


@pytest.mark.parametrize(
    ("folder", "file", "prefix"),
    [
        ("{}", "{}/_annotations.coco.json", ""),
        ("images/{}2014", "annotations/instances_{}2014.json", ""),
        ("images", "{}.json", "images\\"),
        ("pics/{}", "labels/bugs-{}.json", "/mnt/bugs/"),
    ],
)
def test_coco_layouts(files, folder, file, prefix):
    for name, split in (("a.png", "train"), ("b.png", "val")):
        files.image(f"{folder.format(split)}/{name}")
        files.json(file.format(split), coco(prefix + name, bbox=[10, 5, 20, 10]))
    assert files.boxes() == TWO and files.open().train.classes == ("bee",)
    assert files.boxes(file.format("val")) == {("train", "b.png"): BEE} and gc.isenabled()


@pytest.mark.parametrize(
    "annotation",
    [
        {"segmentation": [[10, 5, 15, 9, 12, 15], [30, 6, 29, 7, 28, 6]], "bbox": []},
        {"bbox": ["10", "5", "20", "10"], "image_id": "3", "category_id": "7"},
        {"bbox": [15, 0, 10, 20], "attributes": {"rotation": 270}},
        {"bbox": [10, 5, 20, 10], "iscrowd": 1},
    ],
)
def test_coco_objects(files, annotation):
    files.image("a.png")
    files.json("x.json", coco("a.png", **annotation))
    assert files.boxes() == {("train", "a.png"): BEE}
    assert files.open().train.truth().tolist() == [[-1 if "iscrowd" in annotation else 1]]


def test_coco_files_of_other_tasks_are_named(files):
    files.image("train2017/a.png")
    files.json("annotations/instances_train2017.json", coco("a.png", bbox=[10, 5, 20, 10]))
    files.json("annotations/captions_train2017.json", coco("a.png", caption="A bee"))
    assert files.boxes() == {("train", "a.png"): BEE} and "captions_train2017" in files.told()


def test_coco_without_boxes_labels_whole_images(files):
    files.image("a.png")
    files.json("traps.json", coco("a.png"))
    assert files.open().train.kind == "classes" and files.counts() == {"train": {"bee": 1}}


@pytest.mark.parametrize(
    "text", ['{"images": [{"id": 1', '{"images": [1], "annotations": [2], "categories": [3]}']
)
def test_broken_coco_is_no_class_folder(files, text):
    files.image("images/a.png")
    files.text("x.json", text)
    with pytest.raises(InputError, match=r"is not (JSON|a valid COCO)"):
        files.open()


def shape(kind, points, **more):
    return {"label": "bee", "shape_type": kind, "points": points, **more}


@pytest.mark.parametrize(
    ("shapes", "boxes"),
    [
        ([shape("rectangle", [[30, 15], [10, 5]])], BEE),
        ([shape(None, [[10, 9], [30, 5], [20, 15]]), shape("point", [[1, 1]])], BEE),
        ([shape("circle", [[20, 20], [23, 24]])], [("bee", 15, 15, 10, 10)]),
        ([shape("polygon", [[x, 5], [x + 5, 5], [x, 15]], group_id=1) for x in (10, 25)], BEE),
    ],
)
@pytest.mark.parametrize(("images", "notes"), [(".", "."), ("img", "ann")])
def test_labelme_shapes(files, shapes, boxes, images, notes):
    files.image(f"{images}/a.png")
    files.image(f"{images}/b.png")
    files.json(f"{notes}/a.json", {"shapes": shapes, "imagePath": "..\\elsewhere\\a.png"})
    assert files.boxes() == {("train", "a.png"): boxes}
    assert [file.name for file in files.open().unlabelled] == ["b.png"]
    assert ("'point'" in files.told()) == any(each["shape_type"] == "point" for each in shapes)


def test_labelme_flags_are_classes(files):
    for name in ("ant", "bee"):
        files.image(f"{name}.png")
        files.json(
            f"{name}.json", {"flags": {"ant": False, "bee": False, name: True}, "shapes": []}
        )
    assert files.counts() == {"train": {"ant": 1, "bee": 1}}


def voc(files, size, corners=(11, 6, 30, 15), name="a"):
    sides = "<width>{}</width><height>{}</height>".format(*size)
    box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*corners)
    entry = f"<object><name>bee</name><bndbox>{box}</bndbox></object>"
    files.text(f"{name}.xml", f"<annotation><size>{sides}</size>{entry}</annotation>")


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_on_the_stored_pixels_are_turned_with_them(files, orientation):
    image, exif = Image.new("L", (100, 50)), Image.Exif()
    image.paste(255, (10, 5, 30, 15))
    exif[0x0112] = orientation
    image.save(files.path("a.png"), exif=exif)
    voc(files, (100, 50))
    ys, xs = np.nonzero(read_image(files.root / "a.png").pixels)
    assert files.boxes() == {("train", "a.png"): [("bee", xs.min(), ys.min(), 10, 20)]}
    assert "turned" in files.told()


def test_a_stated_size_is_scaled_or_reported(files):
    files.image("a.png")
    for size, corners in (((0, 0), (11, 6, 30, 15)), ((400, 200), (41, 21, 120, 60))):
        voc(files, size, corners)
        assert files.boxes() == {("train", "a.png"): BEE}
    assert "scaled" in files.told()
    voc(files, (100, 100), (11, 11, 30, 30))
    data = files.scanned().train
    assert (
        data.truth().tolist() == [[-1]] and "100×100, but it has 100×50" in data.rejected[0].reason
    )
    assert files.boxes(stated_size="stretch") == {("train", "a.png"): BEE}
    assert files.boxes(stated_size="ignore") == {("train", "a.png"): [("bee", 10, 10, 20, 20)]}


def test_two_formats_are_asked_about_only_if_they_disagree(files):
    for name in "ab":
        files.image(f"{name}.png")
        voc(files, (100, 50), name=name)
        files.text(f"{name}.txt", LINE)
    files.text("classes.txt", "ant", "bee")
    assert files.open().reading.format == "voc" and "--format yolo" in files.told()
    files.text("b.txt", LINE, LINE)
    assert files.asked() == ("format", {"voc", "yolo"})
