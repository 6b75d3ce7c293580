"""classifire suspects"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json, print_table, say
from classifire.cli.figures import tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    Data,
    DataOptions,
    Force,
    Json,
    SettingsOptions,
)
from classifire.cli.outputs import check_outputs
from classifire.cli.progress import run
from llmm_core.wording import chance, counted

_SHOWN = 10


def suspects(
    data: Data,
    /,
    *,
    out: Annotated[
        Path, Parameter(help="The CSV file to write, with the likeliest mistake first.")
    ],
    json: Json = False,
    force: Force = False,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Rank the labelled images of all splits by how likely their class or a tag is wrong."""
    check_outputs(out, force=force, inputs=(data, options.settings))
    from llmm_core.labelling.api import suspecting
    from llmm_core.labelling.inputs import partly_labelled

    settings = options.resolve()
    table = run(suspecting(partly_labelled(data, None, reading), settings))
    table.save(out)
    doubts = tell_doubts(table.rejected, table.warnings)
    likely = [row for row in table if row.score > 0.5]
    if json:
        rows = [row._asdict() | {"file": str(row.file)} for row in likely]
        print_json({"images": len(table), "suspects": rows, "out": str(out)} | doubts)
        return
    say(f"Wrote {out}, with {counted(len(table), 'image')}. The likeliest mistake is first.")
    say(f"Labels that are more likely wrong than right: {len(likely):,}.")
    if likely:
        say()
        cells = ([str(r.file), r.label, r.suggested, chance(r.score)] for r in likely[:_SHOWN])
        print_table([["File", "Label", "Suggested", "Chance of a mistake"], *cells])
