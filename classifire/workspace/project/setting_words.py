"""Settings and their values in the form's own words, for sentences and tables."""

from collections import Counter
from dataclasses import replace
from typing import Any

from classifire.workspace.project.form import Control, Setting, choice_title, sections
from llmm_core.classifier.overrides import full_keys
from llmm_core.experiments.rows import Row
from llmm_core.settings_text import as_assignments, value_text
from llmm_core.task.settings import Settings


def named_settings(settings: Settings) -> dict[str, Setting]:
    """The form's rows by key. A title that occurs twice gets that of its section too."""
    rows = [(part.title, row) for part in sections(settings) for row in part.settings]
    uses = Counter(row.title for _, row in rows)
    return {
        row.key: replace(row, title=f"{row.title} ({section})") if uses[row.title] > 1 else row
        for section, row in rows
    }


def value_words(setting: Setting, value: Any) -> str:
    if setting.control is Control.SWITCH:
        return "on" if value else "off"
    if setting.control is Control.CHOICE:
        return choice_title(value)
    items = value if isinstance(value, tuple | list) else [] if value is None else [value]
    words = ", ".join(
        f"{item:g}" if isinstance(item, float) else value_text(item) for item in items
    )
    return f"{words} {setting.unit}".strip() if words else "none"


def row_values(tried: Row) -> dict[str, str]:
    """The values that a row of a sweep has tried, by the titles of their settings."""
    rows, words = named_settings(tried.settings), {}
    for key, value in tried.changes.items():
        full = key if key in rows else next(iter(full_keys(tried.settings, key)), key)
        if setting := rows.get(full):
            words[setting.title] = value_words(setting, value)
        else:
            words[key] = value_text(value)
    return words


def row_words(tried: Row) -> str:
    words = (f"{title}: {value}" for title, value in row_values(tried).items())
    return "; ".join(words) or "the settings as given"


def setting_changes(first: Settings, second: Settings) -> list[str]:
    """What `second` has in the place of what `first` has, in sentences."""
    (old_preset, old_changes), (new_preset, new_changes) = map(as_assignments, (first, second))
    if old_preset != new_preset and old_changes == new_changes:
        return [f"The preset is {new_preset} instead of {old_preset}."]
    old, new = named_settings(first), named_settings(second)
    sentences = [
        f"{row.title} is {value_words(row, row.value)} instead of {value_words(was, was.value)}."
        for key, row in new.items()
        if (was := old.get(key)) and was.value != row.value
    ]
    if (count := len(second.features)) != len(first.features):
        sentences.insert(
            0, f"The number of feature types is {count} instead of {len(first.features)}."
        )
    if old_preset != new_preset and len(sentences) > len(old_changes) + len(new_changes):
        sentences.insert(0, f"The nearest preset is {new_preset} instead of {old_preset}.")
    return sentences
