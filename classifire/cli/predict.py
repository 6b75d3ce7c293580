"""classifire predict"""

from typing import Annotated

from cyclopts import Parameter, validators

from classifire.cli.batches import DEFAULT_BATCH, BatchOptions
from classifire.cli.console import warn, warn_about
from classifire.cli.options import ModelFile, Paths, open_model
from llmm_core.wording import counted

_STATUSES = {
    "ok": "ok",
    "unsure": "unsure",
    "unfamiliar": "unfamiliar (unlike the training images)",
    "unreadable": "unreadable",
    "earlier": "done earlier",
}


def predict(
    model: ModelFile,
    /,
    *paths: Paths,
    unsure_below: Annotated[
        float | None,
        Parameter(
            help="Give an image the status 'unsure' if its probability is below this number, "
            "from 0 to 1. By default, the model's value is used.",
            validator=validators.Number(gte=0, lte=1),
        ),
    ] = None,
    batch: BatchOptions = DEFAULT_BATCH,
) -> None:
    """Classify new images, or inspect them for defects. Write a table, or sort copies into folders.

    The status 'ok' does not mean that a part is good. The column 'label' says that.
    """
    sources = batch.checked_sources("predict", model, paths)

    predictor = open_model(model)
    if unsure_below is not None:
        if not any(heading.startswith("p_") for heading in predictor.table.header):
            warn_about(["--unsure-below has no effect, as this model gives no probabilities."])
        predictor = predictor.with_unsure_below(unsure_below)
    if batch.watch:
        batch.run_until_interrupted(predictor, sources)
        return
    counts, labels = batch.run(predictor, sources)
    if batch.writes_files:
        parts = ", ".join(
            f"{counts[kind]:,} {_STATUSES[kind]}" for kind in _STATUSES if counts[kind]
        )
        warn(f"{counted(counts.total(), 'image')}: {parts}.")
        # "ok" only says that an image was judged, which must not pass for "good".
        if len(predictor.classes) == 2 and any(labels[name] for name in predictor.classes):
            warn(f"Labels: {', '.join(f'{labels[name]:,} {name}' for name in predictor.classes)}.")
