"""classifire tune"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from classifire.cli.console import print_json, warn
from classifire.cli.figures import row_json, row_text, tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    Data,
    DataOptions,
    Force,
    Json,
    MarksFolder,
    SettingsOptions,
    open_splits,
)
from classifire.cli.outputs import check_outputs, write_settings
from classifire.cli.progress import run
from llmm_core.progress import Progress


def tune(
    data: Data,
    /,
    *,
    seconds: Annotated[
        float,
        Parameter(
            help="How long to search, in seconds.",
            show_default=True,
            validator=validators.Number(gte=0),
        ),
    ] = 120,
    out: Annotated[
        Path | None,
        Parameter(help="The TOML file for the best settings. By default, they are printed."),
    ] = None,
    model: Annotated[Path | None, Parameter(help="Also save the best model here.")] = None,
    marks: MarksFolder = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Search for better settings within a time budget, on validation images alone."""
    check_outputs(out, model, force=force, inputs=(data,))
    check_outputs(model, force=force, inputs=(options.settings,))

    from llmm_core.experiments.bench import Tried
    from llmm_core.experiments.tune import tune as tune_settings

    def tell(progress: Progress) -> None:
        if isinstance(progress, Tried):
            warn(row_text(progress.row))

    base, splits = options.resolve(), open_splits(data, None, reading, marks)
    result = run(tune_settings(splits, base, seconds), tell)
    if out or not json:
        write_settings(result.best.settings, out)
    if model:
        result.fit.predictor.save(model)
    doubts = tell_doubts(result.data.rejected, result.fit.warnings)
    if json:
        print_json(
            {
                "rows": list(map(row_json, result.rows)),
                "best": row_json(result.best),
                "settings": result.best.settings.model_dump(mode="json"),
                **doubts,
            }
        )
    warn(f"Best: {row_text(result.best)}")
    warn("The best of several validation figures is optimistic. Measure the model on test images.")
