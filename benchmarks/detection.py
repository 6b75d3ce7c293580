"""The presets `detector` and `deep-detector`: their accuracy, their counts and their speed.

Name presets or sets to run only those: `python benchmarks/detection.py deep-detector raccoons`.

On the cars, it also times the search beside classifying each window alone, on all cores: once
through `Classifier.predict`, and once in batches, which leaves only the shared work.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from crowds import write_crowds
from timing import best_seconds, data_folder, print_table

from llmm_core import Cache, evaluate_boxes, find, finish, open_data, preset
from llmm_core.data.dataset import Splits
from llmm_core.detection.boxes import centres
from llmm_core.detection.sliding.lattice import Lattice, Windows
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.encoding.store import FeatureStore
from llmm_core.experiments.fitting import fit
from llmm_core.models.corpus import Corpus
from llmm_core.threads import map_threads

PRESETS = "detector", "deep-detector"
HEADER = [
    *("Test set", "Objects", "Average precision", "Recall at equal error", "Precision", "Recall"),
    *("Count on validation", "Count on test"),
]


def uiuc_rule(found, true):
    """(Δx / 0.25w)² + (Δy / 0.25h)² + (Δw / 0.25w)² ≤ 1, for the true box's w and h."""
    apart = (centres(found)[:, None] - centres(true)) / (true[:, 2:] / 4)
    wider = (found[:, None, 2] - true[:, 2]) / (true[:, 2] / 4)
    return 1 - np.square(apart).sum(-1) - np.square(wider)


def raccoons(_scratch):
    train, test = (open_data(data_folder() / "raccoons" / f) for f in ("train.csv", "test.csv"))
    return Splits(train.train), {"Raccoons": test}


def cars(_scratch):
    files = "train.csv", "boxes.csv", "boxes-scale.csv"
    train, one, many = (open_data(data_folder() / "uiuc-cars" / file) for file in files)
    return Splits(train.train), {"UIUC cars, one scale": one, "UIUC cars, many scales": many}


def cells(_scratch):
    data = open_data(data_folder() / "blood-cells")
    return replace(data, test=None), {"Blood cells": Splits(data.test)}


def crowds(scratch):
    data = open_data(write_crowds(scratch))
    return replace(data, test=None), {"Crowds": Splits(data.test)}


#: Each gives its training data, and its test sets by name.
SETS = {load.__name__: load for load in (raccoons, cars, cells, crowds)}


def row(name, test, validation):
    shares = test.equal_error_recall, test.precision, test.recall
    percents = ("–" if share is None else f"{100 * share:.1f} %" for share in shares)
    counts = (f"{own.found} / {own.objects}" for own in (validation, test))
    return name, test.objects, f"{test.average_precision:.3f}", *percents, *counts


def measure(preset_name, set_name, scratch):
    """Prints one set's figures, and returns the detector with a test image."""
    (data, tests), rows = SETS[set_name](scratch), []
    start = time.process_time()
    fitted = finish(fit(data, preset(preset_name), store=FeatureStore(Cache(scratch / "cache"))))
    trained = time.process_time()
    for title, test in tests.items():
        evaluation = evaluate_boxes(fitted.predictor, test)
        if set_name == "cars":
            evaluation = replace(evaluation, rule=uiuc_rule)
        for label in evaluation.classes:
            name = f"{title}, {label}" if len(evaluation.classes) > 1 else title
            held_out = fitted.evaluations["validation"].measures(label)
            rows.append(row(name, evaluation.measures(label), held_out))
    each = (time.process_time() - trained) / sum(len(test.train) for test in tests.values())
    print(f"{preset_name}: {trained - start:.0f} s of CPU time to train, {each:.2f} s an image\n")
    print_table(HEADER, rows)
    return fitted.predictor, next(iter(tests.values())).train.files[0]


def every_window(lattice, size):
    groups = []
    for tile in lattice.tiles(size):
        nodes = np.indices((tile.columns, tile.rows)).reshape(2, -1).T
        middles = (tile.x, tile.y) + nodes * lattice.stride * tile.scale
        for shape in range(len(lattice.shapes)):
            each = np.ones(len(nodes), np.int64)
            groups.append(Windows(middles, tile.scale * each, shape * each))
    return Windows.joined(groups)


def print_speed(detector, file):
    lattice, projections = Lattice(detector.settings), detector.windows.pipeline.projections
    pyramid = Pyramid.open(file, detector.windows.pipeline.image.reading, lattice.finest_view)
    windows = every_window(lattice, pyramid.size)
    count = len(windows.scales)

    def alone(index):
        shape, scale = lattice.shapes[windows.shapes[index]], windows.scales[index]
        left, top = windows.centres[index] - np.array([shape.width, shape.height]) * scale / 2
        return detector.windows.predict(pyramid.view(left, top, scale, shape.width, shape.height))

    def in_a_batch(rows):
        for own, described in lattice.cut(pyramid, windows.subset(rows)):
            bags = []
            for projection, patches in zip(projections, described, strict=True):
                edges = np.linspace(0, len(patches.values), len(own) + 1).astype(np.int64)
                spans = np.column_stack([edges[:-1], edges[1:]])
                bags.append(projection.bags(projection.apply(*patches), spans))
            detector.windows.scores(Corpus(tuple(bags), np.full((len(own), 1), -1), 0))

    batches = np.array_split(np.arange(count), count // 128)
    search = best_seconds(lambda: find(detector, file))
    ways = {
        "The search, from the file to boxes": search,
        "Each window alone": best_seconds(lambda: map_threads(alone, range(count)), 1),
        "Each window alone, in batches": best_seconds(lambda: map_threads(in_a_batch, batches), 2),
    }
    rows = ((name, f"{1000 * own:.0f}", f"{own / search:.0f}×") for name, own in ways.items())
    print_table([f"{count:,} windows", "ms", "Against the search"], rows)


def main():
    asked = sys.argv[1:]
    if unknown := set(asked) - {*PRESETS, *SETS}:
        sys.exit(f"{min(unknown)}: choose from {', '.join([*PRESETS, *SETS])}")
    for preset_name in [name for name in PRESETS if name in asked] or PRESETS:
        for set_name in [name for name in SETS if name in asked] or SETS:
            with tempfile.TemporaryDirectory() as scratch:
                detector, file = measure(preset_name, set_name, Path(scratch))
            if (preset_name, set_name) == ("detector", "cars"):
                print_speed(detector, file)


if __name__ == "__main__":
    main()
