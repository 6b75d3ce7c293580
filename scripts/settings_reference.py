"""Write docs/settings.md from the settings' own declarations."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from llmm_core.options import Options
from llmm_core.registry import DEFAULT_PRESET, presets
from llmm_core.task.contract import Task
from llmm_core.task.settings import Settings, task_kinds

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"
HEAD = """# Settings

<!-- Written by scripts/settings_reference.py. -->

This page lists every setting. You can change them in the window, with `--set` on the command line,
in a TOML file or in Python. Most people only need to choose a preset, which is a set of values that
belong together. A file changes the preset, and `--set` then changes the result:

```sh
classifire settings --preset thesis-baseline --set densities=8 --set sizes=7,11 > mine.toml
classifire settings --settings mine.toml --set features.1.descriptor=sift --set optimiser=lbfgs
```

- You can shorten a key to its last words, if no other setting ends in the same way. For example,
  `densities` means `model.densities`.
- A key without its numbers changes all feature types or point detectors that have the setting. For
  example, `features.sizes` changes the patch size of every feature type.
- Choose a task, point detector, descriptor or optimiser by its name, as in `optimiser=adam`.
- Feature types and point detectors are numbered from 0. To add one, use the next free number.
- Write `none` to leave a setting without a value.
- The settings of a task can also begin with its name, as in `detection.stride`. They have no effect
  while another task is chosen. `detection.enabled=true` does the same as `task=detection`.
- A file needs only the values that differ from its preset. It can name the preset with a line such
  as `preset = "thesis-baseline"`.

The column "Default" gives the values of the preset `thesis-baseline`. Other presets, including the
default preset `accurate`, change many of them. To see all values of a preset, run
`classifire settings --preset NAME`.
"""
LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def within(annotation):
    yield annotation
    for argument in get_args(annotation):
        yield from within(argument)


def groups_in(field):
    if field.annotation is Task:
        return list(task_kinds().values())
    return [t for t in within(field.annotation) if isinstance(t, type) and issubclass(t, Options)]


def spelled(value):
    if isinstance(value, tuple) and value and isinstance(value[0], Options):
        value = value[0]
    value = value.kind if isinstance(value, Options) else "none" if value is None else value
    return f"`{value if isinstance(value, str) and value else json.dumps(value)}`"


def row(name, field):
    words = [group.model_fields["kind"].default for group in groups_in(field)]
    words += [w for t in within(field.annotation) if get_origin(t) is Literal for w in get_args(t)]
    limits = [
        f"{sign} {getattr(bound, key):,}"
        for bound in field.metadata
        for key, sign in LIMITS.items()
        if hasattr(bound, key)
    ]
    unit = (field.json_schema_extra or {}).get("unit", "")
    default = f"{spelled(field.get_default(call_default_factory=True))} {unit}".strip()
    values = ", ".join([*map(spelled, words), *limits])
    return f"| `{name}` | {default} | {values} | {field.description} |"


def sections(group, key="", title="## General"):
    rows, later = [], []
    for name, field in group.model_fields.items():
        inner = groups_in(field)
        path = f"{key}{name}" + (".N" if get_origin(field.annotation) is tuple else "")
        if field.description and len(inner) != 1:
            rows.append(row(name, field))
        for each in inner:
            kind = f" = {each.model_fields['kind'].default}" if len(inner) > 1 else ""
            later += sections(each, f"{path}.", f"{'###' if kind else '##'} `{path}{kind}`")
    table = (
        ["| Setting | Default | Values | Meaning |", "|---|---|---|---|", *rows, ""] if rows else []
    )
    return [title, "", *([" ".join(group.__doc__.split()), ""] if key else []), *table, *later]


def page():
    purposes = [
        f"| `{name}`{' (default)' * (name == DEFAULT_PRESET)} | {each.purpose} |"
        for name, each in presets().items()
    ]
    return "\n".join([HEAD, "| Preset | For |", "|---|---|", *purposes, "", *sections(Settings)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
