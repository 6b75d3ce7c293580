"""Make the pictures of the README and the manual from the example.

python scripts/screenshots.py
"""

import os
import tempfile
import time
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SIZE = 1360, 820


def main() -> None:
    from PIL import Image
    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    from classifire.views.app import launch

    application = QApplication([])
    window = launch(None)
    window.resize(*SIZE)
    session, viewer = window.session, window.session.viewer

    def settle() -> None:
        for _ in range(5):
            while not session.idle:
                application.processEvents()
                time.sleep(0.01)
            application.processEvents()
            application.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def do(*names: str) -> None:
        for name in names:
            settle()
            window.menus.actions[name].trigger()
        settle()

    def shoot(name: str) -> None:
        window.setFocus()
        settle()
        window.grab().save(str(path := FOLDER / f"{name}.png"))
        Image.open(path).save(path, optimize=True)

    def most_evident(label: str) -> Path:
        """Of a class's test images, the familiar one that the model is surest of."""
        result = session.workspace.result
        test = result.evaluations["test"]
        odds = test.scores - test.scores.mean(1, keepdims=True)
        ranked = test.data.subset((-odds[:, test.classes.index(label)]).argsort()).files
        return next(file for file in ranked if result.classifier.predict(file).status == "ok")

    FOLDER.mkdir(parents=True, exist_ok=True)
    do("Dark", "Train", "Evidence")
    viewer.show(most_evident("face"))
    settle()
    viewer.select(0, int(viewer.scene.panels[0].reading.evidence.argmax()))
    window.images.grid.scroll_to_current()
    shoot("window")
    viewer.show(most_evident("aeroplane"))
    do("Light", "Alignment", "Side by side")
    shoot("alignment")
    do("Densities")
    shoot("densities")
    do("Results")
    shoot("results")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as private:
        os.environ.update(XDG_CONFIG_HOME=private, XDG_DATA_HOME=private, QT_SCALE_FACTOR="1.25")
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        main()
