"""classifire export"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json, say
from classifire.cli.options import Force, Json, ModelFile, open_model
from classifire.cli.outputs import check_outputs
from llmm_core.errors import InputError


def export(
    model: ModelFile,
    /,
    *,
    out: Annotated[Path, Parameter(help="The ONNX file to write.")],
    json: Json = False,
    force: Force = False,
) -> None:
    """Write a model as one ONNX file, for other programs."""
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the file's name must end in .onnx")
    check_outputs(out, force=force, inputs=(model,), onnx=True)

    predictor = open_model(model)
    predictor.export(out)
    if json:
        print_json({"file": str(out), "task": predictor.task, "classes": predictor.classes})
    else:
        say(f"Wrote {out} ({out.stat().st_size / 1e6:.0f} MB).")
