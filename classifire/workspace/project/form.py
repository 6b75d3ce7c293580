"""The settings as the rows of a form, from their own declarations. Only those that apply."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

from pydantic.fields import FieldInfo

from llmm_core.options import Options
from llmm_core.task.settings import Settings

#: Sliders cover the values that people try. Any other can be typed.
SLIDER_RANGES: dict[str, tuple[float, float]] = {
    "count": (10, 5000),
    "sizes": (3, 63),
    "spacing": (4, 40),
    "columns": (2, 60),
    "rows": (2, 60),
    "densities": (1, 128),
    "steps": (1, 5000),
    "regularisation": (0, 0.9),
}
_NAMES = {
    None: "Automatic",
    True: "Yes",
    False: "No",
    "llmm": "LLMM",
    "gmd": "GMD",
    "dog": "DoG",
    "sift": "SIFT",
    "dense-sift": "Dense SIFT",
    "dinov2": "DINOv2",
    "dinov2-layers": "DINOv2, inner layers",
    "rprop": "RProp",
    "lbfgs": "L-BFGS",
    "patches": "Pixels",
}


class Control(Enum):
    SWITCH = auto()
    CHOICE = auto()
    SLIDER = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Setting:
    """One row. Two are equal if the same control can show both."""

    key: str
    title: str
    help: str
    control: Control
    common: bool
    choices: tuple[str | bool | None, ...] = ()
    unit: str = ""
    whole: bool = True
    value: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Section:
    title: str
    settings: tuple[Setting, ...]
    #: The index of the feature type that it describes, if it does.
    feature: int | None = None


def choice_title(kind: str | bool | None) -> str:
    """The name of a choice, as a label."""
    return _NAMES.get(kind) or str(kind).replace("-", " ").replace("_", " ").capitalize()


def sections(settings: Settings) -> list[Section]:
    def rows(*names: str) -> tuple[Setting, ...]:
        return tuple(row for name in names for row in _rows(settings, settings, "", name))

    def folded(*names: str) -> tuple[Setting, ...]:
        return tuple(replace(row, common=False) for row in rows(*names))

    several = len(settings.features) > 1
    found = [
        Section(
            f"Feature type {at + 1}" if several else "Points and patches",
            tuple(_group(settings, feature, f"features.{at}.")),
            at,
        )
        for at, feature in enumerate(settings.features)
    ]
    found += [
        Section(choice_title(settings.task.kind), folded("task")),
        Section("Model", rows("model")),
        Section("Training", tuple(sorted(rows("training"), key=_training_order))),
        Section("Images", folded("image")),
        Section("Gaussians", folded("gmd")),
        Section("Validation", folded("validation", "seed")),
    ]
    return [section for section in found if section.settings]


def _training_order(row: Setting) -> int:
    """What the criterion's settings inherit comes first in the class, but not in the form."""
    return 0 if row.key == "training.steps" else 1 if "optimiser" in row.key else 2


def _group(root: Settings, options: Options, prefix: str) -> Iterator[Setting]:
    for name in type(options).model_fields:
        yield from _rows(root, options, prefix, name)


def _rows(root: Settings, owner: Options, prefix: str, name: str) -> Iterator[Setting]:
    info, value, key = type(owner).model_fields[name], getattr(owner, name), prefix + name
    hints: Any = info.json_schema_extra or {}
    if owner.unmet(name, root) or root.task.ignores(key):
        return
    title = info.title or name.replace("_", " ").capitalize()
    common, unit = hints.get("common", False), hints.get("unit", "")
    row = Setting(key, title, info.description or "", Control.TEXT, common, unit=unit, value=value)
    leaves = list(_leaves(info.annotation))
    if kinds := _kinds(leaves):
        pooled = isinstance(value, tuple)
        for at, member in enumerate(value if pooled else [value]):
            own = f"{key}.{at}" if pooled else key
            yield replace(row, key=own, control=Control.CHOICE, choices=kinds, value=member.kind)
            yield from _group(root, member, f"{own}.")
    elif isinstance(value, Options):
        for inner in _group(root, value, f"{key}."):
            yield replace(inner, title=f"{title}, {inner.title.lower()}") if prefix else inner
    elif set(leaves) == {bool, NoneType}:
        yield replace(row, control=Control.CHOICE, choices=(None, True, False))
    elif isinstance(value, bool):
        yield replace(row, control=Control.SWITCH)
    elif all(isinstance(leaf, str) for leaf in leaves):
        if len(leaves) > 1:
            yield replace(row, control=Control.CHOICE, choices=tuple(leaves))
    elif name in SLIDER_RANGES and NoneType not in leaves and _is_single(value):
        number = value[0] if isinstance(value, tuple) else value
        yield replace(row, control=Control.SLIDER, whole=int in leaves, value=number)
    else:
        yield row


def _is_single(value: object) -> bool:
    return not isinstance(value, tuple) or len(value) == 1


def _leaves(annotation: Any) -> Iterator[Any]:
    """The types and literal values inside tuples and unions."""
    arguments = get_args(annotation)
    if not arguments and annotation is not Ellipsis:
        yield annotation
    for argument in arguments[:1] if get_origin(annotation) is Annotated else arguments:
        yield from _leaves(argument)


def _kinds(leaves: list[Any]) -> tuple[str, ...]:
    """The tags of a union of groups of settings."""
    groups = [leaf for leaf in leaves if isinstance(leaf, type) and issubclass(leaf, Options)]
    tags: list[FieldInfo] = [group.model_fields["kind"] for group in groups if len(groups) > 1]
    return tuple(tag.default for tag in tags)
