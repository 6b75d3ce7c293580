"""An object whose box was left out is neither background nor a false find."""

import shutil

import numpy as np
import pytest

from llmm_core import Cache, evaluate_boxes, open_data, train
from llmm_core.data.audit.scan import scan
from llmm_core.data.writers.table import table_bytes
from llmm_core.detection.annotated import annotated_images
from llmm_core.detection.examples import first_windows, tiles_to_search
from llmm_core.detection.sliding.lattice import Lattice
from llmm_core.progress import finish

FAULTS = {
    "no number": "{file},ring,{x},abc,{w},{h},train",
    "no numbers": "{file},ring,,,,,train",
    "no area": "{file},ring,{x},{y},0,{h},train",
    "outside": "{file},ring,900,{y},{w},{h},train",
    "shares": "{file},ring,0.1,0.2,0.3,0.3,train",
    "no label": "{file},,{x},{y},{w},{h},train",
    "no split": "{file},ring,{x},{y},{w},{h},",
    "no file": ",ring,{x},{y},{w},{h},train",
}


@pytest.fixture
def spoilt(scenes, tmp_path):
    """Scanned data in which the ring of each of the first images has a faulty row."""
    shutil.copytree(scenes, tmp_path, dirs_exist_ok=True)

    def spoil(fault, images, name="train.csv", extra=""):
        lines = ["file,label,x,y,width,height,split"]
        for at, sample in enumerate(open_data(scenes / name).train.samples):
            for box in sorted(sample.boxes, key=lambda box: box.label):
                faulty = box.label == "ring" and at < images
                form = FAULTS[fault] if faulty else "{file},{label},{x},{y},{w},{h},train"
                place = {"x": box.x, "y": box.y, "w": box.width, "h": box.height}
                lines.append(form.format(file=sample.source.name, label=box.label, **place))
        (tmp_path / name).write_text("\n".join([*lines, extra]))
        return finish(scan(open_data(tmp_path / name).train, Cache()))

    return spoil


@pytest.mark.parametrize("fault", FAULTS)
def test_its_image_gives_no_background_and_its_tag_is_undecided(spoilt, detector, fault):
    data = spoilt(fault, 6)
    assert data.truth(["cross", "ring"]).tolist() == [[1, -1]] * 6 + [[1, 1]] * 6
    lattice, random = Lattice(detector.settings), np.random.default_rng(0)
    own = annotated_images(data, np.zeros(len(data), int), detector.settings, random)
    windows = first_windows(own, detector.classes, lattice, random)
    assert [set(each.labels) for each in windows] == [{0}] * 6 + [{0, 1, 2}] * 6
    assert {scene for scene, _ in tiles_to_search(own, lattice, random)} == set(own[6:])


@pytest.mark.parametrize("fault", FAULTS)
def test_finding_it_is_no_mistake(spoilt, detector, scenes, fault):
    whole = evaluate_boxes(detector, scenes / "test.csv").measures("ring")
    measures = evaluate_boxes(detector, spoilt(fault, 3, "test.csv")).measures("ring")
    assert measures.objects == 2 and measures.average_precision == 1
    assert measures.found <= whole.found - 3


def test_another_box_of_its_class_does_not_hide_the_loss(spoilt, tmp_path):
    data = spoilt("outside", 1, extra="train-0.png,ring,1,1,30,30,train")
    (tmp_path / "again.csv").write_bytes(table_bytes(data, tmp_path / "again.csv"))
    for each in (data, open_data(tmp_path / "again.csv").train):
        assert [set(sample.unboxed) for sample in each.samples] == [{"ring"}] + [set()] * 11
        assert each.truth().min() == 1


def test_the_detector_still_finds_such_objects(spoilt, scenes, quick_detector):
    with pytest.warns(UserWarning, match="Left out"):
        model = train(spoilt("no number", 7), quick_detector)
    assert evaluate_boxes(model, scenes / "test.csv").measures("ring").recall >= 0.8


def test_it_stays_precise_when_every_image_has_lost_a_box(spoilt, scenes, quick_detector):
    strays = "\n".join(f"train-{number}.png,ring,900,1,30,30,train" for number in range(12))
    with pytest.warns(UserWarning, match="Left out"):
        model = train(spoilt("outside", 0, extra=strays), quick_detector, {"folds": 5})
    measures = evaluate_boxes(model, scenes / "test.csv").measures()
    assert min(measures.precision, measures.recall) >= 0.6


def test_voc_tells_a_lost_box_from_a_difficult_one(scenes, tmp_path):
    corners = "<bndbox><xmin>{}</xmin><ymin>1</ymin><xmax>30</xmax><ymax>30</ymax></bndbox>"
    entry = "<object><name>ring</name><difficult>{}</difficult>" + corners + "</object>"
    cases = {"a": [(1, 1)], "b": [(1, 1), (0, "x")], "c": [(0, 1), (0, "x")], "d": [(0, 1)]}
    for name, objects in cases.items():
        shutil.copy(scenes / "test-0.png", tmp_path / f"{name}.png")
        entries = "".join(entry.format(*own) for own in objects)
        (tmp_path / f"{name}.xml").write_text(f"<annotation>{entries}</annotation>")
    data = open_data(tmp_path).train
    assert [bool(sample.unboxed) for sample in data.samples] == [False, True, True, False]
    assert data.truth()[:, 0].tolist() == [-1, -1, 1, 1]
