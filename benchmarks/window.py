"""The window beside an empty one and beside the command line, and how soon it answers.

    python benchmarks/window.py [DATA]

DATA is trained on with the default preset and with the thesis's baseline, each time from an
empty feature cache. Without a screen, run it under xvfb-run or with QT_QPA_PLATFORM=offscreen.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from timing import data_folder, from_window, print_table, run_timed

REPEATS = 5
MANY_IMAGES = 50_000

#: Each prints the time at which its window was first painted.
EMPTY = """
import os, time
import pyqtgraph
application = pyqtgraph.mkQApp()
window = pyqtgraph.PlotWidget()
window.resize(1280, 720)
window.show()
application.processEvents()
window.repaint()
print(time.time(), flush=True)
os._exit(0)
"""
OURS = """
import os, time
from classifire.views.app import launch, new_application
application = new_application()
window = launch(None)
window.repaint()
print(time.time(), flush=True)
while window.session.viewer.scene is None:
    application.processEvents()
    time.sleep(0.002)
print(time.time(), flush=True)
os._exit(0)
"""


def start_up() -> None:
    """Both sides from compiled bytecode, as after an installation."""
    bytecode = tempfile.TemporaryDirectory()
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode.name}

    def seconds(code: str) -> list[float]:
        begun = time.time()
        return [float(line) - begun for line in run_timed(["-c", code], compiled)[1].split()]

    pairs = [seconds(EMPTY) + seconds(OURS) for _ in range(REPEATS + 1)][1:]
    empty, up, picture = map(min, zip(*pairs, strict=True))
    rows = {"Empty PySide6 and pyqtgraph": empty, "Window up": up, "Example in view": picture}
    print_table(
        ["Start-up", "Seconds", "Ratio"],
        [[k, f"{s:.2f}", f"{s / empty:.2f}"] for k, s in rows.items()],
    )


class Driver:
    """A window in its event loop, with a timer that notes every stall."""

    def __init__(self, path: Path | None) -> None:
        from PySide6.QtCore import Qt, QTimer
        from PySide6.QtWidgets import QApplication

        from classifire.views.app import launch

        self.application = QApplication([])
        self.window = launch(path)
        self.window.resize(1280, 720)
        self.session, self.stall, self._tick = self.window.session, 0.0, time.perf_counter()
        self._timer = QTimer(interval=10, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._note)
        self._timer.start()
        self.until(lambda: self.session.idle)

    def _note(self) -> None:
        self.stall, self._tick = (
            max(self.stall, time.perf_counter() - self._tick),
            time.perf_counter(),
        )

    def until(self, condition) -> None:
        from PySide6.QtCore import QEventLoop

        while not condition():
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def timed(self, act, condition) -> float:
        """The seconds from `act` until `condition` holds and the window is painted."""
        self.stall = 0.0
        self._tick = begun = time.perf_counter()
        act()
        self.until(condition)
        self.application.processEvents()
        self.window.repaint()
        self._note()
        return time.perf_counter() - begun


def train_in_window(data: str, name: str) -> None:
    """In a process of its own: the time until the window is idle, and then that of Train."""
    begun = time.time()
    driver = Driver(Path(data))
    from llmm_core.registry import preset

    driver.session.workspace.update(settings=preset(name))
    ready = time.time() - begun
    seconds = driver.timed(
        driver.session.training.train, lambda: not driver.session.training.running
    )
    print(json.dumps([ready, seconds, driver.stall]), flush=True)
    os._exit(0)


def training(data: Path, scratch: Path) -> None:
    from llmm_core import open_data

    test = open_data(data, find_test=True).test
    given = ["--test", test.origin] if test else []
    rows = []
    for name in ("accurate", "thesis-baseline"):
        command = ["-m", "classifire", "train", data, *given, "--preset", name]
        lines, windows = [], []
        for _ in range(2):
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            lines.append(run_timed([*command, "--out", scratch / "m.llmm", "--force"])[0])
            shutil.rmtree(scratch / "cache")
            windows.append(from_window(__file__, "--train", data, name))
        (ready, seconds, stall), line = min(windows, key=lambda w: w[1]), min(lines)
        figures = f"{line:.1f}", f"{ready:.1f}", f"{seconds:.1f}", f"{seconds / line:.2f}"
        rows.append([name, *figures, f"{1000 * stall:.0f}"])
    header = (
        "Command (s)",
        "Window, until idle (s)",
        "Window, Train (s)",
        "Ratio",
        "Worst stall (ms)",
    )
    print_table(["Training", *header], rows)


def answers() -> None:
    from classifire.workspace.project.catalogue import Catalogue
    from classifire.workspace.tasks.request import Mode
    from llmm_core.classifier.overrides import changed
    from llmm_core.data.dataset import Splits
    from llmm_core.registry import preset

    driver, rows = Driver(None), []
    session, grid = driver.session, driver.window.images.grid
    workspace, viewer, trainer = session.workspace, session.viewer, session.training

    def measure(name: str, acts, condition=lambda: viewer.lane.idle) -> None:
        driver.until(lambda: session.idle)
        times = [1000 * driver.timed(act, condition) for act in acts]
        rows.append([name, f"{statistics.median(times):.0f}", f"{max(times):.0f}"])

    def each(act, values):
        return [lambda value=value: act(value) for value in values]

    files = list(workspace.catalogue.by_file)[5::30]
    # The wavelet detector finds fewer points than that in these pictures.
    crowded = {"points": ["random"], "count": 2000, "steps": 30}
    workspace.update(settings=changed(workspace.settings, crowded))
    measure("Slider, 2,000 patches", each(lambda size: workspace.set("sizes", size), range(7, 21)))
    assert len(viewer.scene.panels[0].places) == 2000
    for title, settings in (("2,000 patches", workspace.settings), ("accurate", preset())):
        workspace.update(settings=settings)
        driver.timed(trainer.train, lambda: session.idle)
        for mode in (Mode.ALIGNMENT, Mode.EVIDENCE):
            viewer.set_mode(mode)
            measure(f"Another image, {mode}, {title}", each(viewer.show, files))
            measure(f"Replay, {mode}, {title}", each(trainer.replay, range(0, 24, 2)))
            trainer.replay(None)
    cancels = []
    for size in (200, 210, 220):
        workspace.set("image.size", size)
        driver.timed(trainer.train, lambda: workspace.jobs.progress.done > 20)
        cancels.append(1000 * driver.timed(workspace.jobs.cancel, _workers_ended))
    rows.append(
        [
            "Cancel, until the worker ends",
            f"{statistics.median(cancels):.0f}",
            f"{max(cancels):.0f}",
        ]
    )
    # The same files under many spellings, so that each tile reads a thumbnail of its own.
    train, many = workspace.catalogue.splits.train, []
    for at in range(MANY_IMAGES):
        sample = train.samples[at % len(train)]
        detour = Path(*["..", sample.source.parent.name] * (at // len(train) % 8))
        many.append(replace(sample, source=sample.source.parent / detour / sample.source.name))
    catalogue = Catalogue(Splits(replace(train, samples=tuple(many))))
    workspace.data_changed.disconnect(session.documents.check)
    measure(f"List {MANY_IMAGES:,} images", [lambda: workspace.update(catalogue=catalogue)])
    bar = grid.verticalScrollBar()
    measure("Scroll them, a frame", each(bar.setValue, range(0, 12_000, 60)), lambda: True)
    measure(
        "Jump through them",
        each(bar.setValue, range(0, bar.maximum(), bar.maximum() // 50)),
        lambda: True,
    )
    print_table(["Answer", "Median (ms)", "Worst (ms)"], rows)
    os._exit(0)


def _workers_ended() -> bool:
    import threading

    return not any(thread.name == "classifire" for thread in threading.enumerate())


def main() -> None:
    data = Path(sys.argv[1]) if sys.argv[1:] else data_folder() / "caltech" / "faces-train.csv"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_CONFIG_HOME=scratch, XDG_DATA_HOME=scratch)
        os.environ.update(CLASSIFIRE_CACHE=f"{scratch}/cache", OPENCV_FOR_THREADS_NUM="1")
        start_up()
        subprocess.run([sys.executable, __file__, "--answers"], check=True)
        training(data, Path(scratch))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        train_in_window(*sys.argv[2:])
    elif sys.argv[1:2] == ["--answers"]:
        answers()
    else:
        main()
