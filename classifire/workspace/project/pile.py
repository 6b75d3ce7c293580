"""What a project keeps of the pile that is being sorted. Its labels are in the catalogue."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.images.source import Source


class PileOffer(NamedTuple):
    """A link under Sort that gives the whole pile one `label`, and chooses a `preset`."""

    preset: str
    label: str
    title: str
    help: str


@dataclass(frozen=True, eq=False)
class KeptPile:
    """A file of the pile is unlabelled for as long as the catalogue does not have it."""

    #: An ordered set.
    files: Collection[Path] = ()
    #: The classes in the order in which they were named, so that their number keys stay.
    names: tuple[str, ...] = ()
    #: The content keys of the images that were answered as random checks.
    checks: frozenset[str] = frozenset()

    def with_files(self, more: Iterable[Source]) -> "KeptPile":
        new = [file for file in more if isinstance(file, Path) and file not in self.files]
        return replace(self, files=dict.fromkeys([*self.files, *new]).keys()) if new else self

    def refiled(self, moved: Mapping[Source, Source]) -> "KeptPile":
        """Unlabelled files are known by name alone, so they follow their labelled neighbours."""
        paths = {old: new for old, new in moved.items() if isinstance(new, Path) and old != new}
        folders = {old.parent: new.parent for old, new in paths.items() if isinstance(old, Path)}

        def found(file: Path) -> Path:
            if file in paths:
                return paths[file]
            gone = file.parent in folders and not file.exists()
            return folders[file.parent] / file.name if gone else file

        return replace(self, files=dict.fromkeys(map(found, self.files)).keys()) if paths else self

    def unlabelled(self, catalogue: Catalogue | None) -> list[Path]:
        known = catalogue.by_file if catalogue else {}
        return [file for file in self.files if file not in known]

    def keyed(self, classes: Collection[str]) -> tuple[str, ...]:
        """`classes` in the order of their number keys."""
        return tuple(dict.fromkeys([*(name for name in self.names if name in classes), *classes]))
