"""Folders that are not what they seem, and the account of what was passed over."""

import pickle
import zipfile

import pytest

from llmm_core.data import limits
from llmm_core.data.choices import AmbiguousDataError, ReadingOptions
from llmm_core.data.opening import open_data, open_test_data, open_to_measure
from llmm_core.data.readers import archives
from llmm_core.errors import InputError

BOTH = {"ant": 3, "bee": 3}
VOC = "<annotation><object><name>{}</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>"  # noqa: E501


def classes_in(*folders):
    return [f"{folder}/{name}/{{}}.jpg" for folder in folders for name in BOTH]


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("x_train/x_train", "x_test/x_test"),
        ("train/train", "test"),
        ("Training Data", "Testing Data"),
        ("bugs/bugs/TrainSet1", "bugs/bugs/TestSet1"),
        ("train/images", "test/images"),
        ("Training/insects", "Test"),
        ("train2019", "test2019"),
        ("train_aug", "test_clean"),
    ],
)
def test_splits_under_other_names_and_wrappers(files, train, test):
    files.touch(*classes_in(train, test))
    assert files.counts() == {"train": BOTH, "test": BOTH}
    assert not files.open().warnings


@pytest.mark.parametrize(
    "names", [("test_tube", "train_station"), ("test", "control"), ("bus", "train")]
)
def test_classes_that_sound_like_splits(files, names):
    files.touch(*(f"{name}/{{}}.jpg" for name in names))
    assert files.counts() == {"train": dict.fromkeys(names, 3)}


@pytest.mark.parametrize(
    "waiting",
    [
        "test",
        "test/unknown",
        "test/images",
        "unlabeled",
        "new_photos",
        "pred/pred",
        "train/unsorted",
    ],
)
def test_images_without_a_class_are_counted_and_named(files, waiting):
    files.touch(*classes_in("train"), f"{waiting}/{{}}.jpg")
    files.touch(f"{waiting}/more{{}}.jpg", each=9)
    splits = files.open()
    assert files.counts() == {"train": BOTH} and len(splits.unlabelled) == 12
    assert f"12 images in {waiting}" in splits.warnings[0]


def test_a_folder_beside_all_the_data_is_no_class(files):
    files.touch(*classes_in("data/train", "data/test"), "figures/{}.png")
    assert files.counts() == {"train": BOTH, "test": BOTH}
    assert "3 images in figures" in files.open().warnings[0]


def test_eval_is_the_split_that_is_missing(files):
    files.touch(*classes_in("train", "eval"))
    assert files.counts() == {"train": BOTH, "test": BOTH}
    files.touch(*classes_in("test"))
    assert files.counts() == {"train": BOTH, "validation": BOTH, "test": BOTH}
    files.touch(*classes_in("val"))
    assert "eval/ant: it lies in none of the splits" in files.open().warnings[0]
    assert not files.open().unlabelled


def test_a_refusal_names_annotations_that_cannot_be_read(files):
    files.touch("train/{}.jpg", "valid/{}.jpg")
    files.text("train/_annotations.createml.json", '[{"image": "0.jpg", "annotations": []}]')
    with pytest.raises(InputError, match="none can be read from train/_annotations"):
        files.open()


def test_a_test_folder_beside_the_classes(files):
    files.touch(*classes_in(".", "test"))
    assert files.counts() == {"train": BOTH, "test": BOTH}


def test_train_beside_one_other_folder_is_asked_about(files):
    files.touch("train/steam/{}.jpg", "train/diesel/{}.jpg", "bus/{}.jpg")
    assert files.asked() == ("class_level", {1, 2})
    assert files.counts(class_level=1) == {"train": {"train": 6, "bus": 3}}
    assert files.counts(class_level=2) == {"train": {"steam": 3, "diesel": 3}}


def test_classes_below_sites_are_offered(files):
    files.touch(*classes_in("all/north", "all/south"))
    assert files.counts() == {"train": {"north": 6, "south": 6}}
    assert "--class-level 3" in files.open().warnings[0]
    assert files.counts(class_level=3) == {"train": {"ant": 6, "bee": 6}}


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}.{n}.jpg",
        "{label}_0{n}.png",
        "{n}-{label}.jpg",
        "{label}_f{n}a9.jpg",
        "{label} ({n}).jpg",
    ],
)
@pytest.mark.parametrize("folder", [".", "images", "train"])
def test_labels_in_file_names(files, pattern, folder):
    files.touch(*(f"{folder}/" + pattern.format(label=name, n="{}") for name in ("red_ant", "bee")))
    assert files.counts() == {"train": {"red_ant": 3, "bee": 3}}
    assert "names of the files" in files.open().warnings[0]


