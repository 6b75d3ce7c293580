"""Exported and copied figures."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPolygonF, QTransform
from PySide6.QtWidgets import QApplication, QLabel, QMenu, QPushButton, QToolButton, QWidget

from classifire.views.export import figure_image, figure_svg, png_bytes
from classifire.views.kit.controls import column, holding
from classifire.views.kit.plot import Plot
from classifire.views.kit.posing import FigureSize
from classifire.views.kit.staging import CURVES
from classifire.views.shell.figures import read_size

SVG = "{http://www.w3.org/2000/svg}"


def choose_option(user, text):
    menu = next(each for each in user.window.findChildren(QMenu) if "of figures" in each.title())
    menu.aboutToShow.emit()
    user.pick(menu, text)


def words(path):
    return {text.text.strip() for text in ElementTree.parse(path).iter(f"{SVG}text")}


def pixels(image):
    return np.asarray(Image.open(io.BytesIO(png_bytes(image))).convert("RGB")).astype(int)


def red(image):
    return np.abs(pixels(image) - (255, 0, 0)).max(2) < 128


def layout_of(window):
    shown = (each for each in window.findChildren(QWidget) if each.isVisible())
    return {each: each.geometry() for each in shown}


def test_a_figure_has_the_picture_its_legend_and_its_verdict(example, tmp_path):
    example.do("Figure as SVG", path := tmp_path / "figure.svg")
    assert {example.stage.verdict.title.text(), "Densities of crosses", "log odds"} <= words(path)
    assert "validation" not in words(path)
    images = ElementTree.parse(path).iter(f"{SVG}image")
    links = [each.get("{http://www.w3.org/1999/xlink}href") for each in images]
    sizes = [Image.open(io.BytesIO(base64.b64decode(each.split(",")[1]))).size for each in links]
    assert max(map(min, sizes)) >= 64
    # Readers look for the usual prefix.
    assert "xlink:href" in path.read_text("utf-8")
    choose_option(example, "With the training curves")
    example.do("Figure as SVG", path)
    assert {"validation", "log odds"} <= words(path)


def numbers(text):
    return [float(each) for each in re.findall(r"-?[\d.]+(?:e[-+]?\d+)?", text)]


def anchors(element, clips, to_page=None, rooms=()):
    """A point of each text, picture and line on the page, and the boxes that clip it there."""
    given = numbers(element.get("transform", "1 0 0 1 0 0"))
    to_page = QTransform(*[1, 0, 0, 1, *given][-6:]) * (to_page or QTransform())
    if clip := element.get("clip-path"):
        rooms = (*rooms, to_page.mapRect(clips[clip[5:-1]]))
    if element.tag in (f"{SVG}text", f"{SVG}image"):
        yield to_page.map(box_of(element).center() + QPointF(2, -2)), rooms
    elif element.tag == f"{SVG}polyline":
        yield to_page.map(box_of(element).center()), rooms
    for child in element:
        yield from anchors(child, clips, to_page, rooms)


def box_of(shape):
    if outline := shape.get("d") or shape.get("points"):
        return QPolygonF(
            [QPointF(*xy) for xy in np.reshape(numbers(outline), (-1, 2))]
        ).boundingRect()
    return QRectF(*(float(shape.get(name, 0)) for name in ("x", "y", "width", "height")))


def test_an_svg_clips_nothing_away_that_is_shown(example):
    """Qt's own reader ignores clipping, so it would not notice."""
    example.do("Side by side")
    root = ElementTree.fromstring(figure_svg(example.window.image_tab, FigureSize(1920), [CURVES]))
    clips = {each.get("id"): box_of(each[0]) for each in root.iter(f"{SVG}clipPath")}
    assert len(clips) == len(list(root.iter(f"{SVG}clipPath")))
    found = list(anchors(root, clips))
    assert len(found) > 40 and all(room.contains(at) for at, rooms in found for room in rooms)
    assert all(text.get("font-family").endswith("sans-serif") for text in root.iter(f"{SVG}text"))


def test_no_tab_has_buttons_in_its_figure_and_the_window_stays_as_it_was(example, tmp_path):
    for tab in example.window.TABS:
        example.do(tab)
        view = example.window.view(tab)
        labels = {each.text() for each in view.findChildren(QLabel) if each.isVisible()}
        pressed = (*view.findChildren(QPushButton), *view.findChildren(QToolButton))
        buttons = {each.text() for each in pressed if each.isVisible()}
        before = layout_of(view)
        svg = figure_svg(view, FigureSize(1920, 1080))
        # A table's headings and a legend may have some of their words.
        assert not words(io.BytesIO(svg)) & (buttons - labels - {"", "Test", "Validation"}), tab
        example.wait()
        assert layout_of(view) == before, tab


