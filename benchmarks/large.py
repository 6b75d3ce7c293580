"""Large pictures and small signs.

python benchmarks/large.py memory [PRESET[:DETAIL]…]   One picture of 100 megapixels
python benchmarks/large.py signs    Small signs against the mean over the patches
python benchmarks/large.py cost     What the search for signs adds on ordinary photos
"""

import json
import re
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from timing import best_seconds, data_folder, print_table, run_timed

from llmm_core import changed, load, open_data, preset, train
from llmm_core.classifier.learning import learn
from llmm_core.classifier.preparation import prepare
from llmm_core.measures.roc import auc
from llmm_core.progress import finish
from llmm_core.task.layers import Heat

WIDTH, HEIGHT, STAIN, DETAIL = 12_250, 8_190, (9_100, 2_700), 24
INK = 40, 40, 40


def surface(random, width=300, height=300, spots=8):
    """Mottled and grainy, with grey spots that mean nothing."""
    layers = (
        cv2.resize(random.normal(0, spread, (height // step, width // step)), (width, height))
        for step, spread in ((75, random.uniform(5, 25)), (12, random.uniform(4, 12)), (2, 5))
    )
    tint = random.uniform(100, 150) + random.uniform(-15, 15, 3)
    pixels = (sum(layers)[..., None] + tint).clip(0, 255).astype(np.uint8)
    for _ in range(spots):
        spot, grey = random.integers((width, height)).tolist(), int(random.integers(40, 220))
        cv2.circle(pixels, spot, int(random.integers(3, 10)), [grey] * 3, -1, cv2.LINE_AA)
    return pixels


def marked(kind, random):
    pixels, at = surface(random), random.integers(25, 275, 2).tolist()
    if kind == "cross":
        cv2.drawMarker(pixels, at, INK, cv2.MARKER_CROSS, 14, 2)
    elif kind == "ring":
        cv2.circle(pixels, at, 7, INK, 2, cv2.LINE_AA)
    elif kind == "rust":
        cv2.circle(pixels, at, 5, (170, 80, 40), -1, cv2.LINE_AA)
    return pixels


def strongest_place(model, image, label):
    """As shares of the width and the height."""
    return peak(model.illustrate(image, label).layers)


def peak(layers):
    heat = next(layer.values for layer in layers if isinstance(layer, Heat))
    return (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5)[::-1] / heat.shape[::-1]


def inspect(model_file, picture):
    """Runs in a process of its own."""
    model, times = load(model_file), [time.perf_counter()]
    label = "stain" if "stain" in model.classes else None
    work = model.illustrating(Path(picture), label)
    answer = finish(work, lambda _: times.append(time.perf_counter()))
    times.append(time.perf_counter())
    miss = np.linalg.norm(peak(answer.layers) * (WIDTH, HEIGHT) - STAIN)
    # Linux only. The figure of getrusage would include the parent process.
    peak_bytes = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    seconds = f"{times[-1] - times[0]:.0f}", f"{np.diff(times).max():.1f}"
    print(json.dumps([answer.label, f"{miss:.0f}", f"{peak_bytes / 1e9:.2f}", *seconds]))


def memory(*presets):
    random, rows = np.random.default_rng(0), []
    sheet = surface(random, 1344, 1344, 0)

    def sample(stained):
        x, y = random.integers(1344 - 672, size=2)
        pixels, at = sheet[y : y + 672, x : x + 672].copy(), random.integers(50, 620, 2).tolist()
        return cv2.circle(pixels, at, DETAIL // 2, (170, 60, 40), -1) if stained else pixels

    with tempfile.TemporaryDirectory() as folder:
        picture, model_file = Path(folder) / "large.jpg", Path(folder) / "model"
        pixels = cv2.copyMakeBorder(sheet, 0, HEIGHT - 1344, 0, WIDTH - 1344, cv2.BORDER_REFLECT)
        cv2.circle(pixels, STAIN, DETAIL // 2, (170, 60, 40), -1)
        cv2.imwrite(str(picture), pixels[..., ::-1])
        del pixels
        for name in presets or ("accurate", "anomaly", "anomaly-sift:12"):
            name, _, detail = name.partition(":")
            labels = ["good"] * 24 + ["stain"] * (0 if name.startswith("anomaly") else 8)
            images, changes = (
                [sample(n == "stain") for n in labels],
                {"detail": int(detail or DETAIL)},
            )
            train(images, name, changes, labels=labels).save(model_file)
            figures = json.loads(run_timed([__file__, "inspect", model_file, picture])[1])
            rows.append([f"`{name}`", changes["detail"], *figures])
    header = (
        "Verdict",
        "Strongest place from the stain, px",
        "Peak memory, GB",
        "s",
        "Longest wait, s",
    )
    print_table(["Preset", "Detail, px", *header], rows)


def on_crack(model, file):
    """Whether the strongest place lies within one patch of the published mask."""
    mask = cv2.imread(str(data_folder() / "cracks-masks" / f"{file.stem}.png"), 0)
    x, y = (strongest_place(model, file, "crack") * mask.shape[::-1]).astype(int)
    return cv2.distanceTransform((mask == 0).astype(np.uint8), cv2.DIST_L2, 3)[y, x] <= 28


def signs():
    cracks, rows = open_data(data_folder() / "cracks"), []
    is_bad = np.array([sample.label == "crack" for sample in cracks.train.samples])
    tested = np.array([sample.label == "crack" for sample in cracks.test.samples])
    for name, bad, draws in (
        ("deep", 24, 1),
        ("deep", 3, 3),
        ("accurate", 24, 1),
        ("accurate", 3, 3),
    ):
        row, figures = [f"`cracks`, {bad} bad", f"`{name}`"], {False: [], True: []}
        for draw in range(draws):
            drawn = np.random.default_rng(draw).permutation(np.flatnonzero(is_bad))[:bad]
            data = cracks.train.subset(np.sort([*drawn, *np.flatnonzero(~is_bad)]))
            for choose in figures:
                changes = {"choose_signs": choose}
                fit = finish(
                    learn(
                        finish(prepare(replace(cracks, train=data), changed(preset(name), changes)))
                    )
                )
                model, test = fit.predictor, fit.evaluations["test"]
                odds = test.scores @ np.where(np.equal(model.classes, "crack"), 1, -1)
                hits = [
                    on_crack(model, f)
                    for f, own in zip(cracks.test.files, tested, strict=True)
                    if own
                ]
                chosen = model.settings.training.start == "signs"
                figures[choose].append(
                    [
                        100 * test.measures.balanced_error,
                        auc(odds, tested),
                        100 * np.mean(hits),
                        chosen,
                    ]
                )
        means = [np.mean(each, 0) for each in figures.values()]
        row.append(f"{round(means[1][3] * draws)} of {draws}")
        for column, form in enumerate(("{:.1f} %", "{:.3f}", "{:.0f} %")):
            row.append(" → ".join(form.format(each[column]) for each in means))
        rows.append(row)
    random, labels = np.random.default_rng(0), ["good", "cross", "ring", "rust"] * 30
    images, new = ([marked(kind, random) for kind in labels] for _ in range(2))
    for name in ("deep", "accurate"):
        models = [train(images, name, {"choose_signs": on}, labels=labels) for on in (False, True)]
        errors = (
            np.mean([v.label for v in m.predict_files(new)] != np.array(labels)) for m in models
        )
        chosen = f"{models[1].settings.training.start == 'signs':d} of 1"
        rows.append(
            ["Drawn", f"`{name}`", chosen, " → ".join(f"{100 * e:.1f} %" for e in errors), "", ""]
        )
    print_table(["Data", "Preset", "Signs chosen", "Balanced error", "AUC", "On the crack"], rows)


def cost():
    rows = []
    for name in ("ants-bees", "steel-defects", "scenes15"):
        prepared = finish(prepare(open_data(data_folder() / name).train, preset("accurate")))
        without, within = (
            best_seconds(lambda s=s, p=prepared: finish(learn(p, s)), 3)
            for s in (changed(prepared.settings, {"choose_signs": on}) for on in (False, True))
        )
        chosen = finish(learn(prepared)).predictor.settings.training.start == "signs"
        rows.append([name, f"{without:.2f}", f"{within:.2f}", "yes" if chosen else "no"])
    print_table(["`accurate`", "Learning, s", "With the search", "Signs chosen"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"memory": memory, "inspect": inspect, "signs": signs, "cost": cost}[sys.argv[1]](*sys.argv[2:])
