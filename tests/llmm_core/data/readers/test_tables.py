import csv
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmm_core.data.dataset import Box, Dataset, Sample
from llmm_core.data.names import cell_text, folder_names, spreadsheet_text
from llmm_core.data.opening import open_data, open_test_data
from llmm_core.data.writers.table import table_bytes
from llmm_core.errors import InputError

HOSTILE = [
    "=SUM(A1)",
    "<b>",
    "../x",
    "CON",
    "a,b",
    'say "hi"',
    "x;y",
    "'tis",
    "-1",
    "写真",
    "group",
    "NA",
    "#N/A",
]


@pytest.fixture
def table(touch):
    root = touch("in/a.png", "in/é.png", "in/c.png")

    def write(text, name="list.csv"):
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return root / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "file,label\nin/a.png,cat\nin/é.png,dog\nin/c.png,cat",
        "\ufeffFile Name;LABEL;\r\nin\\a.png;cat;\r\n;;\r\nin\\é.png;dog;\r\nin\\c.png;Cat;\r\n",
        "My pets, 2020\n\nClass\tnotes\tImage\ncat\t\tin/a.png\ndog\tx\tin/é.png\ncat\t\tin/c.png",
        'sep=,\rfile, label\r"in/a.png", "cat"\r in/e\u0301.png , dog \r./in/c.png,cat\r',
        "in/a.png,cat\nin/é.png,dog\nin/c.png,cat\n",
        "file,label\nin/a.png,cat\nfile,label\nin/é.png,dog\nin/c.png,cat",
    ],
)
def test_as_people_save_it(table, text):
    data = open_data(table(text)).train
    assert [sample.label for sample in data.samples] == ["cat", "dog", "cat"]
    assert all(file.exists() for file in data.files) and not data.rejected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\n", "no images"),
        ("file,label\ngone.png,a", r"gone.png: no such file \(list.csv, line 2\)"),
        ("file,label\nin/a.png,big, red", "line 2: has more cells"),
        ('file,label\nin/a.png,"a\nin/c.png,b\n', "line 2: a quote"),
        ('file,label\nin/a.png,"a\nin/c.png,b', "line 2: a quote"),
        ("file,label,split\nin/a.png,a,trian", "line 2: the split 'trian'"),
        ("file,label,x,y,width\nin/a.png,a,1,1,1", "need the column 'height'"),
        ("file,sky\nin/a.png,1\nin/c.png,2", "line 3: '2' under 'sky'"),
        ("file,sky\nin/a.png,-1\nin/c.png,-1", "line 2: '-1'"),
        ("file,animal,coat\nin/a.png,cat,red", "no column 'label'"),
        ("file,sky,sky\nin/a.png,1,0", "two columns"),
        ("file,a;b,c\nin/a.png,1,1", "'a;b' cannot be a tag"),
        ("file,label,x,y,w,h\nin/a.png,a;b,1,1,9,9", "'a;b' cannot be a tag"),
        ("file,label,x,y,w,h\nin/a.png,a,.5,.5,.2,1", "--box-format cxcywh"),
    ],
)
def test_messages_name_the_cause(table, text, cause):
    with pytest.raises(InputError, match=cause):
        open_data(table(text))


def test_groups_splits_and_rejected_rows(table):
    rows = ["in/a.png,a,p1,Train", "in/c.png,b,,TEST", "gone.png,b,,test", "in/é.png,,,train"]
    splits = open_data(table("\n".join(["file,label,group,split", *rows])))
    assert [(s.label, s.group) for s in splits.train.samples] == [("a", "p1")]
    assert [(s.label, s.group) for s in splits.test.samples] == [("b", None)]
    assert [r.reason for r in splits.train.rejected] == ["has no label (list.csv, line 5)"]
    assert [r.reason for r in splits.test.rejected] == ["no such file (list.csv, line 4)"]


@pytest.mark.parametrize("name", ["{}.csv", "pets-{}.csv", "restraint_{}_2.csv"])
def test_the_test_table_is_found_when_asked(table, name):
    train = table("file,label\nin/a.png,a", name.format("train"))
    test = table("file,label\nin/c.png,a", name.format("test"))
    assert open_data(train).test is None
    assert open_data(train, find_test=True).test == open_test_data(test)


