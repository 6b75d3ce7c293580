"""Labels outlast boxes that come and go, a failed Open, and other ways of writing a name."""

import shutil
import threading
import unicodedata

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from classifire.workspace.documents import opening
from llmm_core.data.dataset import Box

COMPOSED = "Käfer"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


def draw_box(user, file):
    user.viewer.show(file)
    user.do("Draw boxes")
    canvas = user.boxes.canvas
    user.drag(canvas, *(canvas.to_screen().map(QPointF(at, at)) for at in (10, 40)))
    assert user.workspace.catalogue.by_file[file].sample.boxes


def delete_box(user, file):
    user.viewer.show(file)
    user.do("Draw boxes")
    canvas = user.boxes.canvas
    user.click(canvas, canvas.to_screen().map(QPointF(25, 25)))
    QTest.keyClick(canvas, Qt.Key.Key_Delete)
    user.wait()


@pytest.mark.parametrize("labelling", ["classes", "tags"])
def test_a_box_that_is_drawn_and_deleted_leaves_no_trace(user, photos, quick, labelling):
    rows = [f"{f.parent.name}/{f.name},{int('rings' in f.parts)},1" for f in photos.glob("*/*")]
    (table := photos / "t.csv").write_text("\n".join(["file,round,drawn", *rows]))
    user.open(table if labelling == "tags" else photos, quick)
    if labelling == "classes":
        user.do("Train")
    before = user.workspace.catalogue.splits
    draw_box(user, photos / "rings/0.png")
    delete_box(user, photos / "rings/0.png")
    assert user.workspace.catalogue.splits == before and user.workspace.settings == quick
    assert not user.workspace.outdated()


def test_labels_come_back_after_a_save_and_other_edits(user, photos, quick, tmp_path):
    user.open(photos, quick)
    user.do("Add class", "empty")
    first, second, bare = (photos / f"{name}/0.png" for name in ("rings", "stripes", "crosses"))
    draw_box(user, first)
    draw_box(user, second)
    user.viewer.show(bare)
    user.wait()
    user.click(user.boxes.editor.nothing)
    user.answer("hoops")
    user.pick(user.window.images.class_menu("rings"), "Rename…")
    user.do("Save project", path := tmp_path / "boxed.classifire")
    user.drop(path)
    delete_box(user, first)
    assert "43 not boxed yet" in user.window.status.text()
    delete_box(user, second)
    catalogue = user.workspace.catalogue
    assert (catalogue.labelling, catalogue.classes) == (
        "classes",
        ("crosses", "empty", "hoops", "stripes"),
    )
    for file, entry in catalogue.by_file.items():
        assert entry.sample.labels == (file.parent.name.replace("rings", "hoops"),)
    assert user.workspace.settings == quick


@pytest.mark.parametrize("way", ["image", "tag", "class"])
def test_classes_come_back_however_the_last_box_goes(user, photos, quick, way):
    user.open(photos, quick)
    draw_box(user, file := photos / "rings/0.png")
    images, name = user.window.images, user.workspace.catalogue.box_classes[0]
    if way == "class":
        user.pick(images.class_menu(name), "Remove")
    elif way == "tag":
        user.pick(images.image_menu(), "Tags", name)
    else:
        user.pick(images.image_menu(), "Remove from the project")
    catalogue = user.workspace.catalogue
    assert catalogue.labelling == "classes" and user.workspace.settings == quick
    assert (file in catalogue.by_file) == (way != "image")
    assert all(sample.label == sample.source.parent.name for _, sample in catalogue.entries)


def test_an_image_of_a_table_of_boxes_that_loses_them_is_background(user, scenes):
    user.drop(scenes / "train.csv")
    user.workspace.edit_data("", lambda data: data.boxed(scenes / "train-0.png", ()))
    assert user.listed["(no objects)"] == [scenes / "train-0.png"]


@pytest.mark.parametrize("opens", [False, True])
def test_open_lets_images_that_are_being_added_arrive(user, photos, shapes, monkeypatch, opens):
    user.drop(photos)
    gate, gather, documents = threading.Event(), opening.gather, user.session.documents

    def held(*arguments):
        gate.wait()
        return (yield from gather(*arguments))

    monkeypatch.setattr(opening, "gather", held)
    documents.add_images([shapes / "test/rings"], None)
    documents.add_images([shapes / "test/stripes"], None)
    documents.open(photos / "rings")
    documents.open(shapes / ("train" if opens else "nothing"))
    gate.set()
    user.wait()
    if opens:
        assert user.workspace.project.name == "train"
        dict(user.window.notices.notice.actions)["Restore"]()
        user.wait()
    else:
        assert "nothing" in user.notice
    assert len(user.workspace.catalogue.entries) == 55


@pytest.mark.parametrize("way", ["folder", "test folder", "class", "rename", "box"])
@pytest.mark.parametrize(("known", "given"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_a_name_is_one_class_however_it_is_written(
    user, photos, shapes, tmp_path, way, known, given
):
    """Release 0.2 saved projects with decomposed names."""
    user.drop(photos)
    user.workspace.edit_data("", lambda data: data.renamed("rings", known))
    folder = shutil.copytree(shapes / "test/rings", tmp_path / "more" / given)
    images = user.window.images
    if way == "folder":
        user.drop(folder, at=QPointF(images.mapTo(user.window, QPoint(40, 200))))
    elif way == "test folder":
        user.do("Test folder", folder.parent)
    elif way == "class":
        user.do("Add class", given)
        assert "already" in user.notice
    elif way == "rename":
        user.answer(given)
        user.pick(images.class_menu("stripes"), "Rename…")
    else:
        draw_box(user, photos / "stripes/0.png")
        user.boxes.editor.choose(0)
        user.answer(given)
        user.click(user.boxes.editor.add)
        assert user.workspace.catalogue.by_file[user.viewer.file].sample.boxes == (
            Box(known, 10, 10, 30, 30),
        )
    assert [name for name in user.listed if name.startswith("K")] == [known]
    counts = {"folder": 20, "test folder": 20, "class": 15, "rename": 30, "box": 16}
    images.search.setText(given)
    assert len(user.listed[known]) == counts[way]


def test_new_names_are_composed(user, photos):
    (photos / "rings").rename(photos / DECOMPOSED)
    user.drop(photos / DECOMPOSED, photos / "stripes")
    user.do("Add class", unicodedata.normalize("NFD", "Möwe"))
    assert user.workspace.catalogue.classes == (COMPOSED, "Möwe", "stripes")


def test_merging_keeps_the_name_of_the_other_class(user, photos):
    (photos / "rings").rename(photos / "two  spaces")
    user.drop(photos)
    user.pick(user.window.images.class_menu("stripes"), "Merge into", "two  spaces")
    assert user.workspace.catalogue.classes == ("crosses", "two  spaces")
