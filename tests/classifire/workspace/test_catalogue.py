from dataclasses import replace
from pathlib import Path

import pytest

from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.dataset import Box, Dataset, Sample, Splits


@pytest.mark.parametrize(("labelling", "labels"), [("classes", ("b",)), ("tags", ("a", "b"))])
def test_an_image_that_is_added_again_loses_nothing(labelling, labels):
    old = Sample(Path("1.png"), ("a",), group="patient", boxes=(Box("a", 0, 0, 9, 9),))
    train = Dataset((Sample(Path("2.png"), ("b",)),), ("a", "b"), labelling)
    catalogue = Catalogue(Splits(train, test=replace(train, samples=(old,))))
    added = catalogue.added([Sample(old.file, ("b",))])
    assert added.by_file[old.file] == ("test", replace(old, labels=labels))


@pytest.mark.parametrize(
    ("drawn", "unboxed"),
    [("a", "ab"), ("ac", "ab"), ("aa", "b"), ("ab", "a"), ("aab", ""), ("c", "ab")],
)
def test_a_lost_box_is_missed_until_its_label_gets_another(drawn, unboxed):
    old = Sample(Path("1.png"), ()).with_boxes([Box("a", 0, 0, 9, 9)], "ab")
    catalogue = Catalogue(Splits(Dataset((old,), ("a", "b"), "tags")))
    new = catalogue.boxed(old.file, [Box(name, 5, 5, 9, 9) for name in drawn])
    assert new.by_file[old.file].sample.unboxed == set(unboxed)
