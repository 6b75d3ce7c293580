"""Whether the evidence is faithful, strange images are noticed and tags are found.

python benchmarks/trust.py [PRESET [evidence] [other-sets] [new-classes] [tags]]
"""

import sys

import numpy as np
from PIL import Image
from timing import data_folder, print_table

from llmm_core import open_data, train
from llmm_core.classifier.explaining.explanation import evidence_map

IMAGES = 100
PARTS = "evidence", "other-sets", "new-classes", "tags"


def falls(classifier, file, random):
    """The log odds of the verdict, and their fall as a strong or a random tenth is taken away.

    First the patches are erased. Then a tenth of the picture is blanked, in 16-pixel tiles.
    """
    explanation = classifier.explain(file)
    label, picture = explanation.verdict.label, explanation.observation.picture
    evidence, bias = explanation.evidence()
    whole = evidence.sum() + bias

    def fall(image):
        scores = classifier.predict(image).scores
        return whole - (scores[label] - scores[explanation.rival(label)])

    def tenths(strengths):
        orders = np.argsort(-strengths), random.permutation(len(strengths))
        return [order[: round(len(order) / 10)] for order in orders]

    rows, columns = np.indices((picture.height, picture.width)) // 16
    tiles = rows * (columns.max() + 1) + columns
    heat = evidence_map(explanation.places, evidence, picture.width, picture.height)
    erased = [fall(explanation.observation.without(patches)) for patches in tenths(evidence)]
    blanked = []
    for chosen in tenths(np.bincount(tiles.ravel(), heat.ravel())):
        pixels = picture.pixels.copy()
        pixels[np.isin(tiles, chosen)] = pixels.mean((0, 1))
        blanked.append(fall(pixels))
    return whole, *erased, *blanked


def print_evidence(preset, sets, models):
    random, rows = np.random.default_rng(0), []
    for name, data in sets.items():
        files = random.choice(data.test.files, IMAGES, replace=False)
        means = np.mean([falls(models[name], file, random) for file in files], 0)
        rows.append([name, *(f"{mean:.2f}" for mean in means)])
    header = "Strongest patches erased", "random", "Strongest places blanked", "random"
    print_table([f"`{preset}`", "Log odds", *header], rows)


def shares(model, images, *statuses):
    found = [each.status for each in model.predict_files(images) if each.readable]
    return [f"{100 * found.count(status) / len(found):.0f} %" for status in statuses]


def print_other_sets(sets, models):
    """Grey pictures are judged more strictly by a model of colour photos, its own kind too."""
    tests = {name: data.test.files for name, data in sets.items()}
    grey = [np.asarray(Image.open(file).convert("L")) for file in tests["ants-bees"]]
    tests["ants-bees in grey"] = grey
    rows = [
        [name, *(shares(model, images, "unfamiliar")[0] for images in tests.values())]
        for name, model in models.items()
    ]
    print_table(["Unfamiliar to a model of", *tests], rows)


def print_new_classes(preset, scenes):
    """Every third class is left out of training, in each of the three ways."""
    rows, statuses = [], ("ok", "unsure", "unfamiliar")
    for first in range(3):
        left_out = scenes.train.classes[first::3]
        known = [at for at, each in enumerate(scenes.train.samples) if each.label not in left_out]
        model, row = train(scenes.train.subset(known), preset), [", ".join(left_out)]
        for new in (False, True):
            files = [s.source for s in scenes.test.samples if (s.label in left_out) == new]
            row += shares(model, files, *statuses)
        rows.append(row)
    header = (f"{kind}: {status}" for kind in ("Own", "New") for status in statuses)
    print_table([f"`{preset}` without", *header], rows)


def main(preset="accurate", *parts):
    names, parts = ("scenes15", "ants-bees", "steel-defects"), parts or PARTS
    sets = {name: open_data(data_folder() / name) for name in names}
    if {"evidence", "other-sets"} & set(parts):
        models = {name: train(data, preset) for name, data in sets.items()}
    if "evidence" in parts:
        print_evidence(preset, sets, models)
    if "other-sets" in parts:
        print_other_sets(sets, models)
    if "new-classes" in parts:
        print_new_classes(preset, sets["scenes15"])
    if "tags" in parts:
        tags = open_data(data_folder() / "msrc" / "train.csv", find_test=True)
        print("msrc:", train(tags, preset).evaluate(tags).measures.headline)


if __name__ == "__main__":
    main(*sys.argv[1:])
