"""classifire settings"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import print_json, say
from classifire.cli.errors import UsageError
from classifire.cli.options import DEFAULT_SETTINGS, Force, Json, SettingsOptions, open_model
from classifire.cli.outputs import check_outputs, write_settings


def settings(
    model: Annotated[Path | None, Parameter(help="Begin from this model's settings.")] = None,
    /,
    *,
    list_presets: Annotated[bool, Parameter("--list", help="List the presets.")] = False,
    out: Annotated[
        Path | None, Parameter(help="The TOML file to write. By default, the settings are printed.")
    ] = None,
    json: Json = False,
    force: Force = False,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Print the settings of a preset or a model, as a TOML file that --settings reads."""
    if model and (options.preset or options.settings):
        raise UsageError("Give a model, or --preset and --settings, but not both.")
    if out and (json or list_presets):
        raise UsageError("--out is for TOML, not for --json or --list.")
    check_outputs(out, force=force, inputs=(model,))
    from llmm_core.registry import DEFAULT_PRESET, presets

    purposes = {name: each.purpose for name, each in presets().items()}
    if list_presets and json:
        print_json({"presets": purposes, "default": DEFAULT_PRESET})
    elif list_presets:
        for name, purpose in purposes.items():
            default = " (default)" if name == DEFAULT_PRESET else ""
            say(f"{name:{max(map(len, purposes))}}  {purpose}{default}")
    else:
        base = None
        if model:
            base = open_model(model).settings
        resolved = options.resolve(base)
        if json:
            print_json(resolved.model_dump(mode="json"))
        else:
            write_settings(resolved, out)
