"""The part of a report that shows the worst mistakes."""

import base64
import io
from html import escape

import numpy as np
from PIL import Image

from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.levels import with_shared_levels
from llmm_core.data.images.reading import DecodingSettings
from llmm_core.data.images.source import contents_of, short_name
from llmm_core.errors import InputError
from llmm_core.progress import Work, collect
from llmm_core.task.evaluation import Evaluation, Mistake
from llmm_core.task.layers import Tint, painted
from llmm_core.task.predictor import Predictor
from llmm_core.threads import stream_threads

_SHOWN = 12
_SIDE = 240


def mistake_cards(
    evaluation: Evaluation, predictor: Predictor | None, reading: DecodingSettings
) -> Work[str]:
    """HTML. Each has the evidence of the model that made it: its judge, or else `predictor`.

    An image is shown as that model reads it, and by `reading` where there is none.
    """
    mistakes = evaluation.mistakes()
    if not mistakes:
        return '<h3>The worst mistakes</h3><p class="quiet">There are none to show.</p>'
    shown = mistakes[:_SHOWN]
    scanned = [sample.facts for sample in evaluation.data.samples if sample.facts]
    reading = with_shared_levels(reading, scanned)
    drawn = stream_threads(lambda mistake: _card(evaluation, predictor, reading, mistake), shown)
    cards = yield from collect("Drawing mistakes", drawn, len(shown))
    key = "The models that made them were not kept, so there is no evidence to show."
    if evaluation.judges or predictor:
        whose = "the model that made the mistake, which had not learned from the image"
        key = f"The evidence is that of {whose if evaluation.judges else 'this model'}."
        key += " Orange areas support its answer, and blue areas count against it."
    if any(mistake.layers for mistake in shown):
        key += " The true places are outlined in white."
    return (
        f'<h3>The worst mistakes</h3><p class="quiet">{len(shown)} of {len(mistakes):,}, the '
        f'worst first. {key}</p><div class="cards">{"".join(cards)}</div>'
    )


def _card(
    evaluation: Evaluation, predictor: Predictor | None, reading: DecodingSettings, mistake: Mistake
) -> str:
    source, judge = (
        evaluation.data.samples[mistake.row].source,
        evaluation.judge(mistake.row, predictor),
    )
    words = ""
    try:
        reading = judge.settings.image.reading if judge else reading
        image = read_image(contents_of(source), reading, at_least=lambda *_: (_SIDE, _SIDE))
        small = Image.fromarray(image.pixels)
        small.thumbnail((_SIDE, _SIDE))
        pictures = _embedded(small, "The image")
        why = judge.illustrate(source, mistake.label) if judge else None
        if layers := [*(why.layers if why else ()), *mistake.layers]:
            pictures += _embedded(Image.fromarray(painted(np.asarray(small), layers)), "Evidence")
        if why and why.regions:
            regions = painted(np.asarray(small), [why.regions])
            pictures += _embedded(Image.fromarray(regions), "Alignment")
            words = f"{escape(why.reason)}.<br>{_key(why.regions)}<br>"
    except InputError:
        pictures = "The image can no longer be read."
    # A report is passed on, so it does not tell where the images lie.
    return (
        f"<figure><div>{pictures}</div><figcaption>{escape(mistake.caption)}<br>{words}"
        f'<span class="quiet">{escape(short_name(source))}</span></figcaption></figure>'
    )


def _key(tint: Tint) -> str:
    return " ".join(
        f'<span class="key"><i style="background:rgb{ink.rgb}"></i>{escape(name)}</span>'
        for name, ink in tint.key
    )


def _embedded(picture: Image.Image, description: str) -> str:
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=85)
    data = base64.b64encode(jpeg.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/jpeg;base64,{data}">'
