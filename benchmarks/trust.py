"""Whether the evidence is faithful, strange images are noticed and tags are found.

python benchmarks/trust.py [PRESET]
"""

import sys

import numpy as np
from timing import data_folder, print_table

from llmm_core import open_data, train
from llmm_core.classifier.explaining.explanation import evidence_map

IMAGES = 100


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


def main(preset="accurate"):
    random = np.random.default_rng(0)
    sets = {
        name: open_data(data_folder() / name) for name in ("scenes15", "ants-bees", "steel-defects")
    }
    models = {name: train(data, preset) for name, data in sets.items()}
    rows = []
    for name, data in sets.items():
        files = random.choice(data.test.files, IMAGES, replace=False)
        means = np.mean([falls(models[name], file, random) for file in files], 0)
        rows.append([name, *(f"{mean:.2f}" for mean in means)])
    header = [
        "Log odds",
        "Strongest patches erased",
        "random",
        "Strongest places blanked",
        "random",
    ]
    print_table([f"`{preset}`", *header], rows)

    def unfamiliar(model, data):
        statuses = [v.status for v in model.predict_files(data.test.files) if v.readable]
        return f"{100 * statuses.count('unfamiliar') / len(statuses):.0f} %"

    rows = [
        [name, *(unfamiliar(model, data) for data in sets.values())]
        for name, model in models.items()
    ]
    print_table(["Unfamiliar to a model of", *sets], rows)
    tags = open_data(data_folder() / "msrc" / "train.csv", find_test=True)
    print("msrc:", train(tags, preset).evaluate(tags).measures.headline)


if __name__ == "__main__":
    main(*sys.argv[1:])
