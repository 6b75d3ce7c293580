"""Sorting a pile with few answers, and finding wrong labels. Answers come from the true labels.

    python benchmarks/labelling.py labels|suspects|verdicts|speed [PRESET]

labels    The share of all images left wrong by our questions, against 200 random labels and a
          linear probe, and how often the stated interval holds the true number.
suspects  How many of 5 % of wrong labels are among the first 5 % of suspects.
verdicts  How many `ok` verdicts are wrong, for a full model that has learned from 30 images.
speed     The time from an answer to suggestions, and from opening a folder to the first groups.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import best_seconds, data_folder, print_table, run_timed

from llmm_core import Cache, changed, finish, open_data, preset
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.experiments.fitting import fit
from llmm_core.features.detectors import WholeImage
from llmm_core.features.extraction import Extractor
from llmm_core.labelling.asking import Why, next_questions
from llmm_core.labelling.estimate import estimate_wrong
from llmm_core.labelling.likeness import groups
from llmm_core.labelling.pile import PileSoFar, describe_pile
from llmm_core.labelling.pooling import unit_rows
from llmm_core.labelling.suggestions import learn_labels
from llmm_core.labelling.suspects import rank_suspects

PRESET = sys.argv[2] if sys.argv[2:] else "deep"
RUNS, ROUND, ANSWERS, PEER_LABELS = 20, 10, (50, 100), 200


def described(name, settings):
    """All splits of a set as one pile, and its true labels."""
    data = Dataset.joined(*open_data(data_folder() / name).parts.values())
    pile = finish(describe_pile(data.sources, settings))
    truth = {sample.source: sample.label for sample in data.samples}
    return pile, np.array([truth[sample.source] for sample in pile.samples])


def redealt(pile, rows, random):
    """These rows under other content keys, so that the groups and the random checks differ."""
    samples = (pile.samples[row] for row in rows)
    samples = (replace(s, facts=replace(s.facts, digest=random.bytes(8).hex())) for s in samples)
    return replace(pile, samples=tuple(samples), points=pile.points[rows])


def answering(pile, truth):
    """After each round, the number of wrong suggestions and its estimate."""
    labels, checks = [None] * len(pile), set()
    for answers in range(0, ANSWERS[-1] + 1, ROUND):
        found = learn_labels(pile, labels)
        if answers:
            wrong = (np.array(found.classes)[found.suggested] != truth) & (found.given < 0)
            yield wrong.sum(), estimate_wrong(found, checks), wrong[found.sure]
        for row, why in next_questions(found, ROUND, checks):
            labels[row] = truth[row]
            checks |= {pile.keys[row]} if why is Why.CHECK else set()


def probe_errors(pile, truth):
    """The peer of `peers.py`: DINOv2-small's class token and mean token, logistic regression."""
    from sklearn.linear_model import LogisticRegression

    settings = changed(preset("deep"), {"features.0.descriptor.network": "dinov2-small"})
    plan = finish(settings.encoding.filled_in([sample.scanned for sample in pile.samples]))
    tiles = plan.features[0]
    class_token = tiles.descriptor.model_copy(update={"token": "class"})
    whole = tiles.model_copy(update={"points": (WholeImage(),), "descriptor": class_token})
    stream = Extractor(plan.image, [whole, tiles], Cache()).stream(
        pile.samples, lambda image: np.concatenate([own.values.mean(0) for own in image])
    )
    vectors = np.array(list(stream)) * tiles.descriptor.unit
    for run in range(RUNS):
        order = np.random.default_rng(run).permutation(len(truth))
        known, rest = np.split(order, [PEER_LABELS])
        probe = LogisticRegression(max_iter=300).fit(vectors[known], truth[known])
        yield (probe.predict(vectors[rest]) != truth[rest]).sum() / len(truth)


def share(fraction):
    return f"{100 * fraction:.1f} %"