def test_the_names_that_cameras_give_are_no_labels(files):
    files.touch("IMG_{}.jpg", "DSC{}.jpg")
    assert files.counts() == {"train": {}} and len(files.open().unlabelled) == 6
    assert files.counts(format="names") == {"train": {"IMG": 3, "DSC": 3}}


def test_a_folder_to_measure_on_is_one_class_unless_its_names_are_the_models(files):
    files.touch("ant/queen_{}.jpg", "ant/worker_{}.jpg")
    assert open_to_measure(files.root / "ant", classes=BOTH).classes == ("ant",)
    castes = ("queen", "worker")
    assert open_to_measure(files.root / "ant", classes=castes).classes == castes


@pytest.mark.parametrize(
    "mask",
    ["masks/{c}{n}.png", "{c}/{c}{n}_mask.png", "{c}/gt/{c}{n}.png", "Seg_Labels/{c}/{n}.png"],
)
def test_masks_are_never_photos(files, mask):
    for name in BOTH:
        for at in range(3):
            files.image(f"{name}/{name}{at}.jpg")
            files.mask(mask.format(c=name, n=at))
    assert files.counts() == {"train": BOTH}
    assert "masks in" in files.told() and not files.open().unlabelled


@pytest.mark.parametrize("names", [("mask", "no_mask"), ("masks", "no_masks"), ("label", "cap")])
def test_photos_of_masks_are_a_class(files, names):
    for name in names:
        for at in range(3):
            files.image(f"{name}/{at}.png")
    assert files.counts() == {"train": dict.fromkeys(names, 3)}


STRAYS = {
    "cover.jpg": "",
    "docs/figure.png": "",
    "w/train/ant/0.xml": VOC.format("dog"),
    "w/train/ant/0.txt": "0 .5 .5 .1 .1",
    "w/train/ant/0.json": '{"shapes": [{"label": "dog", "points": [[1, 1], [9, 9]]}]}',
    "w/annotations/notes.txt": "to do",
    "w/labels.csv": "file,label\ntrain/ant/0.jpg,dog",
    "w/budget.csv": "item,price\nlens,200",
    "w/data.yaml": "names: [dog]",
    "w/broken.json": '{"images": [',
    "w/old.zip": "",
}


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize("splits", [["train"], ["train", "test"]])
def test_one_stray_file_is_named_and_changes_nothing(files, stray, splits):
    files.touch(*classes_in(*(f"w/{split}" for split in splits)))
    files.text(stray, STRAYS[stray])
    assert files.counts() == dict.fromkeys(splits, BOTH)
    opened = files.open()
    assert stray in " ".join([*opened.warnings, *(r.source.as_posix() for r in opened.rejected)])


def test_tidy_data_gets_no_remark_but_an_empty_class_does(files):
    files.touch(*classes_in("."), "README.txt", "LICENSE", "ant/Thumbs.db")
    assert not files.open().warnings
    (files.root / "wasp").mkdir()
    assert files.open().warnings == ("Passed over wasp: an empty folder.",)


def beside_folders(files, name, header, cell):
    files.touch(*classes_in("."))
    files.text(name, header, *(f"{c}/{n}.jpg,{cell(c, n)}" for c in BOTH for n in range(3)))


def test_a_table_of_other_labels_overrules_the_folders(files):
    beside_folders(files, "notes.csv", "file,class", lambda _, n: "sick" if n else "well")
    assert files.counts() == {"train": {"sick": 4, "well": 2}}
    assert "--format folders" in files.open().warnings[0]
    assert files.counts(format="folders") == {"train": BOTH}
    assert "notes.csv" in files.open(format="folders").warnings[0]


def test_a_table_that_contradicts_the_folders_is_asked_about(files):
    beside_folders(files, "labels.csv", "file,label", lambda name, n: name if n else "bee")
    assert files.asked() == ("format", {"table", "folders"})


@pytest.mark.parametrize(
    ("name", "header", "cell"),
    [
        ("labels.csv", "file,label", lambda name, _: int(name == "ant")),
        ("exif.csv", "file,camera", lambda _, n: "AB"[n % 2]),
        ("out.csv", "file,label,status", lambda *_: "ant,ok"),
    ],
)
def test_other_tables_leave_class_folders_as_they_are(files, name, header, cell):
    beside_folders(files, name, header, cell)
    assert files.counts() == {"train": BOTH} and name in files.open().warnings[0]


