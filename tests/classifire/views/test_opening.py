"""What the window says of the data that it opens, and the choices about it."""

import shlex
import shutil

import pytest
from PySide6.QtWidgets import QApplication

from classifire.__main__ import main
from classifire.workspace.documents.command import command_words
from llmm_core.data.dataset import Box
from llmm_core.data.opening import open_data


@pytest.fixture
def farm(photos):
    """A table with two columns that could be the labels."""
    folder = photos.with_name("farm")
    folder.mkdir()
    lines = ["photo,shape,site"]
    for at, sample in enumerate(open_data(photos).train.samples):
        shutil.copy(sample.file, folder / f"{at}.png")
        lines.append(f"{at}.png,{sample.label},<b>{at % 2}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


def answered(user, value):
    user.choose(user.window.reading.choices["label_column"], value)
    user.click_button(user.window.reading, "Open")


def test_tidy_class_folders_get_one_line_that_goes_with_training(user, photos, baseline):
    card = user.window.reading
    user.open(photos, baseline)
    assert "Read as class folders: 3 classes" in card.text and not card.examples
    assert card.isVisible() and card.height() < 3 * card.fontMetrics().height()
    user.do("Train")
    assert not card.isVisible()
    user.do("How the data was read")
    assert {sample.label for sample in card.examples.samples[:3]} == {"crosses", "rings", "stripes"}


def test_a_question_comes_first_and_leaves_the_project_alone(user, photos, farm):
    card = user.window.reading
    user.drop(photos)
    user.drop(farm)
    assert "Which column has the labels?" in card.text and user.workspace.project.name == "photos"
    answered(user, "site")
    assert user.workspace.catalogue.classes == ("<b>0", "<b>1") and not card.pending
    assert "Passed over the column 'shape'" in card.text and "--" not in card.text
    assert "Passed over" not in user.notice


def test_choices_are_undone_saved_and_copied(user, farm, tmp_path, capsys):
    card = user.window.reading
    user.drop(farm)
    answered(user, "site")
    user.choose(card.choices["label_column"], "shape")
    assert len(user.workspace.catalogue.classes) == 3
    user.do("Undo")
    assert card.choices["label_column"].value == "site"
    user.do("Redo")
    user.choose(card.choices["group_column"], "site")
    reading = user.workspace.catalogue.splits.reading
    user.do("Save project as", tmp_path / "farm.classifire")
    user.drop(tmp_path / "farm.classifire")
    assert user.workspace.catalogue.splits.reading == reading and not card.isVisible()
    user.do("Copy as command")
    words = shlex.split(QApplication.clipboard().text())
    assert words[3:7] == ["--label-column", "shape", "--group-column", "site"]
    assert main(["check", *words[2:7]]) == 0 and "3 classes" in capsys.readouterr().out


def test_the_level_of_the_class_folders(user, photos, tmp_path):
    for site in ("north", "south"):
        shutil.copytree(photos, tmp_path / "sites" / site)
    user.drop(tmp_path / "sites")
    assert user.workspace.catalogue.classes == ("north", "south")
    user.choose(user.window.reading.choices["class_level"], 2)
    assert user.workspace.catalogue.classes == ("crosses", "rings", "stripes")
    user.workspace.edit_data("rename", lambda data: data.renamed("rings", "hoops"))
    user.do("How the data was read")
    assert not user.window.reading.choices and "undo your edits" in user.window.reading.text


def test_test_data_and_measuring_are_asked_about_too(user, photos, farm, baseline):
    user.open(photos, baseline)
    user.do("Train")
    user.do("Measure on a table", farm / "labels.csv")
    answered(user, "shape")
    assert "measured on labels.csv" in user.workspace.result.remark
    user.do("Test table", farm / "labels.csv")
    answered(user, "shape")
    catalogue = user.workspace.catalogue
    copied = open_data(command_words(catalogue, baseline)[2])
    assert copied.test.files == catalogue.splits.test.files


def test_classes_that_look_like_tags_stay_classes_in_a_command(user, photos, baseline):
    user.drop(photos)
    user.workspace.edit_data("rename", lambda data: data.renamed("stripes", "rings crosses"))
    assert command_words(user.workspace.catalogue, baseline)[3:5] == ["--tags-by", "none"]


@pytest.mark.parametrize("title", ["YOLO", "COCO"])
def test_drawn_boxes_are_exported_and_open_again(user, photos, tmp_path, title):
    user.drop(photos)
    total, box = len(user.workspace.catalogue.entries), Box("Bär", 4, 6, 20, 30)
    for entry in user.workspace.catalogue.entries[:2]:
        user.workspace.edit_data("box", lambda data, file=entry.source: data.boxed(file, [box]))
    for _ in range(2):
        user.do(f"Boxes as {title}", tmp_path)
    assert f"photos {title} (2)" in user.notice and f"Left out: {total - 2} images" in user.notice
    user.drop(tmp_path / f"photos {title}")
    assert [sample.boxes for _, sample in user.workspace.catalogue.entries] == [(box,)] * 2
    assert f"Read as {title}: boxes of 1 class" in user.window.reading.text


def test_images_and_labels_dropped_together_are_one_data_set(user, photos, tmp_path):
    shutil.copytree(photos / "rings", tmp_path / "set" / "images")
    (tmp_path / "set" / "labels").mkdir()
    for file in (photos / "rings").iterdir():
        (tmp_path / "set" / "labels" / f"{file.stem}.txt").write_text("0 .5 .5 .5 .5")
    user.drop(tmp_path / "set" / "images", tmp_path / "set" / "labels")
    assert user.workspace.catalogue.has_boxes