def labels(settings):
    errors, intervals = [], []
    for name in ("scenes15", "ants-bees"):
        pile, truth = described(name, settings)
        runs = []
        for random in map(np.random.default_rng, range(RUNS)):
            rows = random.permutation(len(pile))
            runs.append(list(answering(redealt(pile, rows, random), truth[rows])))
        peer = np.mean(list(probe_errors(pile, truth)))
        ours = np.array([[run[n // ROUND - 1][0] for n in ANSWERS] for run in runs]) / len(pile)
        beaten = f"{(ours[:, -1] <= peer).sum()} of {RUNS}"
        errors.append([name, len(pile), *map(share, [*ours.mean(0), peer]), beaten])
        told = [(wrong, estimate) for run in runs for wrong, estimate, _ in run if estimate]
        held = [estimate.low <= wrong <= estimate.high for wrong, estimate in told]
        last = [run[-1] for run in runs]
        means = np.mean([(wrong, own.wrong, own.low, own.high) for wrong, own, _ in last], 0)
        sure = np.concatenate([wrong for *_, wrong in last])
        intervals.append(
            [
                *(name, f"{sum(held)} of {len(held)}", f"{means[0]:.0f}"),
                "{:.0f} ({:.0f} to {:.0f})".format(*means[1:]),
                *(share(len(sure) / RUNS / (len(pile) - ANSWERS[-1])), share(sure.mean())),
            ]
        )
    ours = [f"Wrong after {answers} answers" for answers in ANSWERS]
    print_table(["Pile", "Images", *ours, f"Probe, {PEER_LABELS} labels", "Runs ahead"], errors)
    header = [
        "Pile",
        "Intervals that hold",
        "Wrong at the end",
        "Stated",
        "Sure",
        "Wrong among sure",
    ]
    print_table(header, intervals)


def suspects(settings):
    rows = []
    for name in ("scenes15", "ants-bees"):
        pile, truth = described(name, settings)
        classes, index = np.unique(truth, return_inverse=True)
        found = []
        for random in map(np.random.default_rng, range(RUNS)):
            wrong, given = random.permutation(len(pile))[: len(pile) // 20], index.copy()
            given[wrong] += random.integers(1, len(classes), len(wrong))
            ranked = rank_suspects(pile, classes[given % len(classes)].tolist()).ranked
            found.append(np.isin([each.row for each in ranked[: len(wrong)]], wrong).mean())
        rows.append([name, share(np.mean(found)), share(min(found))])
    print_table(["Pile", "Found, on average", "In the worst run"], rows)


def verdicts(settings):
    rows = []
    for name, classes in (("scenes15", 5), ("ants-bees", 2)):
        data, told = open_data(data_folder() / name), []
        for random in map(np.random.default_rng, range(100, 100 + RUNS // 2)):
            chosen = tuple(random.permutation(data.train.classes)[:classes].tolist())
            known, new = (
                Dataset(
                    tuple(
                        random.permutation([s for s in own.samples if s.label in chosen])[:count]
                    ),
                    chosen,
                )
                for own, count in ((data.train, 30), (data.test, 100))
            )
            fitted = finish(fit(Splits(known, test=new), settings))
            sureness, right = fitted.evaluations["test"].sureness()
            told += zip(sureness >= settings.validation.unsure_below, ~right, strict=True)
        ok, wrong = np.array(told).T
        rows.append(
            [f"{name}, {classes} classes", *map(share, [wrong.mean(), ok.mean(), wrong[ok].mean()])]
        )
    print_table(["30 labels of", "Wrong", "`ok`", "Wrong among `ok`"], rows)


def first_groups(settings, folder):
    """In a process of its own, with an empty cache."""
    work = describe_pile(open_data(folder).unlabelled, settings, Cache(gigabytes=0))
    return groups(next(each for each in work if isinstance(each, PileSoFar)).pile)


def speed(settings):
    """Larger piles are made of the scenes again and again, each time with some noise."""
    scenes, truth = described("scenes15", settings)
    random, rows = np.random.default_rng(0), []
    for size in (2_500, 25_000):
        chosen = random.integers(len(scenes), size=size)
        pile = redealt(scenes, chosen, random)
        noise = random.normal(0, 0.01, pile.points.shape).astype(np.float32)
        pile = replace(pile, points=unit_rows(pile.points + noise))

        def answer(count, pile=pile, chosen=chosen):
            found = learn_labels(pile, [*truth[chosen[:count]], *[None] * (len(pile) - count)])
            return found.sure, estimate_wrong(found), next_questions(found, ROUND)

        seconds = [best_seconds(lambda n=count: answer(n), 3) for count in (100, size // 2)]
        with tempfile.TemporaryDirectory() as folder:
            for at, sample in enumerate(pile.samples):
                Path(folder, f"{at}.jpg").symlink_to(sample.file)
            seconds.append(run_timed([__file__, "first_groups", PRESET, folder])[0])
        rows.append([f"{size:,}", *(f"{each:.2f} s" for each in seconds)])
    print_table(["Images", "The 100th answer", "With half labelled", "First groups"], rows)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (labels, suspects, verdicts, speed, first_groups)}
    parts[sys.argv[1]](preset(PRESET), *sys.argv[3:])
