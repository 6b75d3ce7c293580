"""classifire predict"""

from typing import Annotated

from cyclopts import Parameter, validators

from classifire.cli.batches import Every, Watch, checked_sources, run_and_tell, watch_and_tell
from classifire.cli.console import warn, warn_about
from classifire.cli.options import Force, ModelFile, Paths, Resume, SortInto, Table, open_model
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
    out: Table = None,
    sort_into: SortInto = None,
    resume: Resume = False,
    every: Every = None,
    watch: Watch = False,
    unsure_below: Annotated[
        float | None,
        Parameter(
            help="Give an image the status 'unsure' if its probability is below this number, "
            "from 0 to 1. By default, the model's value is used.",
            validator=validators.Number(gte=0, lte=1),
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Classify new images, or inspect them for defects. Write a table, or sort copies into folders.

    The status 'ok' does not mean that a part is good. The column 'label' says that.
    """
    sources = checked_sources("predict", model, paths, out, resume=resume, force=force or watch)

    predictor = open_model(model)
    if unsure_below is not None:
        if not any(heading.startswith("p_") for heading in predictor.table.header):
            warn_about(["--unsure-below has no effect, as this model gives no probabilities."])
        predictor = predictor.with_unsure_below(unsure_below)
    if watch:
        watch_and_tell(predictor, sources, out, sort_into, every)
        return
    counts, labels = run_and_tell(predictor, sources, out, sort_into, resume=resume, every=every)
    if out or sort_into:
        parts = ", ".join(
            f"{counts[kind]:,} {_STATUSES[kind]}" for kind in _STATUSES if counts[kind]
        )
        warn(f"{counted(counts.total(), 'image')}: {parts}.")
        # "ok" only says that an image was judged, which must not pass for "good".
        if len(predictor.classes) == 2 and any(labels[name] for name in predictor.classes):
            warn(f"Labels: {', '.join(f'{labels[name]:,} {name}' for name in predictor.classes)}.")
