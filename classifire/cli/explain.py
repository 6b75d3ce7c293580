"""classifire explain"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json, print_table, say
from classifire.cli.options import Force, Json, ModelFile
from classifire.cli.outputs import check_outputs
from llmm_core.errors import InputError
from llmm_core.wording import decimal

if TYPE_CHECKING:
    from llmm_core.classifier.explanation import Explanation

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
        Path | None, Parameter(help="Draw the evidence over the image: orange for, blue against.")
    ] = None,
    label: Annotated[
        str | None, Parameter(help="The class or tag to explain. By default, the likeliest.")
    ] = None,
    json: Json = False,
    force: Force = False,
) -> None:
    """Show which patches of an image decided."""
    if out and out.suffix.lower() not in _FORMATS:
        raise InputError(f"{out}: a picture's name must end in one of {', '.join(_FORMATS)}")
    check_outputs(out, force=force, inputs=(model, image))
    from llmm_core.data.names import class_name
    from llmm_core.task.storage import load

    classifier = load(model)
    if label is not None and (label := class_name(label)) not in classifier.classes:
        raise InputError(f"{model}: has no class {label!r}")
    explanation = classifier.explain(image)
    label = label or classifier.classes[int(explanation.scores.argmax())]
    if out:
        from PIL import Image

        from llmm_core.atomic import replacing
        from llmm_core.classifier.overlay import overlay

        with replacing(out) as file:
            Image.fromarray(overlay(explanation, label)).save(file, _FORMATS[out.suffix.lower()])
    if json:
        print_json({"file": str(image), **explanation.as_json()}, indent=None)
    else:
        say(f"{image}: {explanation.verdict.label or 'no tag'} ({explanation.verdict.status})")
        _print(explanation, label)


def _print(explanation: "Explanation", label: str) -> None:
    verdict = explanation.verdict
    likeliest = sorted(verdict.scores, key=lambda name: -verdict.scores[name])[:_CLASSES_SHOWN]
    rows = [[n, decimal(verdict.probabilities[n]), f"{verdict.scores[n]:.2f}"] for n in likeliest]
    say()
    print_table([["Class", "Probability", "Score"], *rows])
    evidence, bias = explanation.evidence(label)
    rival = explanation.rival(label)
    say()
    say(
        f"The log odds of {label!r} against {repr(rival) if rival else 'its absence'} are "
        f"{evidence.sum() + bias:+.2f}: {evidence[evidence > 0].sum():+.2f} from "
        f"{(evidence > 0).sum():,} patches, {evidence[evidence < 0].sum():+.2f} from "
        f"{(evidence < 0).sum():,} and {bias:+.2f} from the bias."
    )
    patches, rows = explanation.as_json()["patches"], [["Patch", "x", "y", "Width", "Evidence"]]
    for at in (-abs(evidence)).argsort()[:_PATCHES_SHOWN].tolist():
        place = (f"{patches[at][name]:.0f}" for name in ("x", "y", "width"))
        rows.append([str(at), *place, f"{evidence[at]:+.4f}"])
    say()
    print_table(rows)
