"""The live camera's frame rate and lag in the real window, beside the model's own rate.

    python benchmarks/camera.py [PRESET ...]

A video plays in the camera's place, and the model is trained on the steel defects' six classes.
Without a screen, run it under xvfb-run or with QT_QPA_PLATFORM=offscreen.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import best_seconds, data_folder, print_table

SECONDS = 10


def spin(seconds: float) -> None:
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def measure(model: Path, mode: str) -> list[str]:
    from classifire.views.app import launch

    window = launch(model)
    window.resize(1280, 720)
    while not (window.session.workspace.result and window.session.backstage.idle):
        spin(0.1)
    window.session.navigation.show_camera()
    view = window.view(window.tab)
    view.modes.buttons[mode].click()
    view.turn_on(data_folder() / "bottles.mp4")
    camera, lags = view.camera, []
    while not (camera.problem or view.bars.bars):
        spin(0.1)

    def note() -> None:
        # Only a frame that has reached the screen counts.
        view.pane.canvas.repaint()
        lags.append(time.monotonic() - camera.sight.frame.time)

    camera.saw.connect(note)
    begun = time.process_time()
    spin(SECONDS)
    used, quarter = time.process_time() - begun, len(lags) // 4
    rate, frame = len(lags) / SECONDS, camera.sight.frame.pixels
    early, late = statistics.median(lags[:quarter]), statistics.median(lags[-quarter:])
    predictor = window.session.workspace.result.predictor
    window.close()
    own = 1 / best_seconds(lambda: predictor.predict(frame))
    times = early, late, used / (rate * SECONDS)
    return [f"{rate:.1f}", f"{own:.1f}", *(f"{1000 * each:.0f}" for each in times)]


def main(presets: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
        from PySide6.QtWidgets import QApplication

        from llmm_core import train

        _application, rows = QApplication([]), []
        for name in presets:
            model = Path(folder) / f"{name}.llmm"
            train(data_folder() / "steel-defects" / "train", name).save(model)
            rows += [[name, mode, *measure(model, mode)] for mode in ("alignment", "evidence")]
    rates = "Frames a second", "`predict` alone"
    lags = "Lag at first (ms)", "Lag at the end (ms)", "Processor time a frame (ms)"
    print_table(["Preset", "Overlay", *rates, *lags], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["accurate", "deep"])
