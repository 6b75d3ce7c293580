"""The pile in a project file. A folder is named once for all its files."""

from collections.abc import Callable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from classifire.workspace.project.pile import KeptPile


def pile_tree(pile: KeptPile, name: Callable[[Path], Any]) -> dict[str, Any]:
    runs = (list(run) for _, run in groupby(pile.files, lambda file: file.parts[:-1]))
    folders = [[name(run[0].parent), [file.name for file in run]] for run in runs]
    checks, kept = sorted(pile.checks), sorted(pile.kept)
    return {"folders": folders, "names": pile.names, "checks": checks, "kept": kept}


def pile_from(
    tree: Mapping[str, Any] | None, base: Callable[[list[str]], Callable[[str], Path]]
) -> KeptPile:
    """`base` looks for some files by their names, and tells how a name becomes a path."""
    if not tree:
        return KeptPile()
    path = base([f"{folder}/{name}" for folder, names in tree["folders"] for name in names])
    folders = ((path(folder), names) for folder, names in tree["folders"])
    files = dict.fromkeys(folder / name for folder, names in folders for name in names)
    names, checks = map(str, tree["names"]), map(str, tree["checks"])
    kept = ((str(key), str(label)) for key, label in tree["kept"])
    return KeptPile(files.keys(), tuple(names), frozenset(checks), frozenset(kept))
