"""Rerun the Caltech experiments of chapter 5, and draw their tables and plots.

    python benchmarks/thesis.py FOLDER [EXPERIMENT...]

Every run is fixed in advance and scored once on the test images, as in the thesis; nothing is
chosen on them. Finished runs are kept in FOLDER, so a stopped series goes on where it was.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from timing import data_folder, markdown_table

from llmm_core import open_data, preset
from llmm_core.cache import stage_key
from llmm_core.classifier.learning import learn
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.preparation import prepare
from llmm_core.progress import finish
from llmm_core.training.step import Steering

TASKS = ("airplanes", "faces", "motorbikes")
WAVELET, GRID, RANDOM, DOG = (
    {"points": [{"kind": k}], "sizes": [7]} for k in ("wavelet", "grid", "random", "dog")
)
SIFT = {"points": [{"kind": "sift"}], "descriptor": {"kind": "sift"}}
# Eight shares that sum to 1 have seven dimensions, so this PCA loses nothing. It centres them.
HISTOGRAM = RANDOM | {"sizes": [23], "descriptor": {"kind": "histogram"}, "dimensions": 7}
THREE_SIZES = [
    {
        "points": [{"kind": "wavelet", "count": 67}],
        "sizes": [size],
        "dimensions": 40 if size > 5 else None,
    }
    for size in (5, 11, 19)
]
SECOND = {"order": "full", "pooling": "none"}

# By experiment and row: the changes to the baseline, and the thesis's EER in % where it gives one.
EXPERIMENTS = {
    "densities": {
        count: ({"densities": count}, (2.75, 4.61, 2.75) if count == 4 else (airplanes, None, None))
        for count, airplanes in zip(
            (1, 2, 4, 8, 16, 32, 64, 128, 256, 512),
            (4.0, 2.75, 2.75, 2.25, 2.25, 2.5, 3.25, 4.0, 6.25, 7.25),
            strict=True,
        )
    },
    "regularisation": {
        f"{densities} densities, {weight:g}": (
            {"densities": densities, "regularisation": weight},
            None,
        )
        for densities in (8, 256)
        for weight in (0, 1e-7, 1e-4, 1e-2, 0.5)
    },
    "patch-size": {
        "5": ({"sizes": 5, "dimensions": None}, (6.0, 10.14, 4.75)),
        "7": ({"sizes": 7}, (1.5, 3.23, 2.0)),
        "11": ({}, (2.75, 4.61, 2.75)),
        "19": ({"sizes": 19}, (3.0, 10.14, 2.25)),
        "29": ({"sizes": 29}, (3.0, 13.36, 4.75)),
        "5, 11, 19 in one model": ({"sizes": [5, 11, 19], "count": 67}, (2.25, 5.53, 3.25)),
        "5, 11, 19 in one each": ({"features": THREE_SIZES}, (4.25, 8.29, 3.25)),
    },
    "points": {
        100: ({"sizes": 7, "count": 100}, (1.75, 3.23, 2.25)),
        200: ({"sizes": 7}, (1.5, 3.23, 2.0)),
        500: ({"sizes": 7, "count": 500}, (2.0, 3.69, 2.25)),
        1000: ({"sizes": 7, "count": 1000}, (1.75, 3.69, 1.75)),
    },
    "feature-types": {
        name: ({"features": features}, published)
        for name, features, published in [
            ("wavelet", [WAVELET], (1.5, 3.23, 2.0)),
            ("DoG", [DOG], (3.5, 7.37, 4.75)),
            ("random", [RANDOM], (1.75, 2.77, 4.0)),
            ("grid", [GRID], (2.75, 3.23, 3.5)),
            ("SIFT", [SIFT], (6.25, 18.89, 7.25)),
            ("histograms", [HISTOGRAM], (10.0, 23.5, 9.75)),
            ("wavelet + grid", [WAVELET, GRID], (1.25, 1.84, 2.75)),
            ("wavelet + grid + random", [WAVELET, GRID, RANDOM], (1.75, 5.53, 2.5)),
            ("wavelet + SIFT", [WAVELET, SIFT], (2.25, 5.99, 1.0)),
            ("wavelet + SIFT + histograms", [WAVELET, SIFT, HISTOGRAM], (3.25, 5.07, 1.5)),
        ]
    },
    "positions": {
        "without": ({}, (2.75, 4.61, 2.75)),
        "with": ({"positions": "place"}, (1.5, 2.77, 1.0)),
    },
    "order": {
        "first": ({}, (2.75, 4.61, 2.75)),
        "diagonal second": (SECOND | {"order": "diagonal"}, None),
        "full second": (SECOND, (5.0, 8.29, 4.0)),
        "full second, regularised": (SECOND | {"regularisation": 1e-2}, None),
    },
    "start": {
        "GMD": ({}, (2.75, 4.61, 2.75)),
        "split every 10 steps": ({"start": "splitting"}, (2.75, 2.77, 2.5)),
        "split every 500 steps": (
            {"start": "splitting", "steps_between_splits": 500},
            (2.5, 4.61, 3.0),
        ),
        "random": ({"start": "random"}, None),
    },
    "falsifying": {
        "none": ({}, (2.5, 5.53, 3.75)),
        "12.5 % every step": ({"falsify_every": 1, "falsify_share": 0.125}, (3.0, 4.15, 2.5)),
        "50 % every step": ({"falsify_every": 1}, (2.25, 4.15, 2.5)),
        "12.5 % every 100": ({"falsify_every": 100, "falsify_share": 0.125}, (9.5, 11.06, 3.25)),
        "50 % every 100": ({"falsify_every": 100}, (20.75, 4.15, 2.25)),
    },
    "criterion": {
        f"{criterion}, {densities} densities": (
            {"criterion": criterion, "densities": densities},
            None,
        )
        for densities in (4, 16)
        for criterion in ("max", "sum", "max-numerator")
    },
    "models": {
        "LLMM": ({}, (2.75, 4.61, 2.75)),
        "GMD": ({"model.kind": "gmd"}, (6.5, 8.3, 5.25)),
        "sum rule": ({"model.kind": "sum-rule"}, None),
        "tied, 256": ({"model.kind": "tied", "densities": 256}, None),
        "visual words, 256": ({"model.kind": "words", "densities": 256}, None),
    },
    "combined": {"thesis-caltech": (None, (1.75, 2.3, 0.75))},
}


def _is_slow(changes):
    """The largest mixtures are run on the airplanes alone, like the thesis's figure 5.4."""
    return changes.get("densities", 0) >= 256 and "model.kind" not in changes


