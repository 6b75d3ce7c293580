"""The presets `accurate` and `deep` beside their peers, as whole commands from files to figures.

    python benchmarks/accuracy.py [accurate] [deep]

Each run has an empty feature cache. Kernels are compiled and weights are on disk beforehand.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from timing import data_folder, print_table, run_timed

PEERS = {"accurate": "fisher", "deep": "dino"}
#: Each side keeps its best time of this many.
REPEATS = {"accurate": 2, "deep": 1}
#: Emptied only at the end: some file systems make files slowly just after many were deleted.
SCRATCH = tempfile.TemporaryDirectory()


def data_sets():
    root = data_folder()
    for task in ("airplanes", "faces", "motorbikes"):
        yield task, root / "caltech" / f"{task}-train.csv", root / "caltech" / f"{task}-test.csv"
    for name in ("scenes15", "ants-bees", "steel-defects"):
        yield name, root / name / "train", root / name / "test"


def ours(preset, train, test):
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    command = ["-m", "classifire", "train", train, "--test", test, "--preset", preset, "--json"]
    seconds, output = run_timed(
        [*command, "--out", Path(folder, "m.llmm")], {"CLASSIFIRE_CACHE": folder}
    )
    figures = json.loads(output)
    # The peer counts the test images that are copies of training images, so we must too.
    return seconds, figures.get("as_given", figures)


def theirs(preset, train, test):
    seconds, output = run_timed([Path(__file__).with_name("peers.py"), PEERS[preset], train, test])
    return seconds, json.loads(output)


def percent(figures, key):
    return f"{100 * figures[key]:.2f}" if figures.get(key) is not None else ""


def compare(preset):
    sets = list(data_sets())
    for warm_up in (ours, theirs):
        warm_up(preset, *sets[-1][1:])
    rows, ratios, errors = [], [], []
    for name, *paths in sets:
        runs = [(ours(preset, *paths), theirs(preset, *paths)) for _ in range(REPEATS[preset])]
        (seconds, own), (peer_seconds, peer) = (
            min(side, key=lambda run: run[0]) for side in zip(*runs, strict=True)
        )
        ratios.append(peer_seconds / seconds)
        errors.append([100 * figures["error_rate"] for figures in (own, peer)])
        figures = [percent(f, key) for key in ("error_rate", "eer") for f in (own, peer)]
        times = f"{seconds:.1f}", f"{peer_seconds:.1f}", f"{ratios[-1]:.2f}×"
        rows.append([name, *figures, f"{own['ece']:.3f}", *times])
    means = [f"{statistics.mean(column):.2f}" for column in zip(*errors, strict=True)]
    rows.append(["mean", *means, *[""] * 5, f"{statistics.geometric_mean(ratios):.2f}×"])
    header = ["Error, %", "peer", "EER, %", "peer", "ECE", "Seconds", "peer", "Faster by"]
    print_table([f"`{preset}`", *header], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or PEERS:
        compare(name)
