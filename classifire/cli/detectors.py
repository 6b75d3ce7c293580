"""What 'train' and 'evaluate' do with a model that finds objects."""

from pathlib import Path
from typing import Any

from classifire.cli.console import print_json, print_table, say
from classifire.cli.figures import print_measures, tell_doubts
from classifire.cli.progress import run
from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.detection.evaluation import BoxEvaluation, evaluating, object_classes
from llmm_core.detection.training import fit
from llmm_core.errors import InputError
from llmm_core.experiments.trial import leak_warnings, with_test_held_out
from llmm_core.task.settings import Settings
from llmm_core.wording import decimal, percent

_RECALLS = (0.5, 0.8, 0.9, 0.95)


def refuse_report(report: Path | None) -> None:
    if report:
        raise InputError(f"{report}: there is no HTML report for a detector; use --json")


def train_detector(
    data: Splits, settings: Settings, out: Path, *, hold_out: bool, json: bool
) -> None:
    if hold_out and not data.test:
        data = run(with_test_held_out(data, settings.seed, Cache()))
    outcome = run(fit(data, settings))
    classifier, data, evaluations = outcome.classifier, outcome.data, outcome.evaluations
    classifier.save(out)
    test = data.test
    crops = run(classifier.evaluating(test)) if test and test.labelling == "classes" else None
    doubts = tell_doubts(data.rejected, leak_warnings(data))
    if json:
        figures: dict[str, Any] = {name: each.as_json() for name, each in evaluations.items()}
        tree = figures.pop("test", crops.measures.as_json() if crops else {})
        figures |= {"model": str(out), "task": "detection", "training_images": len(data.train)}
        print_json({"classes": object_classes(classifier.classes)} | tree | figures | doubts)
        return
    names = ", ".join(object_classes(classifier.classes))
    say(f"Learned to find {names} from {len(data.train):,} images. The model is in {out}.")
    say()
    if crops:
        print_measures("Test crops", crops.measures)
    if "test" in evaluations:
        _print_boxes("Test", evaluations["test"])
        return
    if "validation" not in evaluations:
        say("No object was found in a fully boxed held-out image, so the threshold is rough.")
    elif (data.validation or data.train).has_boxes:
        _print_boxes("Validation", evaluations["validation"])
        say("The scores and the threshold were fitted to these images, so they flatter a little.")
    else:
        _print_boxes("Validation", evaluations["validation"])
        say("These images are held-out crops laid side by side. Whole photographs are harder.")
    say("For a test figure, add --test DATA with boxes.")


def evaluate_detector(classifier: Classifier, data: Dataset, title: str, *, json: bool) -> None:
    evaluation = run(evaluating(classifier, data))
    doubts = tell_doubts(evaluation.data.rejected if evaluation.data else ())
    if json:
        print_json(evaluation.as_json() | {"task": "detection"} | doubts)
    else:
        _print_boxes(title, evaluation)


def _print_boxes(title: str, evaluation: BoxEvaluation) -> None:
    say(
        f"{title}: mean average precision {decimal(evaluation.mean_average_precision)} for "
        f"{evaluation.measures().objects:,} objects in {len(evaluation.found):,} images."
    )
    say(f"  Boxes, precision and recall are at the threshold of {evaluation.threshold:g}.")
    say()
    rows = [["class", "objects", "average precision", "boxes", "precision", "recall"]]
    curves = [["precision at a recall of", *map(percent, _RECALLS)]]
    for name in evaluation.classes:
        own = evaluation.measures(name)
        ranked = [f"{own.objects:,}", decimal(own.average_precision)]
        rows.append([name, *ranked, f"{own.found:,}", percent(own.precision), percent(own.recall)])
        curves.append([name, *(percent(evaluation.precision_at(r, name)) for r in _RECALLS)])
    for table in (rows, curves):
        print_table(table)
        say()
