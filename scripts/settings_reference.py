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

The window's forms, `--set`, TOML files and Python share these settings. A preset is changed first
by a file, then by `--set`:

```sh
classifire settings --preset thesis-baseline --set densities=8 --set sizes=7,11 > mine.toml
classifire settings --settings mine.toml --set features.1.descriptor=sift --set optimiser=lbfgs
```

- A key can be cut down to its last words while only one setting ends that way. Without its
  numbers, it changes every feature type or detector that has the setting.
- A task, detector, descriptor or optimiser is chosen by its kind. The next free number adds a
  feature type or detector. `none` stands for no value.
- The settings of a task can also be named after it, as in `detection.stride`. Under another task
  they have no effect. `detection.enabled=true` does the same as `task=detection`.
- A file needs only what differs from its preset, which it can name as `preset = "thesis-baseline"`.

The defaults below are those of the thesis's baseline. `classifire settings --preset NAME` prints
any preset whole.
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