def test_tables_that_agree_with_the_folders_and_label_more_are_read(files):
    files.touch(*classes_in("train"), "test/{}.jpg")
    files.text("train.csv", "file,label", *(f"{c}/{n}.jpg,{c}" for c in BOTH for n in range(3)))
    files.text("test.csv", "file,label", "0.jpg,ant", "1.jpg,bee")
    assert files.counts() == {"train": BOTH, "test": {"ant": 1, "bee": 1}}


def test_boxes_in_folders_that_are_no_classes(files):
    files.touch("monday/{}.jpg", "tuesday/{}.jpg")
    for day in ("monday", "tuesday"):
        for at in range(3):
            files.text(f"{day}/{at}.xml", VOC.format(("ant", "bee")[day == "monday"]))
    assert files.counts() == {"train": BOTH} and files.open().train.has_boxes


def test_options_that_cannot_apply_are_refused(files):
    files.touch(*classes_in("."))
    for choices in ({"label_column": "x"}, {"format": "pdf"}, {"tags_by": "x"}, {"class_level": 0}):
        with pytest.raises(InputError):
            files.open(**choices)
    with pytest.raises(InputError, match="cannot be used together"):
        files.open(format="yolo", class_level=1)


def test_options_as_words_and_a_refusal_across_processes(files):
    options = ReadingOptions(class_level=2, group_by_subfolder=True)
    assert options.as_arguments() == ["--class-level", "2", "--group-by-subfolder"]
    files.touch("train/steam/{}.jpg", "train/diesel/{}.jpg", "bus/{}.jpg")
    with pytest.raises(AmbiguousDataError) as refusal:
        files.open()
    assert pickle.loads(pickle.dumps(refusal.value)).question == refusal.value.question


@pytest.fixture
def zipped(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "cache_folder", lambda name: tmp_path / "home" / name)

    def make(*names, contents=b"x"):
        with zipfile.ZipFile(tmp_path / "bugs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                archive.writestr(name, contents)
        return tmp_path / "bugs.zip"

    return make


def test_a_zip_opens_as_its_folder_and_is_mended(zipped):
    path = zipped("bugs/ant/1.jpg", "bugs\\bée\\2.jpg", "__MACOSX/bugs/ant/._1.jpg")
    data = open_data(path).train
    assert data.classes == ("ant", "bée")
    data.files[0].unlink()
    assert open_test_data(path).files == data.files and data.files[0].read_bytes() == b"x"


@pytest.mark.parametrize(
    "name", ["../a.jpg", "ant/../../a.jpg", "..\\a.jpg", "C:/a.jpg", "{}/a.jpg"]
)
def test_a_zip_that_reaches_outside_is_refused_whole(zipped, tmp_path, name):
    with pytest.raises(InputError, match="outside its folder"):
        open_data(zipped("ant/1.jpg", name.format(tmp_path)))
    assert not list(tmp_path.rglob("*.jpg"))


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_UNPACKED_BYTES", 1999), ("MAX_ARCHIVE_FILES", 1)]
)
def test_a_zip_past_the_limit_is_refused_before_unpacking(
    zipped, tmp_path, monkeypatch, limit, value
):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        open_data(zipped("ant/1.jpg", "bee/2.jpg", contents=bytes(1000)))
    assert not list(tmp_path.rglob("*.jpg"))


def test_a_zip_that_understates_its_size_is_refused(zipped, tmp_path):
    path = zipped("ant/1.jpg", contents=bytes(70_000))
    path.write_bytes(path.read_bytes().replace((70_000).to_bytes(4, "little"), b"\x09\0\0\0"))
    with pytest.raises(InputError, match="cannot be unpacked"):
        open_data(path)
    assert not list(tmp_path.rglob("*.jpg"))


@pytest.mark.parametrize(
    ("name", "format", "kind", "sizes"),
    [
        ("chess-coco", "coco", "boxes", {"train": 6, "validation": 3, "test": 3}),
        ("raccoons", "table", "boxes", {"train": 160, "test": 40}),
        ("blood-cells", "voc", "boxes", {"train": 292, "test": 72}),
        ("mvtec/screw", "folders", "classes", {"train": 320, "test": 160}),
        ("mvtec", "folders", "classes", {"train": 529, "test": 243}),
        ("cracks", "folders", "classes", {"train": 184, "test": 191}),
        ("msrc", "table", "tags", {"train": 296, "test": 295}),
        ("cookies", "folders", "classes", {"train": 63}),
    ],
)
def test_published_data(public_data, name, format, kind, sizes):
    splits = open_data(public_data / name)
    assert (splits.reading.format, splits.train.kind) == (format, kind)
    assert {role: len(part) for role, part in splits.parts.items()} == sizes
    assert not splits.unlabelled
