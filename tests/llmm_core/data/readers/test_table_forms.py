"""Tables as other tools and people write them."""

import openpyxl
import pytest

from llmm_core.data.opening import open_test_data
from llmm_core.errors import InputError

LABELS = ["ant", "bee"] * 3
BOTH = {"train": {"ant": 3, "bee": 3}}


def table(files, header, row, labels=LABELS, images="p{}.jpg", name="t.csv", **options):
    files.touch(images, each=len(labels))
    rows = (row.format(n=n, label=label, odd=n % 2, half=n // 3) for n, label in enumerate(labels))
    files.text(name, *filter(None, [header]), *rows, **options)


@pytest.mark.parametrize(
    ("images", "cell"),
    [
        ("p{}.jpg", "p{n}"),
        ("scans/00{}.png", "{n}"),
        ("P{}.JPG", "p{n}.jpg"),
        ("Scans/p{}.jpg", "scans/P{n}.jpg"),
        ("scans/p{}.png", "p{n}.jpg"),
        ("set/scans/p{}.jpg", "C:\\Users\\me\\scans\\p{n}.jpg"),
        ("scans/p{}.jpg", "gs://bucket/p{n}.jpg"),
        ("p1.2.{}.jpg", "p1.2.{n}"),
    ],
)
@pytest.mark.parametrize("header", ["file,label", "id,label", "Aufnahme,Tier"])
def test_names_of_images_however_they_are_written(files, images, cell, header):
    table(files, header, cell + ",{label}", images=images)
    samples = files.open("t.csv").train.samples
    assert [(s.file, s.label) for s in samples] == [
        (files.root / images.format(n), label) for n, label in enumerate(LABELS)
    ]


def test_a_missing_image_is_not_replaced_by_its_namesake(files):
    files.touch("x/ant/1.jpg", "x/bee/1.jpg", "x/bee/2.jpg")
    rows = (f"/far/{name}/{n}.jpg,{name}" for name in ("ant", "bee") for n in (1, 2))
    files.text("t.csv", "file,label", *rows)
    data = files.open("t.csv").train
    assert all(s.file.parent.name == s.label for s in data.samples)
    assert (len(data), len(data.rejected)) == (3, 1)


def test_two_folders_with_the_same_names_are_asked_about(files):
    table(files, "file,label", "p{n}.jpg,{label}", images="large/p{}.jpg")
    files.touch("small/p{}.jpg", each=6)
    assert files.asked("t.csv") == ("image_folder", {"large", "small"})


@pytest.mark.parametrize(
    ("header", "row", "passed_over"),
    [
        (",id,image_id,breed", "{n},{n},p{n},{label}", ""),
        ("name,diagnosis,smoker", "p{n}.jpg,{label},{half}", "'smoker'"),
        ("photo,insect,weight", "p{n}.jpg,{label},{n}.5", "'weight'"),
        ("file,label,site", "p{n}.jpg,{label},s{half}", "'site'"),
        ("file,label,site", "p{n}.jpg,{label},", "'site'"),
        ("", "{label},p{n}.jpg", ""),
        ("", "p{n}.jpg {label}", ""),
        ("", "p{n},{label}", ""),
    ],
)
def test_the_column_of_labels(files, header, row, passed_over):
    table(files, header, row)
    assert files.counts("t.csv") == BOTH
    told = " ".join(map(str, files.open("t.csv").reading.passed_over))
    assert passed_over in told and bool(told) == bool(passed_over)


@pytest.mark.parametrize(
    ("header", "row", "values"),
    [
        ("file,insect,site", "p{n}.jpg,{label},s{half}", {"insect", "site"}),
        ("file,insect,flash", "p{n}.jpg,{label},{half}", {"insect", "flash", "none"}),
    ],
)
def test_two_plausible_columns_are_asked_about(files, header, row, values):
    table(files, header, row)
    assert files.asked("t.csv") == ("label_column", values)
    assert files.counts("t.csv", label_column="Insect") == BOTH


def test_of_two_headings_for_labels_only_our_own_is_sure(files):
    table(files, "file,category,class", "p{n}.jpg,{label},s{half}")
    assert files.asked("t.csv") == ("label_column", {"category", "class"})
    table(files, "file,label,class", "p{n}.jpg,{label},s{half}")
    assert "'class'" in files.told("t.csv") and files.open("t.csv").train.classes == ("ant", "bee")


def test_chosen_columns(files):
    table(files, "file,label,site", "p{n}.jpg,{label},s{half}")
    data = files.open("t.csv", group_column="site").train
    assert [s.group for s in data.samples] == ["s0"] * 3 + ["s1"] * 3 and not data.warnings
    with pytest.raises(InputError, match="no column 'farm', only file, label, site"):
        files.open("t.csv", label_column="farm")


@pytest.mark.parametrize(
    ("header", "row"), [("file,class_id", "p{n}.jpg,{odd}"), ("id,0,1", "p{n},{label}")]
)
def test_classes_that_are_called_0_and_1(files, header, row):
    table(files, header, row, ["1,0", "0,1"] * 3)
    assert files.counts("t.csv") == {"train": {"0": 3, "1": 3}}


def test_grades_are_classes(files):
    table(files, "image,level", "p{n},{label}", list("00012304"))
    assert files.open("t.csv").train.classes == tuple("01234")


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["haze road", "haze", "road"], ("haze", "road")),
        (["16 0", "7 0 2", "5"], ("0", "16", "2", "5", "7")),
        (["a b|c", "c", "d|c"], ("a b", "c", "d")),
        (['"sky, sea"', "sky", "sea"], ("sea", "sky")),
        (["\"['sky', 'sea']\"", "['sun']", "[]"], ("sea", "sky", "sun")),
    ],
)
def test_tags_in_one_cell(files, cells, classes):
    table(files, "file,label", "p{n}.jpg,{label}", cells)
    data = files.open("t.csv").train
    assert (data.labelling, data.classes) == ("tags", classes)
    assert len(files.open("t.csv", tags_by="none").train.classes) == len(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["red fox", "arctic fox", "fox"],
        ["hot dog", "not hot dog"],
        ["apple scab", "apple black rot", "grape black rot", "grape healthy"],
        ['"tench, Tinca tinca"', '"cock, rooster"'],
    ],
)
@pytest.mark.parametrize("heading", ["label", "labels"])
def test_names_of_several_words_are_classes(files, cells, heading):
    table(files, f"file,{heading}", "p{n}.jpg,{label}", cells)
    assert files.open("t.csv").train.labelling == "classes"