@pytest.mark.parametrize("folder", ["lists", "lists/images", "lists/train", "."])
def test_where_names_start_from(touch, folder):
    root = touch("lists/train.csv", f"{folder}/in/a.png")
    (root / "lists/train.csv").write_text("file,label\nin/a.png,cat")
    assert open_data(root / "lists/train.csv").train.files[0].samefile(root / folder / "in/a.png")


def test_tags(table):
    rows = ["1,in/a.png,1,TRUE,nice", "2,in/c.png,0,?,", "3,in/é.png,,0.0E+00,dark", ",Total,7,7,"]
    data = open_data(table("\n".join(["id,file,sky,sea,notes", *rows]))).train
    assert (data.labelling, data.classes) == ("tags", ("sky", "sea"))
    assert data.truth().tolist() == [[1, 1], [0, -1], [0, 0]]


@pytest.mark.parametrize(
    ("cells", "labelling", "labels"),
    [
        (["sky;sea", "Sky", ""], "tags", [("sea", "sky"), ("sky",), ()]),
        (["b; a", "a;c", "c;b;"], "tags", [("a", "b"), ("a", "c"), ("b", "c")]),
        (["x;y", "z", "x;y"], "classes", [("x;y",), ("z",), ("x;y",)]),
        (["7", "7.0", "7"], "classes", [("7",)] * 3),
        (["1.1", "1.10", "01"], "classes", [("1.1",), ("1.10",), ("01",)]),
        (["A", "a", "NA"], "classes", [("A",), ("a",)]),
        (["EU", "AS", "NA"], "classes", [("EU",), ("AS",), ("NA",)]),
        (["#NUM!", "#SPILL!", "None"], "classes", [("None",)]),
        (["#NV", "#¡VALOR!", "#1"], "classes", [("#1",)]),
        (["Err:502", "#ЗНАЧ!", "#blue"], "classes", [("#blue",)]),
        (["a", "#N/A", "#REF!"], "classes", [("a",)]),
    ],
)
def test_what_a_column_of_labels_means(table, cells, labelling, labels):
    rows = map(",".join, zip(["in/a.png", "in/é.png", "in/c.png"], cells, strict=True))
    data = open_data(table("\n".join(["file,label", *rows]))).train
    assert (data.labelling, [sample.labels for sample in data.samples]) == (labelling, labels)
    assert len(data.rejected) == 3 - len(labels)


def test_classes_that_would_read_back_as_tags_are_not_written(tmp_path):
    samples = tuple(Sample(tmp_path / "a.png", (name,)) for name in ("a", "a;b"))
    with pytest.raises(InputError, match="'a;b' would be read as several tags"):
        table_bytes(Dataset(samples, ("a", "a;b")), tmp_path / "out.csv")


@pytest.mark.parametrize("spellings", [("P1", "p1"), ("12", "12.0"), ("é", "e\u0301")])
def test_a_group_is_one_however_it_is_spelt(table, spellings):
    text = "file,label,group\nin/a.png,a,{}\nin/c.png,a,{}".format(*spellings)
    assert len({sample.group for sample in open_data(table(text)).train.samples}) == 1


def test_an_object_without_its_box_is_not_taken_for_absent(table):
    rows = ["in/a.png,car,1,1,9,9", "in/c.png,car,,,,", "in/é.png,nothing,,,,"]
    data = open_data(table("\n".join(["file,label,x,y,width,height", *rows]))).train
    assert data.truth().tolist() == [[1], [-1], [0]]
    assert "line 3" in data.rejected[0].reason


