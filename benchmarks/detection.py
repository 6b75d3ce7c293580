"""The preset `detector`: its accuracy on two public sets, and the speed of its search.

The search is timed beside classifying each of its windows alone, on all cores: once through
`Classifier.predict`, and once in batches, which leaves only the work that the search shares.
"""

import time
from dataclasses import replace

import numpy as np
from timing import best_seconds, data_folder, print_table

from llmm_core import evaluate_boxes, find, open_data, train
from llmm_core.detection.boxes import centres
from llmm_core.detection.lattice import Lattice, Windows
from llmm_core.detection.pyramid import Pyramid
from llmm_core.models.corpus import Corpus
from llmm_core.threads import map_threads


def uiuc_rule(found, true):
    """(Δx / 0.25w)² + (Δy / 0.25h)² + (Δw / 0.25w)² ≤ 1, for the true box's w and h."""
    apart = (centres(found)[:, None] - centres(true)) / (true[:, 2:] / 4)
    wider = (found[:, None, 2] - true[:, 2]) / (true[:, 2] / 4)
    return 1 - np.square(apart).sum(-1) - np.square(wider)


def timed_training(data):
    start = time.perf_counter()
    return train(data, "detector"), time.perf_counter() - start


def row(name, measures, seconds):
    shares = measures.equal_error_recall, measures.precision, measures.recall
    percents = (f"{100 * share:.1f} %" for share in shares)
    return name, measures.objects, f"{measures.average_precision:.3f}", *percents, f"{seconds:.1f}"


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
    pyramid = Pyramid.open(file, detector.windows.pipeline.image.reading, lattice.finest)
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
    folder, rows = data_folder(), []
    cars, seconds = timed_training(folder / "uiuc-cars" / "train.csv")
    for name, table in (("one scale", "boxes.csv"), ("many scales", "boxes-scale.csv")):
        scenes = open_data(folder / "uiuc-cars" / table)
        evaluation = replace(evaluate_boxes(cars, scenes), rule=uiuc_rule)
        rows.append(row(f"UIUC cars, {name}", evaluation.measures(), seconds))
    cells = open_data(folder / "blood-cells")
    detector, seconds = timed_training(cells)
    evaluation = evaluate_boxes(detector, cells)
    rows += [row(f"Blood cells, {n}", evaluation.measures(n), seconds) for n in evaluation.classes]
    header = "Objects", "Average precision", "Recall at equal error", "Precision", "Recall"
    print_table(["Test set", *header, "Training, s"], rows)
    print_speed(cars, scenes.train.files[0])


if __name__ == "__main__":
    main()
