"""Sorting, defects, marks, large pictures, videos and export, as a part of `everything.py`.

Each job is timed from its files to its result, with an empty feature cache. Python and the window
have done their imports and loaded their kernels, and the command is a whole process.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from timing import from_window, print_table, run_timed, timed

from llmm_core import Cache, finish, load, open_data, suggest, suspects, train
from llmm_core.batches.running import Predicted, run_batch
from llmm_core.batches.watching import watch_batch
from llmm_core.data.marks.files import with_marks
from llmm_core.encoding.store import FeatureStore
from llmm_core.settings_text import resolve_settings

DETAIL, FRAME_RATE, MARKED = "image.detail=24", 25, 5


class InPython:
    """Each job takes its input, a model where it needs one, and a name for what it writes."""

    def suggest(self, folder, _model, _out):
        suggest(folder)

    def suspects(self, folder, _model, _out):
        suspects(folder)

    def anomaly(self, folder, _model, _out):
        train(folder, "anomaly")

    def marks(self, folder, _model, _out):
        train(with_marks(open_data(folder), marks_of(folder)))

    def tiles(self, folder, _model, _out):
        train(folder, resolve_settings("accurate", None, [DETAIL]))

    def predict(self, path, model, out):
        finish(run_batch(load(model), [path], out.with_suffix(".csv"), every=every(path)))

    def watch(self, folder, model, out):
        with closing(watch_batch(load(model), [folder], out.with_suffix(".csv"))) as work:
            list(islice((each for each in work if isinstance(each, Predicted)), count(folder)))

    def export(self, _path, model, out):
        load(model).export(out.with_suffix(".onnx"))


class InWindow:
    """The same jobs, as a user does them. Each returns when its result is on the screen."""

    def __init__(self):
        from window import Driver

        self.driver = Driver(None)
        self.session, self.window = self.driver.session, self.driver.window

    def do(self, act, condition=lambda: True):
        self.driver.timed(act, lambda: self.session.idle and condition())

    def open(self, path):
        self.do(partial(self.session.documents.open, path))

    def train(self, preset, *changes):
        self.session.workspace.update(settings=resolve_settings(preset, None, changes))
        self.do(self.session.training.train)
        assert self.session.workspace.result

    def suggest(self, folder, _model, _out):
        self.open(folder)
        self.do(lambda: None, lambda: self.session.sorter.whole)

    def suspects(self, folder, _model, _out):
        from classifire.workspace.sorting.suspects import SuspectReview

        self.open(folder)
        session = self.session
        review = SuspectReview(
            session.workspace, session.sorter, session.answers, session.new_lane()
        )
        self.do(partial(session.sorter.attend, True), lambda: session.sorter.whole)
        self.do(review.rank, lambda: review.ranking)

    def anomaly(self, folder, _model, _out):
        from PySide6.QtWidgets import QPushButton

        self.open(folder)
        buttons = self.window.findChildren(QPushButton)
        self.do(next(each for each in buttons if "good parts" in each.text()).click)
        if not self.session.workspace.result:
            self.train("anomaly")

    def tiles(self, folder, _model, _out):
        self.open(folder)
        self.train("accurate", DETAIL)

    def predict(self, path, model, _out):
        self.open(model)
        self.do(partial(self.session.predictions.add, [path], every(path) or 1))
        assert self.session.predictions.complete

    def watch(self, folder, model, _out):
        self.open(model)
        workspace, predictions = self.session.workspace, self.session.predictions
        self.do(
            partial(self.session.inbox.watch, folder),
            lambda: len(workspace.project.new_images) == count(folder) and predictions.complete,
        )
        self.session.inbox.stop()

    def export(self, _path, model, out):
        self.open(model)
        self.window.commands.target = lambda *_: out.with_suffix(".onnx")
        self.do(self.window.commands.export_model)


def by_command(job, path, model, out):
    table, learn = ["--out", out.with_suffix(".csv")], ["train", path, "--out", out]
    arguments = {
        "suggest": ["suggest", path, *table],
        "suspects": ["suspects", path, *table],
        "anomaly": [*learn, "--preset", "anomaly"],
        "marks": [*learn, "--marks", marks_of(path)],
        "tiles": [*learn, "--set", DETAIL],
        "predict": [
            "predict",
            model,
            path,
            *table,
            *(["--every", every(path)] * bool(every(path))),
        ],
        "watch": ["predict", model, path, "--watch"],
        "export": ["export", model, "--out", out.with_suffix(".onnx")],
    }[job]
    if job != "watch":
        return run_timed(["-m", "classifire", *arguments])[0]
    command, begun = [sys.executable, "-m", "classifire", *arguments], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        list(islice(process.stdout, 1 + count(path)))
        seconds = time.perf_counter() - begun
        process.terminate()
    return seconds


def every(path):
    return 0.2 if path.is_file() else None


def count(folder):
    return len(list(folder.rglob("*.jpg")))


def marks_of(folder):
    return folder.with_name(f"{folder.name}-marks")


def marked(folder):
    """With a square of "look here" on a few of its images."""
    mask = np.pad(np.full((120, 160), 255, np.uint8), ((60, 60), (80, 80)))
    marks_of(folder).mkdir(exist_ok=True)
    for file in sorted(folder.glob("*/*"))[:MARKED]:
        cv2.imwrite(str(marks_of(folder) / f"{file.stem}.png"), mask)
    return folder


def filmed(folder, seconds):
    """A video of 1280×720 pixels that shows another of the folder's photos each second."""
    path, size = folder.with_name(f"{seconds}.mp4"), (1280, 720)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FRAME_RATE, size)
    for file in sorted(folder.glob("*/*"))[:seconds]:
        photo = cv2.resize(cv2.imread(str(file)), size)
        for frame in range(FRAME_RATE):
            writer.write(np.roll(photo, 2 * frame, 1))
    writer.release()
    return path