def test_export_and_copy_have_the_size_that_was_chosen(example, tmp_path):
    example.do("Figure as PNG", path := tmp_path / "figure.png")
    assert Image.open(path).size == (1920, 1080)
    example.answer("700 x 900")
    choose_option(example, "Another size…")
    example.do("Copy figure")
    example.do("Figure as PNG", path)
    assert QApplication.clipboard().image().size() == QSize(700, 900)
    assert np.array_equal(pixels(QApplication.clipboard().image()), pixels(QImage(path)))
    example.answer("99999 x 2")
    choose_option(example, "Another size…")
    assert "Write a size" in example.notice and example.window.figures.size == (700, 900)
    assert example.window.memory.value("figure") == "700 × 900"


def test_a_long_page_is_whole_in_its_figure(example, tmp_path):
    example.do("Results")
    page = example.window.view("Results").page
    assert page.verticalScrollBar().maximum() > 0
    page.verticalScrollBar().setValue(40)
    choose_option(example, "Whole page\t1920")
    example.do("Figure as SVG", path := tmp_path / "page.svg")
    assert {"Run 1", "WHEN TO SAY UNSURE"} <= words(path)
    assert page.verticalScrollBar().value() == 40


def test_the_replay_is_a_gif_of_the_chosen_size(example, tmp_path):
    example.window.figures.size = FigureSize(320, 180)
    example.do("Replay as GIF", path := tmp_path / "replay.gif")
    example.qtbot.waitUntil(path.exists, timeout=120_000)
    with Image.open(path) as animation:
        assert animation.size == (320, 180) and animation.n_frames > 15
    assert example.training.replayed is None


def test_the_playground_has_a_replay_of_its_own(user, tmp_path):
    user.window.figures.size = FigureSize(320, 180)
    user.do("Replay as GIF", path := tmp_path / "replay.gif")
    assert "Train first" in user.notice
    user.do("Mathematics")
    user.click(user.window.view("Mathematics").topics.buttons["playground"])
    user.do("Replay as GIF", path)
    user.qtbot.waitUntil(path.exists, timeout=120_000)
    with Image.open(path) as animation:
        assert animation.n_frames > 15


@pytest.mark.parametrize(
    ("text", "size"),
    [
        *((text, (1600, 900)) for text in ("1600x900", " 1600 × 900 px", "1600*900", "1600, 900")),
        ("1200", (1200, None)),
        *((text, None) for text in ("", "16:9", "1600 x", "-1600x900", "9000x900", "1.600x900")),
    ],
)
def test_sizes_as_people_type_them(text, size):
    assert read_size(text) == size


def plotted(qtbot):
    qtbot.addWidget(view := holding(column(plot := Plot())))
    view.show()
    return view, plot


def as_image(svg):
    return QImage.fromData(svg, "SVG")


def test_lines_grow_with_the_figure(qtbot):
    view, plot = plotted(qtbot)
    line = plot.line(np.arange(2), np.ones(2), QColor("red"), 4)

    def thickness(image):
        return red(image)[:, image.width() // 2].sum()

    for draw in (figure_image, lambda *given: as_image(figure_svg(*given))):
        small, large = (thickness(draw(view, FigureSize(n, n // 2))) for n in (800, 2400))
        assert small >= 3 and large == pytest.approx(3 * small, abs=3)
    groups = ElementTree.fromstring(figure_svg(view, FigureSize(1000, 500))).iter(f"{SVG}g")
    stroked = [shape for group in groups if group.get("stroke") != "none" for shape in group]
    assert stroked and "non-scaling-stroke" not in {each.get("vector-effect") for each in stroked}
    assert line.opts["pen"].widthF() == 4


@pytest.mark.parametrize("sizes", [9, np.array([6, 12, 18])])
def test_dots_are_in_an_svg_as_in_a_png(qtbot, sizes):
    view, plot = plotted(qtbot)
    plot.dots(np.arange(3), np.arange(3), QColor("red"), sizes)
    size = FigureSize(1200, 675)
    drawn, shown = red(as_image(figure_svg(view, size))), red(figure_image(view, size))
    assert (drawn & shown).sum() > 0.75 * (drawn | shown).sum()
