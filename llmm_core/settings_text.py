"""Settings as people write them: a preset's name, a TOML file and `key=value` texts."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from llmm_core.classifier.overrides import changed, differences
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError
from llmm_core.registry import preset, presets
from llmm_core.task.settings import Settings


def resolve_settings(
    preset_name: str | None = None,
    file: Path | None = None,
    assignments: Iterable[str] = (),
    seed: int | None = None,
    base: Settings | None = None,
) -> Settings:
    """A preset, changed by a TOML `file`, then by `key=value` texts, then by `seed`.

    Where no preset is named, `base` takes the default one's place.
    """
    try:
        table = tomllib.loads(read_text(file)) if file else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: not valid TOML: {error}") from error
    named = table.pop("preset", None)
    named = preset_name or named
    settings = preset(str(named)) if named else base or preset()
    try:
        settings = changed(settings, dict(_leaves(table))) if table else settings
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    changes = dict(map(parse_assignment, assignments)) | ({} if seed is None else {"seed": seed})
    return changed(settings, changes) if changes else settings


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{text}: a setting is written key=value")
    return key.strip(), parse_value(value)


def parse_value(text: str) -> Any:
    """JSON where it is that, a list where there are commas, and otherwise the word itself."""
    try:
        return json.loads(text)
    except ValueError:
        items = text.strip().removeprefix("[").removesuffix("]").split(",")
        return [parse_value(item) for item in items] if len(items) > 1 else items[0].strip(" '\"")


def value_text(value: Any) -> str:
    """What `parse_value` reads as `value`."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def as_assignments(settings: Settings) -> tuple[str, list[str]]:
    """The nearest preset's name, and the `key=value` texts that lead from it to `settings`."""

    def texts(name: str) -> list[str]:
        changes = differences(settings, preset(name))
        return [f"{key}={value_text(value)}" for key, value in changes.items()]

    return min(((name, texts(name)) for name in presets()), key=lambda pair: len("".join(pair[1])))


def as_toml(settings: Settings) -> str:
    def spelled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: spelled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [spelled(item) for item in value]
        return "none" if value is None else value

    return tomli_w.dumps(spelled(settings.model_dump(mode="json")))


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A table's values by dotted key. A kind comes first, as it decides which keys there are."""
    for name, value in sorted(table.items(), key=lambda item: item[0] != "kind"):
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
