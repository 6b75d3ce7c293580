"""Changing settings by dotted key, as `--set` does.

A key may be cut down to its last words, as long as only one setting ends that way. Without the
numbers, it changes that setting in every feature type or detector that has it. A task's settings
are also named after its kind, as in `detection.stride`.
"""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from llmm_core.errors import InputError
from llmm_core.features.descriptors import Descriptor
from llmm_core.features.detectors import Detector
from llmm_core.features.feature_type import FeatureType
from llmm_core.task.settings import Settings, task_from, task_kinds
from llmm_core.training.optimisers import Optimiser

_UNIONS: dict[str, Any] = {"points": Detector, "descriptor": Descriptor, "optimiser": Optimiser}
_CHOOSES_TASK = re.compile(r"task(\.kind)?|\w+\.enabled")
#: What validation can choose, and its setting that lists the values to try. Naming a value puts an
#: end to choosing it.
CHOSEN = {
    "model.densities": "choose_densities",
    "training.regularisation": "choose_regularisation",
    "training.focus": "choose_focus",
}


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A copy of some settings with other values.

    Parameters:
        settings: Those to begin from.
        changes: Values by the keys of the settings reference. A task, detector, descriptor or
            optimiser can be named by its kind alone. The number after the last feature type or
            detector adds one.

    Raises:
        InputError: With the name of the setting at fault.

    >>> changed(preset("accurate"), {"densities": 2, "optimiser": "rprop"}).model.densities
    2
    """
    tree = settings.model_dump(mode="json")
    # The task comes first, as it decides which settings there are.
    for key, value in sorted(
        changes.items(), key=lambda item: not _CHOOSES_TASK.fullmatch(item[0])
    ):
        kind, _, name = key.partition(".")
        if kind in task_kinds() and name == "enabled":
            _switch_task(tree, kind, value)
        for path in _matches(tree, key):
            _assign(tree, path, value.tolist() if hasattr(value, "tolist") else value)
            if (choice := CHOSEN.get(".".join(path))) and not any(choice in k for k in changes):
                tree["validation"][choice] = []
    return validated(tree)


def task_with(key: str) -> str | None:
    """The kind of a task that has the setting `key`, whichever task is chosen."""
    for kind, task in task_kinds().items():
        if key.lower().replace("-", "_").removeprefix(f"{kind}.") in task.model_fields:
            return kind
    return None


def _switch_task(tree: dict[str, Any], kind: str, value: Any) -> None:
    """`KIND.enabled` chooses a task, or leaves it for the default one."""
    try:
        enabled = TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise InputError(f"{kind}.enabled: should be true or false, not {value!r}") from None
    if enabled != (tree["task"]["kind"] == kind):
        tree["task"] = (task_from(kind) if enabled else Settings().task).model_dump(mode="json")


def validated(tree: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise InputError(_first_fault(error, tree)) from error


def full_keys(settings: Settings, key: str) -> list[str]:
    """The settings that `key` stands for: none, if a later change has taken them away."""
    tree = settings.model_dump(mode="json")
    known = {path for path, _ in _nodes(tree)}
    with suppress(InputError):
        return [".".join(path) for path in _matches(tree, key) if path in known]
    return []


def differences(settings: Settings, base: Settings) -> dict[str, Any]:
    """The changes that turn `base` into `settings`."""

    def walk(new: Any, old: Any, key: str) -> Iterator[tuple[str, Any]]:
        if new == old:
            return
        if isinstance(new, dict) and new.get("kind") != old.get("kind") and key != "model":
            yield key, new["kind"]
            yield from walk(new, _filled(key.split("."), new["kind"]), key)
        elif _is_branch(new) and len(new) == len(old):
            for name in new if isinstance(new, dict) else range(len(new)):
                yield from walk(new[name], old[name], f"{key}.{name}".lstrip("."))
        else:
            yield key, new

    changes = dict(walk(settings.model_dump(mode="json"), base.model_dump(mode="json"), ""))
    for key, choice in CHOSEN.items():
        if key in changes and (values := getattr(settings.validation, choice)):
            changes[f"validation.{choice}"] = list(values)
    return changes


def flattened(settings: Settings) -> dict[str, Any]:
    """The JSON value of every setting, by its full key."""
    nodes = _nodes(settings.model_dump(mode="json"))
    return {".".join(path): value for path, value in nodes if not _is_branch(value)}


def _is_branch(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_is_branch, value)))


def _nodes(tree: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield (*path, str(name)), value
        if _is_branch(value):
            yield from _nodes(value, (*path, str(name)))


def _unnumbered(path: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for word in path if not word.isdecimal())


def _matches(tree: dict[str, Any], key: str) -> list[tuple[str, ...]]:
    words = tuple(key.lower().replace("-", "_").split("."))
    if words[0] in task_kinds() and words[1:] == ("enabled",):
        return []
    words = ("task", *words[1:]) if words[0] == tree["task"]["kind"] else words
    for path, value in list(_nodes(tree)):
        if path[-1] in ("features", "points") and words[: len(path) + 1] == (
            *path,
            str(len(value)),
        ):
            value.append(_filled(path, {} if path[-1] == "features" else "wavelet"))
    paths = [path for path, _ in _nodes(tree)]
    if words in paths:
        return [words]
    named = [path for path in paths if not path[-1].isdecimal()]
    found = [p for p in named if words in (p[-len(words) :], _unnumbered(p)[-len(words) :])]
    meanings = sorted({".".join(_unnumbered(path)) for path in found})
    if len(meanings) > 1:
        raise InputError(f"{key}: could be {' or '.join(meanings)}")
    if not found and not task_with(key):
        known = {".".join(path[at:]) for path in named for at in (0, -1)}
        guess = "".join(f"; did you mean {k}?" for k in difflib.get_close_matches(key, known, 1))
        raise InputError(f"{key}: there is no such setting{guess}")
    return found


def _assign(tree: Any, path: tuple[str, ...], value: Any) -> None:
    holder = tree
    for word in path[:-1]:
        holder = holder[int(word) if isinstance(holder, list) else word]
    slot = int(path[-1]) if isinstance(holder, list) else path[-1]
    if slot == "kind" and path[0] != "model":
        if value != holder[slot]:
            holder.clear()
            holder.update(_filled(path[:-1], value))
    elif isinstance(holder[slot], list):
        items = (
            value if isinstance(value, list | tuple) else [] if value in ("", "none") else [value]
        )
        holder[slot] = [_filled(path, item) for item in items]
    elif not (isinstance(holder[slot], dict) and holder[slot].get("kind") == value):
        holder[slot] = _filled(path, value)


def _filled(path: Iterable[str], value: Any) -> Any:
    """A feature type or a member of a union with all its defaults, so that keys can reach them."""
    words = _unnumbered(path)
    kind = FeatureType if words[-1] == "features" else _UNIONS.get(words[-1])
    if words == ("task",):
        return validated({"task": value}).task.model_dump(mode="json")
    if kind is None:
        if words == ("model",) and isinstance(value, str):
            raise InputError(f"model: is a group of settings; write model.kind={value}")
        return value
    value = {"kind": value} if isinstance(value, str) else value
    try:
        return TypeAdapter(kind).validate_python(value).model_dump(mode="json")
    except ValidationError as error:
        raise InputError(_first_fault(error, value, words)) from error


def _first_fault(error: ValidationError, tree: Any, prefix: tuple[str, ...] = ()) -> str:
    fault = error.errors()[0]
    words, whole = list(prefix), tree
    for word in fault["loc"]:
        # Pydantic names the member of a union as if it were a level.
        if not (isinstance(tree, dict) and tree.get("kind") == word and word not in tree):
            words.append(str(word))
            with suppress(LookupError, TypeError):
                tree = tree[word]
    if words[0:1] == ["task"] and len(words) > 1:
        words[0] = whole["task"]["kind"]
    if fault["type"] == "value_error":
        return ": ".join(filter(None, [".".join(words), str(fault["ctx"]["error"])]))
    if fault["type"] == "extra_forbidden":
        return f"{'.'.join(words)}: there is no such setting"
    if fault["type"] == "union_tag_invalid":
        return f"{'.'.join(words)}: should be one of {fault['ctx']['expected_tags']}"
    return f"{'.'.join(words)}: {fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
