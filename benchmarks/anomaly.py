"""The preset `anomaly`: how well it finds defects, and its speed beside PatchCore.

    python benchmarks/anomaly.py accuracy [PRESET]     all tables but the speed
    python benchmarks/anomaly.py speed [SET…]          needs PyTorch; by default on all three sets

For the speed, each side is one process that goes from the image files to the test figures on all
cores, with an empty cache of features. The weights of both networks are on the disk by then.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import data_folder, print_table, run_timed

from llmm_core import finish, open_data, preset, with_marks
from llmm_core.experiments.fitting import fit
from llmm_core.wording import decimal, percent

SETS = "mvtec/screw", "mvtec/bottle", "cracks"
DRAWS = 3
PEER_WEIGHTS = "timm/wide_resnet50_2.racm_in1k"


def opened(name):
    data = open_data(data_folder() / name)
    return with_marks(data, data_folder() / "cracks-masks") if name == "cracks" else data


def drawn(data, seed, good=None, bad=0, marked=False):
    """With so many of the good and of the bad training images, and the same test images."""
    random, samples = np.random.default_rng(seed), data.train.samples
    is_good = np.array([sample.label == "good" for sample in samples])
    rows = [
        random.permutation(np.flatnonzero(is_good == own))[:n] for own, n in ((1, good), (0, bad))
    ]
    train = data.train.subset(np.sort(np.concatenate(rows)))
    if not marked:
        train = replace(train, samples=tuple(replace(own, marks=None) for own in train.samples))
    return replace(data, train=train)


def tested(data, settings):
    """On all test images, as others measure, even any that look like training images."""
    test = finish(fit(data, settings)).evaluations["test"]
    return test.as_given or test


def from_good_parts(settings):
    for name in SETS:
        test = tested(drawn(opened(name), 0), settings)
        low, high = test.false_alarms.interval
        alarms = f"{test.false_alarms.cases} of {test.false_alarms.of}"
        figures = (decimal(test.metrics[each]) for each in ("auc", "pixel_auc"))
        misses = f"{test.misses.cases} of {test.misses.of}"
        yield name, *figures, f"{alarms} ({percent(low)} to {percent(high)})", misses


def over_draws(title, name, settings, **counts):
    data = opened(name)
    tests = [tested(drawn(data, seed, **counts), settings) for seed in range(DRAWS)]
    aucs = [test.metrics["auc"] for test in tests]
    means = (
        np.mean([test.metrics[each] for test in tests])
        for each in ("pointing_rate", "false_alarm_rate", "miss_rate")
    )
    return (
        title,
        f"{decimal(np.mean(aucs))} ({decimal(min(aucs))} to {decimal(max(aucs))})",
        *map(percent, means),
    )


def accuracy(name="anomaly"):
    settings = preset(name)
    print_table(
        ["Set", "AUC", "AUC of the map", "False alarms", "Missed"], from_good_parts(settings)
    )
    rows = [
        over_draws("screw, 4 good", SETS[0], settings, good=4),
        over_draws("bottle, 4 good", SETS[1], settings, good=4),
        over_draws("cracks, 1 bad", "cracks", settings, bad=1),
        over_draws("cracks, 3 bad", "cracks", settings, bad=3),
        over_draws("cracks, 3 bad with marks", "cracks", settings, bad=3, marked=True),
    ]
    print_table(
        ["Training images", "AUC", "Strongest place on the defect", "False alarms", "Missed"], rows
    )


def race(name, weights, scratch):
    """Both learn from the good training images alone."""
    folder, model = scratch / "data", scratch / "model.llmm"
    for part in ("train/good", "test", "ground_truth"):
        if (source := data_folder() / name / part).exists():
            shutil.copytree(source, folder / part)
    command = "-m", "classifire", "train", folder, "--preset", "anomaly", "--out", model, "--json"
    ours, printed = run_timed(command, {"CLASSIFIRE_CACHE": str(scratch / "cache")})
    theirs, their_auc = run_timed([Path(__file__).with_name("patchcore.py"), folder, weights])
    test = json.loads(printed)
    our_auc = test.get("as_given", test)["auc"]
    return (
        *(name, f"{ours:.0f} s", f"{theirs:.0f} s", f"{theirs / ours:.1f}×"),
        *(decimal(our_auc), decimal(float(their_auc)), f"{model.stat().st_size / 1e6:.1f} MB"),
    )


def speed(*names):
    from huggingface_hub import hf_hub_download

    weights, rows = hf_hub_download(PEER_WEIGHTS, "model.safetensors"), []
    finish(preset("anomaly").features[0].descriptor.ready())
    for name in names or SETS:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(race(name, weights, Path(scratch)))
    print_table(["Set", "Ours", "PatchCore", "Ratio", "Our AUC", "Its AUC", "Our model"], rows)


if __name__ == "__main__":
    {"accuracy": accuracy, "speed": speed}[sys.argv[1]](*sys.argv[2:])
