"""Seeded data sets, written in each format and read back."""

import json
import random

import pytest

from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.data.opening import open_data
from llmm_core.data.writers.boxes import COCO_LAYOUT, YOLO_LAYOUT, export_boxes
from llmm_core.data.writers.table import write_reading
from llmm_core.errors import InputError
from llmm_core.progress import finish

NAMES = ["red fox", "no", "Bär", "007", "写真", "a,b", "NA", "=1"]
FOLDERS = {"train": "train", "validation": "valid", "test": "test"}
seeds = pytest.mark.parametrize("seed", range(8))


def scenes(files, seed):
    """{(role, name): (size, boxes)}. The same names recur in every split."""
    draw, truth = random.Random(seed), {}
    for role in list(FOLDERS)[: draw.randint(1, 3)]:
        for at in range(draw.randint(2, 5)):
            size, name = (
                (draw.randint(40, 99), draw.randint(40, 99)),
                f"p {at}.{draw.choice(['jpg', 'PNG'])}",
            )
            files.image(f"{FOLDERS[role]}/{name}", size)
            boxes = [
                (
                    draw.choice(NAMES),
                    *(draw.randint(*span) for span in [(0, 20)] * 2 + [(2, 20)] * 2),
                )
                for _ in range(draw.randint(not at, 3))
            ]
            truth[role, name] = size, boxes
    return truth


def as_yolo(files, folder, images):
    files.text("data.yaml", f"names: {json.dumps(NAMES, ensure_ascii=False)}")
    for name, ((across, down), boxes) in images.items():
        lines = (
            f"{NAMES.index(c)} {(x + w / 2) / across} {(y + h / 2) / down} {w / across} {h / down}"
            for c, x, y, w, h in boxes
        )
        files.text(f"{folder}/{name[:-4]}.txt", *lines)


def as_coco(files, folder, images):
    tree = {
        "images": [
            {"id": n, "file_name": n, "width": w, "height": h} for n, ((w, h), _) in images.items()
        ],
        "annotations": [
            {"image_id": name, "category_id": 9 * NAMES.index(label), "bbox": box}
            for name, (_, boxes) in images.items()
            for label, *box in boxes
        ],
        "categories": [{"id": 9 * at, "name": name} for at, name in enumerate(NAMES)],
    }
    files.json(f"annotations/{folder}.json", tree)


def as_labelme(files, folder, images):
    for name, (_, boxes) in images.items():
        shapes = [
            {"label": c, "points": [[x, y + h], [x + w, y], [x + 1, y + 1]]}
            for c, x, y, w, h in boxes
        ]
        files.json(f"{folder}/{name[:-4]}.json", {"shapes": shapes})


def as_voc(files, folder, images):
    for name, ((across, down), boxes) in images.items():
        objects = (
            f"<object><name>{c}</name><bndbox><xmin>{x + 1}</xmin><ymin>{y + 1}</ymin>"
            f"<xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
            for c, x, y, w, h in boxes
        )
        size = f"<size><width>{across}</width><height>{down}</height></size>"
        files.text(f"{folder}/{name[:-4]}.xml", "<annotation>", size, *objects, "</annotation>")


def as_tables(files, folder, images):
    rows = []
    for name, (_, boxes) in images.items():
        quoted = {"NA": "'NA"}
        own = [f"{name};{quoted.get(c, c)};{x};{y};{x + w};{y + h}" for c, x, y, w, h in boxes]
        rows += own or [name]
    files.text(f"{folder}_labels.csv", "filename;class;xmin;ymin;xmax;ymax", *rows)


def written(files, seed, write):
    truth = scenes(files, seed)
    for role in {role for role, _ in truth}:
        write(files, FOLDERS[role], {name: own for (r, name), own in truth.items() if r == role})
    return {key: boxes for key, (_, boxes) in truth.items()}


@seeds
@pytest.mark.parametrize("write", [as_yolo, as_coco, as_labelme, as_voc, as_tables])
def test_boxes_in_each_format(files, seed, write):
    truth = written(files, seed, write)
    assert files.boxes() == truth
    splits = files.scanned()
    assert not (splits.rejected or splits.unlabelled or splits.reading.passed_over)


@seeds
@pytest.mark.parametrize("layout", [YOLO_LAYOUT, COCO_LAYOUT, None])
def test_what_we_export_reads_back(files, seed, layout):
    truth = written(files, seed, as_voc)
    if layout:
        assert finish(export_boxes(files.scanned(), files.root / "out", layout)) == 0
    else:
        write_reading(files.scanned(), files.path("out/all.csv"))
    assert files.boxes("out" if layout else "out/all.csv") == truth


def test_an_export_overwrites_nothing_and_invents_no_background(files):
    for folder in "xyz":
        files.image(f"{folder}/a.png")
    rows = ["x/a.png,ant,-5,0,20,99", "y/a.png,bee,1,1,9,9", "z/a.png,bee,,,,"]
    files.text("x.csv", "file,label,x,y,width,height", *rows)
    splits = files.scanned("x.csv")
    with pytest.raises(InputError, match="not empty"):
        finish(export_boxes(splits, files.root, YOLO_LAYOUT))
    assert finish(export_boxes(splits, files.root / "out", YOLO_LAYOUT)) == 1
    assert files.boxes("out") == {
        ("train", "a.png"): [("ant", 0, 0, 15, 50)],
        ("train", "a-2.png"): [("bee", 1, 1, 9, 9)],
    }


@seeds
@pytest.mark.parametrize(
    "layout", ["{split}/{label}/{n}.jpg", "a/{label}/{split}/{n}.jpg", "{split}/{label}_{n}.jpg"]
)
def test_classes_in_each_layout(files, seed, layout):
    draw = random.Random(seed)
    labels = draw.sample(["red fox", "Bär", "写真", "a,b", "no"], draw.randint(2, 4))
    truth = {
        role: {label: draw.randint(3, 6) for label in labels}
        for role in list(FOLDERS)[: draw.randint(1, 3)]
    }
    for role, counts in truth.items():
        for label, count in counts.items():
            files.touch(layout.format(split=FOLDERS[role], label=label, n="{}"), each=count)
    assert files.counts() == truth


@seeds
@pytest.mark.parametrize("most", [None, 1, 3])
def test_classes_and_tags_through_our_own_table(files, seed, most):
    draw, parts = random.Random(seed), {}
    for role in FOLDERS:
        samples = []
        for at in range(6):
            files.touch(f"{role}{at}.jpg")
            labels = sorted(draw.sample(NAMES, 1 if most is None else draw.randint(not at, most)))
            undecided = ("fog",) * (most == 3 and draw.random() < 0.3)
            group = draw.choice([None, "g", "=h"])
            samples.append(Sample(files.root / f"{role}{at}.jpg", tuple(labels), undecided, group))
        parts[role] = Dataset(tuple(samples), (), "classes" if most is None else "tags")
    write_reading(Splits(**parts), files.root / "all.csv")
    back = open_data(files.root / "all.csv").parts
    assert {r: (p.labelling, p.samples) for r, p in back.items()} == {
        r: (p.labelling, p.samples) for r, p in parts.items()
    }
