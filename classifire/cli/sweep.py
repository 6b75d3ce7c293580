"""classifire sweep"""

from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import file_output, print_json, warn
from classifire.cli.errors import UsageError
from classifire.cli.figures import row_json, row_text, tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    DEFAULT_WORKERS,
    Data,
    DataOptions,
    Force,
    Json,
    MarksFolder,
    Resume,
    SettingsOptions,
    Table,
    TestData,
    WorkerOptions,
    open_splits,
)
from classifire.cli.outputs import check_outputs, check_resumable
from classifire.cli.progress import run


def sweep(
    data: Data,
    /,
    *,
    vary: Annotated[
        list[str],
        Parameter(
            help="A setting and its values, as key=a,b,c. Several are tried in all combinations.",
            consume_multiple=True,
        ),
    ],
    out: Table = None,
    resume: Resume = False,
    test: TestData = None,
    marks: MarksFolder = None,
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
    workers: WorkerOptions = DEFAULT_WORKERS,
) -> None:
    """Train with every combination of some settings, and rank them by validation figures."""
    check_resumable(out, resume)
    if not vary:
        raise UsageError("--vary needs a setting and its values, as key=a,b,c.")
    check_outputs(out, force=force or resume, inputs=(data, test, options.settings))

    from llmm_core.experiments.sweep import parse_variations
    from llmm_core.experiments.sweep import sweep as sweep_settings
    from llmm_core.experiments.sweep_table import as_csv

    base, variations = options.resolve(final=False), parse_variations(vary)
    splits = open_splits(data, test, reading, marks)
    result = run(
        sweep_settings(
            splits, base, variations, table=out, resume=resume, workers=workers.resolve()
        )
    )
    doubts = tell_doubts(result.data.rejected, result.warnings)
    for row in result.rows:
        if row.status != "ok":
            warn(row_text(row))
    best = result.best
    if json:
        rows = list(map(row_json, result.rows))
        print_json({"rows": rows, "best": best and row_json(best)} | doubts)
    elif not out:
        file_output().write(as_csv(result.rows))
    warn(
        f"Best: {row_text(best)}"
        if best
        else "There are no validation images, so nothing is ranked."
    )