def test_words_that_may_be_tags_are_asked_about(files):
    table(files, "file,label", "p{n}.jpg,{label}", ["orange", "juice", "orange juice", "ice cream"])
    assert files.asked("t.csv") == ("tags_by", {"none", "space"})


def test_a_row_for_each_tag(files):
    files.touch("p{}.jpg")
    rows = ["p0.jpg,sky", "p0.jpg,sea", "p1.jpg,sky", "p2.jpg,sea", "p2.jpg,sun"]
    files.text("t.csv", "file,label", *rows)
    assert files.counts("t.csv") == {"train": {"sea;sky": 1, "sky": 1, "sea;sun": 1}}
    files.text("t.csv", "file,label,annotator", *(f"{row},{n % 2}" for n, row in enumerate(rows)))
    assert files.asked("t.csv") == ("tags_by", {"none", "rows"})


def test_one_hot_columns_are_classes_only_if_every_split_agrees(files):
    for split in ("train", "valid"):
        rows = [f"p{n}.jpg, {1 - n % 2}, {n % 2}" for n in range(6)]
        files.touch(f"{split}/p{{}}.jpg", each=6)
        files.text(f"{split}/_classes.csv", "filename, ant, bee", *rows)
    assert files.counts() == {**BOTH, "validation": BOTH["train"]}
    assert files.open().train.labelling == "classes"
    assert files.open(tags_by="columns").train.labelling == "tags"
    files.text("valid/_classes.csv", "filename, bee, ant", "p0.jpg, 1, 1", "p1.jpg, 1, 0")
    assert files.open().train.labelling == "tags"
    assert files.counts()["validation"] == {"ant;bee": 1, "bee": 1}


def test_test_data_is_read_as_the_training_data_was(files):
    table(files, "file,a,b", "p{n}.jpg,{label},x{half}", ["sky", "sea", "sky sea"] * 2)
    table(files, "file,a,b", "p{n}.jpg,{label},x{half}", ["sky sea"], name="u.csv")
    train = files.open("t.csv", label_column="a").train
    assert open_test_data(files.root / "u.csv", like=train).samples[0].labels == ("sea", "sky")


def test_a_competitions_folder(files):
    table(
        files,
        "id,age,target,label",
        "p{n},{n}0,{odd},{label}",
        images="train/p{}.jpg",
        name="train.csv",
    )
    table(files, "id,age", "p{n},{n}0", images="test/p{}.jpg", name="test.csv")
    table(files, "id,label", "p{n},ant", images="test/p{}.jpg", name="sample_submission.csv")
    splits = files.open()
    assert files.counts() == BOTH and {f.parent.name for f in splits.train.files} == {"train"}
    assert len(splits.unlabelled) == 6
    assert all(name in " ".join(splits.warnings) for name in ("test.csv", "sample_submission.csv"))
    assert "test.csv" in " ".join(files.open("train.csv", find_test=True).warnings)


