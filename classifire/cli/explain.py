"""classifire explain"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json, print_table, say
from classifire.cli.options import Force, Json, ModelFile, open_model
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.errors import InputError
from llmm_core.wording import decimal, listed

if TYPE_CHECKING:
    import numpy as np

    from llmm_core.classifier.explaining.explanation import Explanation
    from llmm_core.task.predictor import Predictor

_FORMATS = {
    **{".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"},
    **{".tif": "TIFF", ".tiff": "TIFF", ".bmp": "BMP"},
}
_CLASSES_SHOWN = 10
_PATCHES_SHOWN = 5


def explain(
    model: ModelFile,
    image: Annotated[Path, Parameter(help="An image file.")],
    /,
    *,
    out: Annotated[
        Path | None,
        Parameter(
            help="Write a picture of the evidence. Orange speaks for the class or shows a defect, "
            "and blue speaks against the class."
        ),
    ] = None,
    alignment: Annotated[
        Path | None,
        Parameter(help="Write a picture in which each patch has the colour of its density."),
    ] = None,
    label: Annotated[
        str | None, Parameter(help="The class or tag to explain. By default, the likeliest.")
    ] = None,
    json: Json = False,
    force: Force = False,
) -> None:
    """Show which patches of an image decided."""
    for path in (path for path in (out, alignment) if path and path.suffix.lower() not in _FORMATS):
        raise InputError(f"{path}: a picture's name must end in one of {', '.join(_FORMATS)}")
    check_outputs(out, alignment, force=force, inputs=(model, image))
    from llmm_core.classifier.overlay import under
    from llmm_core.data.images.finding import is_video
    from llmm_core.data.names import class_name
    from llmm_core.task.predictor import NoExplanationError

    predictor = open_model(model)
    if label is not None and (label := class_name(label)) not in predictor.classes:
        raise InputError(f"{model}: has no class {label!r}, only {listed(predictor.classes)}")
    if image.is_dir() or is_video(image):
        raise InputError(
            f"{image}: explain takes one image. 'classifire predict' takes folders and videos."
        )
    try:
        explanation = run(predictor.explaining(image))
    except NoExplanationError:
        if alignment:
            raise InputError(
                f"{model}: has no densities for --alignment to draw; use --out"
            ) from None
        _illustrate(predictor, image, out, json)
        return
    label = label or explanation.likeliest
    if out:
        _save(under(explanation, explanation.heat(label)), out)
    if alignment:
        _save(under(explanation, explanation.regions(label).tint()), alignment)
    if json:
        print_json({"file": str(image), **explanation.as_json()}, indent=None)
    else:
        say(f"{image}: {explanation.verdict.label or 'no tag'} ({explanation.verdict.status})")
        _print(explanation, label)


def _illustrate(predictor: "Predictor", image: Path, out: Path | None, json: bool) -> None:
    """For a score that is no sum over patches: the row of 'predict', and the model's own map."""
    from llmm_core.data.images.decoding import read_image
    from llmm_core.task.layers import painted

    prediction, table = run(predictor.illustrating(image)), predictor.table
    if out:
        pixels = read_image(image, predictor.settings.image.reading).pixels
        _save(painted(pixels, prediction.layers), out)
    # The first three columns are the file, the label and the status.
    figures = dict(zip(table.header[3:], table.rows(prediction)[0][3:], strict=True))
    if json:
        numbers = {name: float(cell) if cell else None for name, cell in figures.items()}
        print_json(
            {"file": str(image), "label": prediction.label, "status": prediction.status} | numbers,
            indent=None,
        )
    else:
        say(f"{image}: {prediction.label}")
        say()
        print_table([[name.capitalize(), cell] for name, cell in figures.items() if cell])


def _save(pixels: "np.ndarray", path: Path) -> None:
    from PIL import Image

    from llmm_core.atomic import replacing

    with replacing(path) as file:
        Image.fromarray(pixels).save(file, _FORMATS[path.suffix.lower()])


def _print_account(explanation: "Explanation", label: str) -> None:
    """The window's words, and the key to the colours of the alignment."""
    from llmm_core.classifier.explaining.account import account_of, density_account
    from llmm_core.classifier.explaining.legend import fisher_note

    # Not every console has the true minus sign.
    say(f"{account_of(explanation, label)}.".replace("−", "-"))
    if note := fisher_note(explanation.classifier):
        say(note)
    part = explanation.leading_part(label)
    account = density_account(explanation, label, part)
    rows = [
        [name, ink.name if ink else "", f"{log_odds:+.{account.decimals}f}"]
        for name, log_odds, ink in account.entries
    ]
    say()
    print_table([[f"In {explanation.legend(label, part).title}", "Colour", "Log odds"], *rows])


def _print(explanation: "Explanation", label: str) -> None:
    verdict = explanation.verdict
    likeliest = sorted(verdict.scores, key=lambda name: -verdict.scores[name])[:_CLASSES_SHOWN]
    rows = [[n, decimal(verdict.probabilities[n]), f"{verdict.scores[n]:.2f}"] for n in likeliest]
    say()
    print_table([["Class", "Probability", "Score"], *rows])
    say()
    _print_account(explanation, label)
    evidence, _ = explanation.evidence(label)
    patches, rows = explanation.as_json()["patches"], [["Patch", "x", "y", "Width", "Evidence"]]
    for at in (-abs(evidence)).argsort()[:_PATCHES_SHOWN].tolist():
        place = (f"{patches[at][name]:.0f}" for name in ("x", "y", "width"))
        rows.append([str(at), *place, f"{evidence[at]:+.4f}"])
    say()
    print_table(rows)
