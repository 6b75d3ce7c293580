"""Make the pictures of the README and the manual from the example and from drawn scenes.

python scripts/screenshots.py
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SIZE = 1360, 820


def write_scenes(folder: Path) -> Path:
    """Rings and stars among lines, and the table of their boxes."""
    import cv2
    import numpy as np

    folder.mkdir()
    random, rows = np.random.default_rng(0), ["file,label,x,y,width,height"]
    for name in (f"{number:02}.png" for number in range(20)):
        tint = random.integers(40, 130, (3, 4, 3), np.uint8)
        picture = cv2.resize(tint, (600, 400), interpolation=cv2.INTER_CUBIC)
        for start, end in random.integers(0, (600, 400), (14, 2, 2)).tolist():
            cv2.line(picture, start, end, random.integers(90, 190, 3).tolist(), 3, cv2.LINE_AA)
        for cell in random.permutation(6)[:5].tolist():
            label, side = random.choice(["ring", "star"]), int(random.integers(100, 160))
            x, y = random.integers(20, 200 - side, 2) + 200 * np.array([cell % 3, cell // 3])
            corners = 60 if label == "ring" else 10
            radii = np.resize([1, 1 if label == "ring" else 0.42], corners) * (side / 2 - 6)
            angles = np.arange(corners) * 2 * np.pi / corners
            points = radii[:, None] * np.stack([np.sin(angles), -np.cos(angles)], 1)
            outline = (points + np.add((x, y), side / 2)).round().astype(np.int32)
            cv2.polylines(
                picture, [outline], True, random.integers(170, 256, 3).tolist(), 9, cv2.LINE_AA
            )
            rows.append(f"{name},{label},{x},{y},{side},{side}")
        cv2.imwrite(str(folder / name), picture)
    (table := folder / "Rings and stars.csv").write_text("\n".join(rows))
    return table


def write_pile(folder: Path, files: Sequence[Path]) -> dict[Path, str]:
    """Copies of some of the files in one folder, and the true class of each copy."""
    folder.mkdir()
    chosen = Random(0).sample(files, 150)
    return {
        Path(shutil.copy(file, folder / f"{number:03}{file.suffix}")): file.parent.name
        for number, file in enumerate(chosen)
    }


def main() -> None:
    from PIL import ImageQt
    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    from classifire.views.app import launch
    from classifire.views.kit.theme import Theme
    from classifire.workspace.sorting.board import Way
    from classifire.workspace.tasks.request import Mode, Tab

    application = QApplication([])
    window = launch(None)
    window.resize(*SIZE)
    # Without a screen, the columns would be those of a small one.
    window.centralWidget().setSizes([240, SIZE[0] - 530, 290])
    session, viewer = window.session, window.session.viewer

    def settle() -> None:
        for _ in range(5):
            while not session.idle:
                application.processEvents()
                time.sleep(0.01)
            application.processEvents()
            application.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def do(*acts: Callable[[], object]) -> None:
        for act in acts:
            settle()
            act()
        settle()

    def shoot(name: str, tab: Tab | None = None) -> None:
        """One tab, or else the whole window."""
        window.notices.dismiss()
        window.setFocus()
        settle()
        picture = ImageQt.fromqpixmap((window.view(tab) if tab else window).grab()).convert("RGB")
        picture.save(FOLDER / f"{name}.jpg", quality=80, subsampling=0, optimize=True)

    def most_evident(label: str) -> Path:
        """Of a class's test images, the familiar one that the model is surest of."""
        result = session.workspace.result
        test = result.evaluations["test"]
        odds = test.scores - test.scores.mean(1, keepdims=True)
        ranked = test.data.subset((-odds[:, test.classes.index(label)]).argsort()).files
        return next(file for file in ranked if result.predictor.predict(file).status == "ok")

    dark, light = (partial(window.set_theme, theme) for theme in (Theme.DARK, Theme.LIGHT))
    examples = {title: act for task in session.tasks for title, act in task.examples().items()}
    FOLDER.mkdir(parents=True, exist_ok=True)
    do(light, partial(viewer.set_comparing, True))
    shoot("points")
    do(partial(viewer.set_comparing, False))
    do(dark, session.training.train, partial(viewer.set_mode, Mode.EVIDENCE))
    viewer.show(most_evident("face"))
    settle()
    viewer.select(0, int(viewer.scene.panels[0].judgement.evidence.argmax()))
    window.images.grid.scroll_to_current()
    shoot("window")
    viewer.show(most_evident("aeroplane"))
    do(light, partial(viewer.set_mode, Mode.ALIGNMENT), partial(viewer.set_comparing, True))
    shoot("alignment", Tab.IMAGE)
    do(partial(session.navigation.show, Tab.DENSITIES))
    shoot("densities", Tab.DENSITIES)
    do(window.view(Tab.DENSITIES).views.buttons["many images"].click)
    shoot("many", Tab.DENSITIES)
    do(partial(session.navigation.show, Tab.RESULTS))
    shoot("results", Tab.RESULTS)
    with tempfile.TemporaryDirectory() as folder:
        drawn = session.workspace.catalogue.splits.train.files
        truth = write_pile(pile := Path(folder, "Unsorted"), drawn)
        do(partial(session.documents.open, pile))
        sorting = window.view(Tab.SORT)
        do(partial(session.sorter.label, dict(islice(truth.items(), 45))))
        do(sorting.ways.buttons[Way.CLASSES].click)
        shoot("sorting")
        do(examples["Synthetic parts with defects"], session.training.train)
        tests = session.workspace.catalogue.splits.test.files
        viewer.show(next(file for file in tests if file.parent.name == "scratch"))
        window.images.grid.scroll_to_current()
        shoot("defects", Tab.IMAGE)
        session.documents.open(write_scenes(Path(folder, "Shapes")))
        do(dark, session.training.train)
        viewer.show(session.workspace.catalogue.first_file)
        window.images.grid.scroll_to_current()
        shoot("boxes", Tab.IMAGE)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as private:
        os.environ.update(XDG_CONFIG_HOME=private, XDG_DATA_HOME=private, QT_SCALE_FACTOR="1.25")
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        main()