def test_two_tables_about_the_same_images_are_asked_about(files):
    for name in ("labels_v1.csv", "labels_v2.csv"):
        table(files, "file,label", "p{n}.jpg,{label}", name=name)
    assert files.asked() == ("annotations", {"labels_v1.csv", "labels_v2.csv"})
    assert "labels_v1.csv" in files.open(annotations="labels_v2.csv").warnings[0]


def test_one_table_over_the_folders_of_splits(files):
    files.touch("train/{}.jpg", "test/{}.jpg")
    rows = (f"{split}/{n}.jpg,{LABELS[n]}" for split in ("train", "test") for n in range(3))
    files.text("labels.csv", "file,label", *rows)
    assert files.counts() == dict.fromkeys(("train", "test"), {"ant": 2, "bee": 1})  # noqa: RUF024
    assert "count as training images" in files.open("labels.csv").warnings[0]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ("café", "crème")),
        ("cp1252", ("año", "Bär")),
        ("utf-16", ("ねこ", "Bär")),
        ("utf-16-le", ("ant", "bee")),
        ("cp1251", ("кошка", "собака")),
        ("cp1250", ("kočka", "příliš")),
        ("cp932", ("ねこ", "犬")),
    ],
)
def test_excels_encodings_are_right_or_shown(files, encoding, names):
    table(files, "file;label", "p{n}.jpg;{label}", names * 6, encoding=encoding)
    assert set(files.open("t.csv", encoding=encoding).train.classes) == set(names)
    if encoding.startswith(("utf", "cp1252")):
        assert set(files.open("t.csv").train.classes) == set(names)
    if not encoding.startswith("utf"):
        try:
            told = files.open("t.csv").warnings[0]
        except InputError as refusal:
            told = str(refusal)
        assert "--encoding" in told


def test_spaces_that_look_alike_are_alike(files):
    table(files, "file,label", "p{n}.jpg,{label}", ["a b", "a\xa0b", "a\u202fb\xa0"])
    assert files.counts("t.csv") == {"train": {"a b": 3}}


def workbook(files, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(files.path("t.xlsx"))


def test_workbooks(files):
    files.touch("{}.jpg", each=4)
    rows = [[], ["My bugs"], ["id", "class"], [0, 7], [1, "bee"], [2, "#DIV/0!"]]
    workbook(files, notes=[["ask", "Kim"], ["on", "Monday"]], bugs=rows)
    splits = files.open("t.xlsx")
    assert files.counts("t.xlsx") == files.counts() == {"train": {"7": 1, "bee": 1}}
    assert "line 6" in splits.rejected[0].reason and "'notes'" in splits.warnings[0]
    workbook(files, Train=rows, Test=[["id", "class"], [3, "bee"]])
    assert files.counts("t.xlsx")["test"] == {"bee": 1}
    workbook(files, old=rows, new=rows)
    assert files.asked("t.xlsx") == ("sheet", {"old", "new"})


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("file,label,x,y,w,h,width,height", "{f},ant,{x},5,20,10,100,50"),
        ("file,label,cx,cy,width,height", "{f},ant,{cx},10,20,10"),
        ("file,label,XMin,XMax,YMin,YMax", "{f},ant,0.{x},0.{x2},0.1,0.3"),
        ("file,label,x_center,y_center,w,h", "{f},ant,0.{cx},0.2,0.2,0.2"),
        ("file,label,bbox", '{f},ant,"[{x}, 5, 20, 10]"'),
        ("file,label,box", "{f},ant,{x} 5 {x2} 15"),
        ("", "{f},{x},5,{x2},15,ant"),
        ("", "{f},ant,{x},5,20,10"),
        ("file,width,height,class,xmin,ymin,xmax,ymax", "{f},200,100,ant,{xx},10,{xx2},30"),
        ("file,width,height,class,xmin,ymin,xmax,ymax", "{f},20,10,ant,{x},5,{x2},15"),
    ],
)
def test_boxes_in_every_spelling(files, header, row):
    places = {"a.png": 10, "b.png": 30, "c.png": 70}
    rows = [
        row.format(f=name, x=x, x2=x + 20, cx=x + 10, xx=2 * x, xx2=2 * x + 40)
        for name, x in places.items()
    ]
    for name in places:
        files.image(name)
    files.text("t.csv", *filter(None, [header]), *rows)
    assert files.boxes("t.csv") == {
        ("train", n): [("ant", x, 5, 20, 10)] for n, x in places.items()
    }


def test_numbers_that_may_be_corners_or_sizes_are_asked_about(files):
    files.image("a.png")
    files.text("t.csv", "file,bbox", "a.png,1 2 30 20")
    assert files.asked("t.csv") == ("box_format", {"xywh", "xyxy", "cxcywh"})
    assert files.boxes("t.csv", box_format="xyxy") == {
        ("train", "a.png"): [("object", 1, 2, 29, 18)]
    }