def cases(bench):
    """Each job's title and name, its model, and its small and its large input."""
    few, many = bench.photos(20, 2), bench.photos(1500, 2)
    unsorted = [bench.photos(images, 1) / "class0" for images in (20, 1500)]
    parts = [bench.photos(images, 1, (640, 480)) / "class0" for images in (10, 200)]
    large = [bench.photos(6, 2, size) for size in ((1000, 750), (4000, 3000))]
    models = {name: bench.scratch / f"{name}.llmm" for name in ("accurate", "deep", "anomaly")}
    for name, path in models.items():
        train(parts[0] if name == "anomaly" else few, name).save(path)
    accurate, deep, anomaly = models.values()
    return [
        ("Sort 20 / 1,500 photos", "suggest", accurate, unsorted),
        ("Find wrong labels among 20 / 1,500", "suspects", accurate, [few, many]),
        ("Learn 10 / 200 good parts", "anomaly", anomaly, parts),
        ("Judge 10 / 200 parts", "predict", anomaly, parts),
        ("Train with marks on 20 / 1,500", "marks", accurate, [marked(few), marked(many)]),
        ("Train in tiles on six of 0.75 / 12 megapixels", "tiles", accurate, large),
        ("Classify a video of 4 / 120 s", "predict", accurate, [filmed(many, s) for s in (4, 120)]),
        ("Watch a folder that has 20 / 1,500", "watch", accurate, [few, many]),
        ("Export `deep`", "export", deep, [few]),
    ]


def print_workflows(bench):
    rows = []
    for number, (title, job, model, inputs) in enumerate(cases(bench)):
        python, command = [], []
        for at, path in enumerate([inputs[0], *inputs]):
            out = bench.scratch / f"{number}-{at}"
            bench.chill()
            python.append(timed(partial(getattr(InPython(), job), path, model, out)))
            bench.chill()
            command.append(by_command(job, path, model, out.with_name(f"{out.name}-command")))
        window = []
        if hasattr(InWindow, job):
            bench.chill()
            window = from_window(__file__, job, model, inputs[0], *inputs)
        # The first run of each only warms up.
        cells = (" / ".join(f"{s:.1f}" for s in each[1:]) for each in (python, command, window))
        rows.append([title, *(cell or "–" for cell in cells)])
    print_table(["Job, small / large", "Python, s", "Command, s", "Window, s"], rows)


def in_window(job, model, *inputs):
    """In a process of its own."""
    user, seconds, caches = InWindow(), [], Path(os.environ["CLASSIFIRE_CACHE"])
    for at, path in enumerate(inputs):
        user.session.workspace.store = FeatureStore(Cache(caches / f"window-{at}"))
        seconds.append(
            timed(partial(getattr(user, job), Path(path), Path(model), caches / str(at)))
        )
    print(json.dumps(seconds), flush=True)
    os._exit(0)


if __name__ == "__main__":
    in_window(*sys.argv[1:])
