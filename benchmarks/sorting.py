"""How soon Sort shows its first groups and answers a key, and the window's longest stall.

    python benchmarks/sorting.py [--images 2500 25000] [--preset accurate] [--photos FOLDER]

Each pile of generated photos opens with an empty feature cache. The first groups and the first
answers are timed with the preset as it is. The rest of the pile is then described at a small image
size, which saves minutes and gives the learner as many rows. `--photos` keeps the photos for the
next run. Without a screen, run it under xvfb-run or with QT_QPA_PLATFORM=offscreen.
"""

import argparse
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from inputs import write_photos
from timing import print_table
from window import Driver

CLASSES, ORIGINALS, ANSWERS = 5, 250, 24
CROP, SMALL_SIDE = (256, 192), 48


def write_pile(folder: Path, images: int) -> Path:
    """Different crops of some photos. A file's number tells its class."""
    pile, random = folder / f"pile of {images}", np.random.default_rng(0)
    if pile.exists():
        return pile
    if not (drawn := folder / "drawn").exists():
        write_photos(drawn, ORIGINALS, CLASSES)
    photos = [cv2.imread(str(drawn / f"class{n % CLASSES}" / f"{n}.jpg")) for n in range(ORIGINALS)]
    pile.mkdir()
    for number in range(images):
        photo = photos[number % ORIGINALS]
        x, y = random.integers(np.subtract(photo.shape[1::-1], CROP))
        cv2.imwrite(str(pile / f"{number}.jpg"), photo[y : y + CROP[1], x : x + CROP[0]])
    return pile


def measure(driver: Driver, pile: Path, preset_name: str) -> dict[str, tuple[float, float]]:
    """By action, the seconds until its result is painted, and the longest stall meanwhile."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    from classifire.workspace.sorting.board import Way
    from llmm_core.registry import preset

    session, window, figures = driver.session, driver.window, {}
    sorter, workspace = session.sorter, session.workspace

    def note(title: str, act, condition=lambda: sorter.settled, repeats: int = 1) -> None:
        runs = [(driver.timed(act, condition), driver.stall) for _ in range(repeats)]
        figures[title] = statistics.median(s for s, _ in runs), max(stall for _, stall in runs)

    def is_laid_out() -> bool:
        if window.tab != "Sort" or workspace.project.name != pile.name:
            return False
        tab = window.view("Sort")
        seen = (tab.grid.thumbnails.get(tile.source) is not None for tile in tab.grid.page())
        return tab.board.arrangement.described > 0 and not tab.board.busy and all(seen)

    def answer() -> None:
        tab = window.view("Sort")
        tab.bar.named.emit(f"class {int(tab.grid.current.source.stem) % CLASSES}")

    def go(way: Way) -> None:
        window.view("Sort").ways.buttons[way].click()

    def is_ready() -> bool:
        return sorter.settled and is_laid_out()

    session.documents.preferred = lambda _: preset(preset_name)
    note("Open, until the first groups", partial(session.documents.open, pile), is_laid_out)
    driver.timed(partial(go, Way.QUESTIONS), is_ready)
    note("An answer, while images are described", answer, is_ready, ANSWERS)
    smaller = partial(workspace.set, "image.size", SMALL_SIDE)
    note("Describe all, at a small size", smaller, lambda: sorter.whole and is_ready())
    grid = window.view("Sort").grid
    note("Ask me", partial(go, Way.QUESTIONS), is_ready)
    note("An answer, until the new suggestions", answer, is_ready, ANSWERS)
    note("Sure", partial(go, Way.SURE), is_ready)
    note("Confirm a page", partial(QTest.keyClick, grid, Qt.Key.Key_Return), is_ready, 5)
    note("More like this", window.view("Sort").alike.click, is_ready)
    note("Classes", partial(go, Way.CLASSES), is_ready)
    note("Select a class", grid.selectAll)
    note("Accept that class", grid.selection_accepted.emit)
    note("Select all", lambda: (grid.selectAll(), grid.selectAll()))
    note("Accept all", grid.selection_accepted.emit)
    note("Correct one, with all labelled", partial(correct, window.view("Sort")), repeats=5)
    note("Undo", workspace.undo.undo, repeats=5)
    return figures


def correct(tab) -> None:
    tile = tab.grid.page()[0]
    tab.grid.visit(tile.source)
    tab.bar.named.emit(next(n for n in tab.bar.names if n != tab.grid.caption(tile).text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[2500, 25_000])
    parser.add_argument("--preset", default="accurate")
    parser.add_argument("--photos", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("CLASSIFIRE_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[name] = str(Path(scratch) / name)
        piles = [write_pile(asked.photos or Path(scratch), images) for images in asked.images]
        driver = Driver(None)
        columns = [measure(driver, pile, asked.preset) for pile in piles]
        driver.window.close()
        driver.until(lambda: driver.session.idle)
    header = [f"{n:,}: {what}" for n in asked.images for what in ("seconds", "longest stall")]
    rows = ([title, *(f"{s:.2f}" for own in columns for s in own[title])] for title in columns[0])
    print_table(["Action", *header], rows)


if __name__ == "__main__":
    main()
