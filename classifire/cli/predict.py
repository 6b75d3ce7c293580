"""classifire predict"""

from typing import Annotated

from cyclopts import Parameter, validators

from classifire.cli.batches import Every, Watch, checked_sources, run_and_tell, watch_and_tell
from classifire.cli.console import warn
from classifire.cli.options import Force, ModelFile, Paths, Resume, SortInto, Table
from llmm_core.wording import counted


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
            help="Mark verdicts with a lower probability as unsure. By default, the model's value.",
            validator=validators.Number(gte=0, lte=1),
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Classify image files into a table, or sort copies into folders."""
    sources = checked_sources("predict", model, paths, out, resume=resume, force=force or watch)
    from llmm_core.task.storage import load

    predictor = load(model)
    if unsure_below is not None:
        predictor = predictor.with_unsure_below(unsure_below)
    if watch:
        watch_and_tell(predictor, sources, out, sort_into, every)
        return
    counts, labels = run_and_tell(predictor, sources, out, sort_into, resume=resume, every=every)
    if out or sort_into:
        kinds = ("ok", "unsure", "unfamiliar", "unreadable", "earlier")
        parts = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind])
        warn(f"{counted(counts.total(), 'image')}: {parts.replace('earlier', 'done earlier')}.")
        # "ok" only says that an image was judged, which must not pass for "good".
        if len(predictor.classes) == 2 and any(labels[name] for name in predictor.classes):
            warn(f"Labels: {', '.join(f'{labels[name]:,} {name}' for name in predictor.classes)}.")
