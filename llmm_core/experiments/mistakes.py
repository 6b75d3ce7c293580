"""The part of a report that shows the worst mistakes."""

import base64
import io
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.overlay import overlay
from llmm_core.classifier.verdict import probabilities
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.white import WhiteLevels
from llmm_core.errors import InputError
from llmm_core.progress import Work, collect
from llmm_core.threads import stream_threads
from llmm_core.wording import chance

_SHOWN = 12
_SIDE = 240


def worst_mistakes(evaluation: Evaluation) -> list[tuple[int, int]]:
    """Each wrong image and the class or tag that it is most wrong about, the surest first."""
    scores, truth = evaluation.scores, evaluation.truth
    if evaluation.data.labelling == "tags":
        margins = np.where(truth < 0, -np.inf, np.where(truth == 1, -scores, scores))
    else:
        margins = scores - np.take_along_axis(scores, truth, 1)
    rows = np.flatnonzero(evaluation.wrong)
    rows = rows[np.argsort(-margins[rows].max(1), kind="stable")]
    return list(zip(rows.tolist(), margins[rows].argmax(1).tolist(), strict=True))


def judge_of(evaluation: Evaluation, row: int, otherwise: Classifier | None) -> Classifier | None:
    """The model that scored an image: its fold's, if the evaluation knows that."""
    return evaluation.judges[row] if evaluation.judges else otherwise


def mistake_cards(evaluation: Evaluation, classifier: Classifier | None) -> Work[str]:
    """HTML. Each has the evidence of the model that made it: its judge, or else `classifier`."""
    mistakes = worst_mistakes(evaluation)
    if not mistakes:
        return '<h3>The worst mistakes</h3><p class="quiet">There were none.</p>'
    shown = mistakes[:_SHOWN]
    drawn = stream_threads(lambda mistake: _card(evaluation, classifier, *mistake), shown)
    cards = yield from collect("Drawing mistakes", drawn, len(shown))
    key = " The models that made them were not kept, so there is no evidence to show."
    if evaluation.judges or classifier:
        whose = "the model that made the mistake, which had not learned from the image"
        key = f" The evidence is that of {whose if evaluation.judges else 'this model'}."
        key += " Orange speaks for the class or tag in bold, blue against it."
    return (
        f'<h3>The worst mistakes</h3><p class="quiet">{len(shown)} of {len(mistakes):,}, the '
        f'furthest from the truth first.{key}</p><div class="cards">{"".join(cards)}</div>'
    )


def _card(evaluation: Evaluation, classifier: Classifier | None, row: int, column: int) -> str:
    sample, name = evaluation.data.samples[row], evaluation.classes[column]
    classifier = judge_of(evaluation, row, classifier)
    given = chance(probabilities(evaluation.scores[row], evaluation.data.labelling)[column])
    said = f"<b>{escape(name)}</b> ({escape(given)})"
    if evaluation.data.labelling == "tags":
        caption = f"{'Missed' if name in sample.labels else 'Wrongly given'}: {said}"
    else:
        caption = f"{escape(sample.label)}, taken for {said}"
    try:
        white = classifier.settings.image.white if classifier else WhiteLevels()
        image = read_image(sample.source, white=white, at_least=lambda *_: (_SIDE, _SIDE))
        pictures = _embedded(image.pixels, "The image")
        if classifier:
            pictures += _embedded(
                overlay(classifier.explain(sample.source), name, _SIDE), "Evidence"
            )
    except InputError:
        pictures = "The image can no longer be read."
    # A report is passed on, so it does not tell where the images lie.
    file = escape(str(Path(*sample.source.parts[-2:])))
    return (
        f"<figure><div>{pictures}</div><figcaption>{caption}<br>"
        f'<span class="quiet">{file}</span></figcaption></figure>'
    )


def _embedded(pixels: np.ndarray, description: str) -> str:
    jpeg, picture = io.BytesIO(), Image.fromarray(pixels)
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(jpeg, "JPEG", quality=85)
    data = base64.b64encode(jpeg.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/jpeg;base64,{data}">'
