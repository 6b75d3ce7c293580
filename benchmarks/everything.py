"""Every job through Python, the command line and the window, beside its floor.

    python benchmarks/everything.py [small] [scale] [classes] [steps] [jobs] [errands] [workflows]

A floor is the time that cannot be avoided: decoding the files (reduced, on all cores), and the
model's matrix products at the rate of one large product. Cold means an empty feature cache.
Python is timed with its imports done; the command is a whole process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import cv2
import psutil
from errands import print_errands
from floors import decode, floors, print_steps
from inputs import write_photos
from timing import best_seconds, from_window, print_table, run_timed, timed
from workflows import print_workflows

from llmm_core import load, open_data, train
from llmm_core.settings_text import resolve_settings

SECTIONS = "small", "scale", "classes", "steps", "jobs", "errands", "workflows"
BASELINE = "thesis-baseline"
#: The images, classes and pixels of each case, then its preset and changes.
CASES = {
    "10 images": ((10, 2), "accurate"),
    "1,500 images": ((1500, 2), "accurate"),
    "15,000 images": ((15_000, 2), "accurate"),
    "1,500 in 100 classes": ((1500, 100), "accurate"),
    "500 thumbnails": ((500, 2, (32, 32)), "accurate"),
    "20 of 24 megapixels": ((20, 2, (6000, 4000)), "accurate"),
    "500, 1 density": ((500, 2), BASELINE, "densities=1"),
    "500, 512 densities": ((500, 2), BASELINE, "densities=512", "steps=100"),
}


def in_window(folder, preset, *changes):
    """In a process of its own: seconds for Train cold and warm, and for dropping the folder."""
    from window import Driver

    driver, seconds = Driver(Path(folder)), []
    session = driver.session
    for _ in range(2):
        session.workspace.update(settings=resolve_settings(preset, None, changes))
        seconds.append(driver.timed(session.training.train, lambda: not session.training.running))
    driver.until(lambda: session.idle)
    drop = driver.timed(lambda: session.predictions.add([Path(folder)]), lambda: session.idle)
    assert session.predictions.complete
    print(json.dumps([*seconds, drop]), flush=True)
    os._exit(0)


class Bench:
    def __init__(self, scratch):
        self.scratch, self.model = scratch, scratch / "model.llmm"
        os.environ.update(CLASSIFIRE_CACHE=str(scratch / "cache"), QT_QPA_PLATFORM="offscreen")
        os.environ.update(XDG_CONFIG_HOME=str(scratch), XDG_DATA_HOME=str(scratch))
        for preset in ("accurate", BASELINE):
            train(self.photos(10, 2), preset).explain(next(self.photos(10, 2).glob("*/*")))

    def photos(self, *shape):
        folder = self.scratch / "-".join(map(str, shape))
        return folder if folder.exists() else write_photos(folder, *shape)

    def chill(self):
        """A new cache. Deleting the old one now would slow the file system for the next run."""
        os.environ["CLASSIFIRE_CACHE"] = tempfile.mkdtemp(dir=self.scratch)

    def training(self, folder, preset="accurate", *changes):
        options = [word for change in changes for word in ("--set", change)]
        return [
            "-m",
            "classifire",
            "train",
            folder,
            "--out",
            self.model,
            "--force",
            "--preset",
            preset,
            *options,
        ]

    def jobs(self):
        rows = []
        for name, (shape, preset, *changes) in CASES.items():
            folder, settings = self.photos(*shape), resolve_settings(preset, None, changes)
            files = open_data(folder).train.files
            self.chill()
            command = [run_timed(self.training(folder, preset, *changes))[0] for _ in range(2)]
            command.append(run_timed(["-m", "classifire", "predict", self.model, folder])[0])
            self.chill()
            python = [timed(lambda f=folder, s=settings: train(f, s)) for _ in range(2)]
            python.append(timed(lambda f=files: list(load(self.model).predict_files(f))))
            self.chill()
            window = from_window(__file__, "--window", folder, preset, *changes)
            columns = floors(load(self.model), files), python, command, window
            for job, *seconds in zip(
                ("train, cold", "train, warm", "classify"), *columns, strict=True
            ):
                rows.append(
                    [name, job, *(f"{s:.2f}" for s in seconds), f"{seconds[1] / seconds[0]:.1f}×"]
                )
        print_table(
            ["Input", "Job", "Floor, s", "Python", "Command", "Window", "Python / floor"], rows
        )

    def steps(self):
        folder = self.photos(1500, 15)
        print_steps(train(folder), open_data(folder).train.files[::15], self.scratch)

    def errands(self):
        print_errands(self)

    def workflows(self):
        print_workflows(self)

    def classes(self):
        rows, least = [], None
        for classes in (30, 300):
            command = self.training(self.photos(3 * classes, classes))
            seconds = min(self.processor_seconds(command) for _ in range(2))
            least = least or seconds
            rows.append([classes, f"{seconds:.1f}", f"{seconds / least:.1f}×"])
        print_table(["Classes of three images", "Processor time, s", "Of the first"], rows)

    def processor_seconds(self, command):
        self.chill()
        before = os.times()
        run_timed(command)
        return sum(os.times()[2:4]) - sum(before[2:4])

    def watched(self, images, cores):
        """The seconds and the peak memory of a cold training on so many cores."""
        command = [sys.executable, *map(str, self.training(self.photos(images, 15)))]
        self.chill()
        # Or the last run's gigabytes would be written during this one.
        os.sync()
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        process.cpu_affinity(process.cpu_affinity()[:cores])
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.02)
        assert process.returncode == 0
        return time.perf_counter() - start, peak

    def scale(self):
        rows, least = [], None
        for images in (1500, 15_000):
            runs = [[self.watched(images, cores) for cores in (2, 1)] for _ in range(2)]
            (two, memory), (one, _) = map(min, zip(*runs, strict=True))
            least = least or two
            figures = f"{two:.1f}", f"{two / least:.1f}×", f"{one:.1f}", f"{one / two:.2f}×"
            rows.append([f"{images:,}", *figures, f"{memory / 1e9:.2f}"])
        header = "Two cores, s", "Of the first", "One core, s", "Two are faster by"
        print_table(["Images in 15 classes", *header, "GB, apart from mapped files"], rows)

    def small(self):
        run_timed(self.training(self.photos(10, 2)))
        image, photo = (next(self.photos(*s).glob("*/*")) for s in ((10, 2), (2, 2, (4000, 3000))))
        classifier = load(self.model)

        def process(*arguments):
            return best_seconds(lambda: run_timed(arguments))

        imports, reduced = (
            process("-c", "import numpy, cv2, numba"),
            best_seconds(lambda: decode(photo)),
        )
        rows = [
            ("`classifire --help`", process("-m", "classifire", "--help"), "the imports", imports),
            (
                "`predict`, one image",
                process("-m", "classifire", "predict", self.model, image),
                "the imports",
                imports,
            ),
            (
                "`explain`, one image",
                process("-m", "classifire", "explain", self.model, image),
                "the imports",
                imports,
            ),
            (
                "Classifying 12 megapixels",
                best_seconds(lambda: classifier.predict(photo)),
                "decoding it reduced",
                reduced,
            ),
        ]
        cells = [
            [job, f"{1000 * own:.0f}", f"{name}, {1000 * floor:.0f}", f"{own / floor:.2f}×"]
            for job, own, name, floor in rows
        ]
        print_table(["Job", "ms", "Beside", "Ratio"], cells)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["--window"]:
        in_window(*sys.argv[2:])
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(Path(temporary))
        for section in sys.argv[1:] or SECTIONS:
            getattr(bench, section)()
