"""The base of all settings. Forms, `--set` keys, TOML and the reference are generated from it."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Options(BaseModel):
    """A frozen, hashable group of settings that rejects unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_none(cls, given: Any) -> Any:
        """TOML has no null, so "none" stands for it."""
        if not isinstance(given, dict):
            return given
        optional = {n for n, f in cls.model_fields.items() if type(None) in get_args(f.annotation)}
        return {n: None if n in optional and v == "none" else v for n, v in given.items()}

    def unmet(self, name: str, root: "Options") -> tuple[str, Sequence[object]] | None:
        """The condition in `when` that keeps the setting `name` from applying, if one does."""
        hints: Any = type(self).model_fields[name].json_schema_extra or {}
        for key, allowed in hints.get("when", {}).items():
            if attrgetter(key)(root if "." in key else self) not in allowed:
                return key, allowed
        return None


def option(
    default: Any,
    description: str,
    *,
    unit: str = "",
    common: bool = False,
    when: Mapping[str, Sequence[object]] | None = None,
    **constraints: Any,
) -> Any:
    """Declare one setting.

    `common` settings show first and the rest fold away. `when` lists the values that other
    settings must have for this one to apply: a plain key is a sibling, a dotted one starts at
    the root. `constraints` are pydantic's, such as `ge`, `le` and `title`.
    """
    hints: dict[str, Any] = {"unit": unit, "common": common, "when": dict(when or {})}
    return Field(default, description=description, json_schema_extra=hints, **constraints)
