"""What a project keeps of the pile that is being sorted. Its labels are in the catalogue."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from classifire.workspace.project.catalogue import Catalogue
from llmm_core.data.images.source import Source


class PileOffer(NamedTuple):
    """A button under Sort that gives the whole pile one `label`, and chooses a `preset`."""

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
    #: The content key and the label of each image that the user has kept among the suspects.
    kept: frozenset[tuple[str, str]] = frozenset()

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

    def images(self, catalogue: Catalogue | None) -> Collection[Source]:
        """With those of the `catalogue`, labelled or not. An answer changes no image's place."""
        readings = (part.reading for part in catalogue.parts.values()) if catalogue else ()
        beside = (file for reading in readings if reading for file in reading.unlabelled)
        images: dict[Source, object] = dict.fromkeys(chain(beside, self.files))
        return (images | catalogue.by_file if catalogue else images).keys()

    def count_unlabelled(self, catalogue: Catalogue | None) -> int:
        return len(self.images(catalogue)) - (len(catalogue.by_file) if catalogue else 0)

    def is_being_sorted(self, catalogue: Catalogue | None) -> bool:
        return bool(self.files or self.names) and self.count_unlabelled(catalogue) > 0

    def keyed(self, classes: Collection[str]) -> tuple[str, ...]:
        """`classes` in the order of their number keys."""
        return tuple(dict.fromkeys([*(name for name in self.names if name in classes), *classes]))
