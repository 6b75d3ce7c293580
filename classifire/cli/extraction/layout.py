"""The names of everything that is written, settled before anything is."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmm_core.data.dataset import Dataset
from llmm_core.data.names import folder_names
from llmm_core.data.readers.fire_list import FireEntry, FireList
from llmm_core.errors import InputError
from llmm_core.features.descriptors import Histogram, Patches
from llmm_core.features.detectors import GridPoints
from llmm_core.features.feature_type import FeatureType
from llmm_core.task.settings import Settings

CLASSES_FILE = "classes.txt"
_FIRE_NAMES = {"wavelet": "wave", "random": "rp"}


@dataclass(frozen=True)
class SplitFiles:
    """The usable images of one split, with the name that each has below `base`."""

    data: Dataset
    base: Path
    names: Sequence[str]

    @classmethod
    def copied(cls, data: Dataset, base: Path) -> "SplitFiles":
        """Each image keeps its own and its folder's name, as far as FIRE's lists can hold them."""
        paths = [(_word(file.absolute().parent.name), _word(file.name)) for file in data.files]
        return cls(data, base, _distinct("/".join(path) for path in paths))

    @classmethod
    def in_place(cls, data: Dataset) -> "SplitFiles":
        files = [Path(os.path.abspath(file)) for file in data.files]  # noqa: PTH100
        if len({file.anchor for file in files}) > 1:
            raise InputError(f"{data.origin}: its images lie on several drives; leave out --beside")
        base = Path(os.path.commonpath([file.parent for file in files]))
        names = [file.relative_to(base).as_posix() for file in files]
        for file, name in zip(files, names, strict=True):
            if name.split() != [name]:
                raise InputError(
                    f"{file}: a FIRE list cannot hold blanks; rename it, or leave out --beside"
                )
        return cls(data, base, names)

    def feature_file(self, image: int, suffix: str) -> Path:
        return self.base / f"{self.names[image]}.{suffix}"


@dataclass(frozen=True)
class ExportLayout:
    out: Path
    #: By role.
    parts: dict[str, SplitFiles]
    suffixes: tuple[str, ...]
    #: By the name of a class. Tags have none: each gets lists of its own, with 1 for present.
    numbers: dict[str, int]

    def pca_file(self, feature: int) -> Path:
        return self.out / f"{self.suffixes[feature].removesuffix('.gz')}.pca.gz"

    def lists(self) -> dict[Path, FireList]:
        lists = {}
        for role, part in self.parts.items():
            for prefix, numbers in self._labellings(part.data):
                pairs = zip(part.names, numbers, strict=True)
                entries = tuple(FireEntry(name, number) for name, number in pairs if number >= 0)
                listing = FireList(part.base, entries, self.suffixes)
                lists[self.out / f"{prefix}{role}.fire"] = listing
        return lists

    def renamed(self) -> list[tuple[Path, Path]]:
        return [
            (file, part.base / name)
            for part in self.parts.values()
            for file, name in zip(part.data.files, part.names, strict=True)
            if name.rpartition("/")[2] != file.name
        ]

    def _labellings(self, data: Dataset) -> Iterator[tuple[str, Sequence[int]]]:
        if self.numbers:
            yield "", [self.numbers[sample.label] for sample in data.samples]
        else:
            words = _distinct(map(_word, data.classes))
            for word, answers in zip(words, data.truth().T.tolist(), strict=True):
                yield f"{word}-", answers


def suffixes_for(settings: Settings) -> tuple[str, ...]:
    """In the style of `extractlf`, such as patches-wave200-ws5-gray-pca40.lf.gz."""
    placed = settings.model.positions != "none"
    stems = _distinct(_stem(feature, placed) for feature in settings.features)
    return tuple(f"{stem}.lf.gz" for stem in stems)


def _stem(feature: FeatureType, placed: bool) -> str:
    words: list[str] = [feature.descriptor.kind]
    for points in feature.points:
        if isinstance(points, GridPoints):
            words.append(f"ux{points.columns}-uy{points.rows}")
        else:
            words.append(
                f"{_FIRE_NAMES.get(points.kind, points.kind)}{getattr(points, 'count', '')}"
            )
    if isinstance(feature.descriptor, Patches | Histogram):
        words += [f"ws{feature.side // 2}", "" if feature.descriptor.colour else "gray"]
    words += [f"pca{feature.dimensions}" if feature.dimensions else "", "xy" if placed else ""]
    return "-".join(filter(None, words))


def _word(name: str) -> str:
    """One word that any system takes for a file's name. A long one keeps its ending."""
    ending = "".join(re.findall(r"\.\w{1,5}$", name, re.ASCII))
    stem = re.sub(r"\s", "_", name.removesuffix(ending))
    return folder_names([stem])[stem] + ending


def _distinct(names: Iterable[str]) -> list[str]:
    """A name that is taken, in whichever case of letters, gets a number before its ending."""
    copies: dict[str, int] = {}
    result = []
    for name in names:
        stem, ending = os.path.splitext(name)  # noqa: PTH122
        unique, key = name, name.casefold()
        while unique.casefold() in copies:
            copies[key] += 1
            unique = f"{stem}-{copies[key]}{ending}"
        copies[unique.casefold()] = 1
        result.append(unique)
    return result
