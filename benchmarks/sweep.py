"""A sweep of 12 model settings beside its floor: one extraction and 12 trainings.

    python benchmarks/sweep.py [DATA]

Each side begins with an empty feature cache, measures its models and counts the images that it
describes.
"""

import sys
import tempfile
import time
from unittest import mock

import cv2
from timing import data_folder, print_table

from llmm_core import Cache, learn, open_data, preset
from llmm_core.classifier.preparation import prepare
from llmm_core.experiments.rows import metrics_of
from llmm_core.experiments.sweep import combinations, sweep
from llmm_core.features import extraction
from llmm_core.progress import finish
from llmm_core.training.step import Steering

VARY = {"model.densities": [2, 4, 8, 16], "training.steps": [5, 10, 20]}
REPEATS = 3


def floor(data, cache, vary):
    prepared = finish(prepare(data, preset(), cache=cache))
    for settings in combinations(preset(), vary):
        metrics_of(finish(learn(prepared, settings, steering=Steering())).evaluations)


def swept(data, cache, vary):
    finish(sweep(data, preset(), vary, cache=cache))


def measure(job, data, vary=VARY):
    """The seconds, and the number of extractions of the whole data."""
    calls, describe = [], extraction.describe

    def counted(*arguments):
        calls.append(1)
        return describe(*arguments)

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(extraction, "describe", counted),
    ):
        start = time.perf_counter()
        job(data, Cache(folder), vary)
        seconds = time.perf_counter() - start
    images = sum(len(part) for part in vars(data).values() if part)
    return seconds, len(calls) / images / len(preset().features)


def main():
    cv2.setNumThreads(1)
    data = open_data(sys.argv[1] if len(sys.argv) > 1 else data_folder() / "steel-defects")
    measure(swept, data, {"training.steps": [1]})
    rounds = [[measure(job, data) for job in (floor, swept)] for _ in range(REPEATS)]
    results = [min(times) for times in zip(*rounds, strict=True)]
    print_table(
        ["", "Seconds", "Extractions", "Ratio"],
        (
            [name, f"{seconds:.2f}", f"{extractions:.2f}", f"{seconds / results[0][0]:.2f}"]
            for name, (seconds, extractions) in zip(
                ("One extraction and 12 trainings", "Sweep"), results, strict=True
            )
        ),
    )


if __name__ == "__main__":
    main()