class Runs:
    """Test EERs in %, of the trained model and of its Gaussian start, each computed once."""

    def __init__(self, file):
        self._file, self._prepared = file, {}
        self._done = json.loads(file.read_text()) if file.exists() else {}

    def __call__(self, task, changes):
        if task != "airplanes" and _is_slow(changes or {}):
            return [None, None]
        baseline = changed(preset("thesis-baseline"), {"folds": 0} | (changes or {}))
        settings = preset("thesis-caltech") if changes is None else baseline
        key = stage_key(task, settings.model_dump_json())
        if key not in self._done:
            self._done[key] = self._run(task, settings)
            self._file.write_text(json.dumps(self._done))
        return self._done[key]

    def _run(self, task, settings):
        if task not in self._prepared or not self._prepared[task].serves(settings):
            data = open_data(data_folder() / "caltech" / f"{task}-train.csv", find_test=True)
            self._prepared[task] = finish(prepare(data, settings))
        prepared = self._prepared[task]
        fit = finish(learn(prepared, settings, steering=Steering(), compare=True))
        return [
            each and 100 * each.measures.eer
            for each in (fit.evaluations["test"], fit.baseline_test)
        ]


def draw(name, rows, results, file):
    figure, panels = plt.subplots(
        1, 3, figsize=(10, 1.3 + 0.27 * len(rows)), sharey=True, layout="constrained"
    )
    for column, (task, panel) in enumerate(zip(TASKS, panels, strict=True)):
        ours, starts = zip(*(results[row][column] for row in rows), strict=True)
        published = [figures and figures[column] for _, figures in rows.values()]
        for label, values, style in (
            ("ClassiFIRE", ours, {"marker": "o", "color": "#0571b0"}),
            ("its Gaussian start", starts, {"marker": "|", "color": "grey"}),
            ("thesis", published, {"marker": "x", "color": "#e66101"}),
        ):
            panel.plot(values, list(map(str, rows)), linestyle="none", label=label, **style)
        panel.set(title=task, xlabel="test EER, %", xlim=(0, None))
        panel.grid(axis="y", alpha=0.3)
    panels[0].set(ylabel=name, ylim=(len(rows) - 0.5, -0.5))
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(file, dpi=90)
    plt.close(figure)


def main(folder, *names):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    runs = Runs(folder / "runs.json")
    for name in names or EXPERIMENTS:
        rows = EXPERIMENTS[name]
        results = {
            row: [runs(task, changes) for task in TASKS] for row, (changes, _) in rows.items()
        }
        cells = [
            [row]
            + [
                " ".join(
                    form.format(value)
                    for form, value in (("{:.2f}", ours), ("({:.2f})", published))
                    if value is not None
                )
                for (ours, _), published in zip(results[row], figures or [None] * 3, strict=True)
            ]
            for row, (_, figures) in rows.items()
        ]
        table = markdown_table([name, *TASKS], cells)
        print(table, flush=True)
        (folder / f"{name}.md").write_text(table, encoding="utf-8")
        draw(name, rows, results, folder / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
