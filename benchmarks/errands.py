"""The jobs other than training and classifying, as a part of `everything.py`.

Each is timed from an empty feature cache and again from the one that it left. The window has read
its images on opening them, so it has one figure. A dash is a job that an interface does not have.
"""

import json
import os
import sys
from pathlib import Path

from floors import decode, floors, search_floor
from timing import from_window, print_table, run_timed, timed

from classifire.workspace.tasks.request import Mode
from llmm_core import Cache, load, open_data, preset, train
from llmm_core.classifier.overlay import overlay
from llmm_core.data.audit.check import check
from llmm_core.detection.batch import BoxFinder
from llmm_core.experiments.crossval import cross_validate
from llmm_core.experiments.sweep import sweep
from llmm_core.progress import finish
from llmm_core.threads import map_threads

SIZES = 10, 1500
FOLDS, STEPS = 5, [4, 16]
VARY = f"steps={STEPS[0]},{STEPS[1]}"


def in_window(folder, model, detector):
    """In a process of its own: the seconds of each job that the window has."""
    from window import Driver

    driver = Driver(Path(folder))
    session, file = driver.session, next(Path(folder).glob("*/*"))

    def seconds(act):
        return driver.timed(act, lambda: session.idle)

    found = {"check": seconds(session.documents.check)}
    session.sweeps.plan.vary("training.steps", alone=True)
    session.sweeps.plan.set_values("training.steps", STEPS)
    found["sweep"] = seconds(session.sweeps.sweep)
    seconds(lambda: session.documents.open(Path(model)))
    seconds(lambda: session.viewer.set_mode(Mode.EVIDENCE))
    found["explain"] = seconds(lambda: session.viewer.show(file))
    seconds(lambda: session.documents.open(Path(detector)))
    found["detect"] = seconds(lambda: session.predictions.add([Path(folder)]))
    assert session.predictions.complete
    print(json.dumps(found), flush=True)
    os._exit(0)


def errands(folder, model, detector, out):
    """By command: its floor, its call in Python, and its arguments."""
    data, classifier, finder = open_data(folder), load(model), load(detector)
    files = data.train.files
    cold, warm, classifying = floors(classifier, files)
    decoding = timed(lambda: map_threads(decode, files))
    return {
        "check": (decoding, lambda: finish(check(data, Cache())), [folder]),
        "evaluate": (classifying, lambda: classifier.evaluate(data), [model, folder]),
        "explain": (
            classifying / len(files),
            lambda: overlay(classifier.explain(files[0])),
            [model, files[0], "--out", out / "why.png", "--force"],
        ),
        "crossval": (
            decoding + (FOLDS - 1) * warm,
            lambda: finish(cross_validate(data, preset(), folds=FOLDS)),
            [folder, "--folds", FOLDS],
        ),
        "sweep": (
            cold,
            lambda: finish(sweep(data, preset(), {"steps": STEPS})),
            [folder, "--vary", VARY],
        ),
        "detect": (
            decoding + len(files) * search_floor(finder.windows, files[0]),
            lambda: list(BoxFinder.like(finder).predict_files(files)),
            [detector, folder],
        ),
        "extract": (decoding, None, [folder, "--out", out / "features", "--force"]),
    }


def print_errands(bench):
    detector, rows = bench.scratch / "detector.llmm", []
    crops = bench.photos(40, 2, (64, 64))
    (crops / "class0").rename(crops / "background")
    train(crops, "detector").save(detector)
    for images in SIZES:
        folder = bench.photos(images, 2)
        train(folder).save(bench.model)
        window = from_window(__file__, folder, bench.model, detector)
        jobs = errands(folder, bench.model, detector, bench.scratch)
        for name, (floor, call, arguments) in jobs.items():
            bench.chill()
            command = [run_timed(["-m", "classifire", name, *arguments])[0] for _ in range(2)]
            bench.chill()
            python = [timed(call) for _ in range(2 if call else 0)]
            columns = [floor], python, command, [window[name]] if name in window else []
            cells = (" / ".join(f"{s:.2f}" for s in seconds) or "–" for seconds in columns)
            rows.append([f"{images:,}", f"`{name}`", *cells])
    header = "Floor, s", "Python, cold / warm", "Command, cold / warm", "Window"
    print_table(["Images", "Job", *header], rows)


if __name__ == "__main__":
    in_window(*sys.argv[1:])
