"""The feature files of a FIRE list, as a model sees them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from llmm_core.data.limits import refuse_too_many
from llmm_core.data.readers.fire_list import FireList, read_fire_list
from llmm_core.errors import InputError
from llmm_core.features.bags import Bags
from llmm_core.features.spool import Spool
from llmm_core.fire.local_features import read_local_features
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Progress, Work
from llmm_core.threads import stream_threads


class FeatureList:
    """A list that names classes and feature types. Its feature files are not yet read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.listing: FireList = read_fire_list(path)
        needs = {
            "'suffix' line": self.listing.suffixes,
            "'file' line": self.listing.entries,
            "line 'classes yes'": self.listing.classes,
        }
        for what, present in needs.items():
            if not present:
                raise InputError(f"{path}: has no {what}")
        self.numbers = np.array([entry.class_number for entry in self.listing.entries])
        self.classes: tuple[int, ...] = tuple(np.unique(self.numbers).tolist())
        refuse_too_many(path, classes=len(self.classes))

    def truth(self, classes: Sequence[int]) -> np.ndarray:
        """(images, 1): the index of each one's class number in `classes`."""
        index = {number: at for at, number in enumerate(classes)}
        for entry in self.listing.entries:
            if entry.class_number not in index:
                raise InputError(
                    f"{self.path}, line {entry.line}: the model has no class {entry.class_number}"
                )
        return np.array([[index[number]] for number in self.numbers.tolist()])

    def corpus(
        self, classes: Sequence[int], most: int | None = None, like: Corpus | None = None
    ) -> Work[Corpus]:
        """Read up to `most` features an image and suffix, of the dimensions of those in `like`."""
        truth, bags = self.truth(classes), []
        for index, suffix in enumerate(self.listing.suffixes):
            dimensions = None if like is None else like.bags[index].dimensions
            bags.append((yield from self._bags(suffix, most, dimensions)))
        return Corpus(tuple(bags), truth, len(classes))

    def _bags(self, suffix: str, most: int | None, dimensions: int | None) -> Work[Bags]:
        files = [self.listing.feature_file(entry, suffix) for entry in self.listing.entries]
        spool, counts = None, []
        read = stream_threads(lambda file: read_local_features(file, most).vectors, files)
        for file, vectors in zip(files, read, strict=True):
            counts.append(len(vectors))
            # The dim of a file without features is not to be trusted.
            if len(vectors):
                dimensions = dimensions or vectors.shape[1]
                if vectors.shape[1] != dimensions:
                    raise InputError(
                        f"{file}: has {vectors.shape[1]} values a feature, "
                        f"where the files before it have {dimensions}"
                    )
                spool = spool or Spool(dimensions, "f4")
                spool.append(vectors)
            yield Progress(f"Reading {self.path.name}", len(counts), len(files))
        if spool is None:
            raise InputError(f"{self.path}: none of its {suffix!r} files holds a feature")
        stops = np.cumsum(counts, dtype=np.int64)
        return Bags(spool.finish()[0], np.stack([stops - counts, stops], 1))