def test_boxes(table):
    rows = ["in/a.png;car;-1;2,5;30;40", "in/c.png;;;;;", "in/a.png;bus;1;1;0;5"]
    rows += ["in/é.png;car;-9;0;9;9", "in/é.png;car;1,234;0;9;9", "gone.png;car;1;1;1;1"]
    data = open_data(table("\n".join(["file;label;x;y;width;height", *rows]))).train
    assert [sample.boxes for sample in data.samples] == [(Box("car", -1, 2.5, 30, 40),), (), ()]
    assert data.truth(["bus", "car"]).tolist() == [[-1, 1], [0, 0], [0, -1]]
    assert sorted(entry.reason for entry in data.rejected) == [
        "no such file (list.csv, line 7)",
        "the box of 'bus' has no area (list.csv, line 4)",
        "the box of 'car' lies outside the image (list.csv, line 5)",
        "the box of 'car' needs four plain numbers (list.csv, line 6)",
    ]


def test_a_point_among_decimal_commas_is_not_guessed(table):
    text = "file;label;x;y;width;height\nin/a.png;car;1;2,5;1.200;9"
    assert "plain numbers" in open_data(table(text)).train.rejected[0].reason


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("width,height,class,xmin,ymin,xmax,ymax", "640,480,car,10,20,40,70"),
        ("label,x1,y1,x2,y2", "car,10,20,40,70"),
        ("label,left,top,right,bottom", "car,10,20,40,70"),
        ("label,left,top,width,height", "car,10,20,30,50"),
        ("label,x_min,y_min,width,height", "car,10,20,30,50"),
        ("label_name,bbox_x,bbox_y,bbox_width,bbox_height,width", "car,10,20,30,50,640"),
    ],
)
def test_boxes_under_the_headings_of_other_tools(table, header, cells):
    data = open_data(table(f"filename,{header}\nin/a.png,{cells}")).train
    assert data.samples[0].boxes == (Box("car", 10, 20, 30, 50),)


@pytest.fixture(scope="module")
def odd_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("round")
    files = [folder / name for name in ("=a.png", "b, c.png", "'é.png")]
    files.append(tmp_path_factory.mktemp("elsewhere") / "d.png")
    for file in files:
        file.touch()
    return files


@given(st.data(), st.sampled_from(["classes", "tags", "boxes"]))
def test_what_is_written_reads_back(odd_files, data, kind):
    names = st.sampled_from([name for name in HOSTILE if kind == "classes" or ";" not in name])
    place, size = st.floats(-0.5, 5000), st.floats(1, 5000)
    boxes = st.builds(Box, names, place, place, size, size, st.booleans())
    samples = []
    for file in odd_files:
        sample = Sample(file, (data.draw(names),), group=data.draw(st.none() | names))
        some = data.draw(st.sets(names, max_size=3))
        if kind == "tags":
            doubt = set(sample.labels) - some
            sample = replace(sample, labels=tuple(sorted(some)), undecided=tuple(doubt))
        elif kind == "boxes":
            sample = sample.with_boxes(data.draw(st.lists(boxes, min_size=not samples)), some)
        samples.append(sample)
    classes = tuple(sorted({name for s in samples for name in s.labels + s.undecided}))
    path = odd_files[0].with_name("out.csv")
    dataset = Dataset(tuple(samples), classes, "classes" if kind == "classes" else "tags", (), path)
    path.write_bytes(table_bytes(dataset, path))
    assert open_data(path).train == dataset
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


@given(st.text("=+-@'\t a"))
def test_spreadsheet_text(text):
    cell = spreadsheet_text(text)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert cell_text(cell) == text


@given(st.sets(st.sampled_from([*HOSTILE, "", "..", "nul.txt", "é" * 300]) | st.text("aA_/.\\ ")))
def test_folder_names_are_safe_and_distinct(names):
    folders = folder_names(names)
    assert len({folder.lower() for folder in folders.values()}) == len(names)
    for folder in folders.values():
        assert 0 < len(folder.encode()) < 255 and not set(folder) & set('<>:"/\\|?*')
        assert folder == folder.strip(". ") and folder.split(".")[0].upper() not in ("CON", "NUL")


def test_a_plain_name_keeps_its_folder():
    assert folder_names(["a/b", "a_b", "写真"]) == {"a/b": "a_b (2)", "a_b": "a_b", "写真": "写真"}
