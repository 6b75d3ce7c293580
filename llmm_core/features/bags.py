"""The vectors of one feature type for many images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from llmm_core.features.spool import Spool


@dataclass(frozen=True, eq=False)
class Bags:
    """Image n owns the rows `spans[n, 0]:spans[n, 1]` of `values`, strongest first, or none."""

    #: (patches, dimensions): floats, or integers that count steps of `unit`. Mapped when large.
    values: np.ndarray
    #: (images, 2) int64.
    spans: np.ndarray
    #: How many of the last columns say where the patch lies (3.29), not what it looks like.
    position_columns: int = 0
    unit: float = 1.0
    #: (dimensions,) of ±1: what mirroring a patch does to its vector, where that is known.
    mirror: np.ndarray | None = None
    #: The share of each image's patches that a sample holds.
    share: float = 1.0

    @classmethod
    def of(cls, matrices: Iterable[np.ndarray], dimensions: int, dtype: DTypeLike = "f4") -> "Bags":
        """From one (patches, dimensions) matrix an image."""
        spool = Spool(dimensions, dtype)
        for matrix in matrices:
            spool.append(matrix)
        return cls(*spool.finish())

    @classmethod
    def single(cls, vectors: np.ndarray) -> "Bags":
        """One image's (patches, dimensions) vectors."""
        return cls(vectors, np.array([[0, len(vectors)]]))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, image: int) -> np.ndarray:
        """One image's (patches, dimensions) vectors, as floats."""
        start, stop = self.spans[image]
        return as_floats(self.values[start:stop], self.unit)

    @property
    def dimensions(self) -> int:
        return self.values.shape[1]

    @cached_property
    def counts(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    @cached_property
    def offsets(self) -> np.ndarray:
        """(images + 1,): where each image begins in an array that has one entry a patch."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    @cached_property
    def sums(self) -> np.ndarray:
        """(images, dimensions + 1): Σ_l (x, 1) for each image."""
        from llmm_core.features.bag_kernels import sum_rows

        return np.column_stack([sum_rows(self.values, self.spans) * self.unit, self.counts])

    def subset(self, images: np.ndarray | slice) -> "Bags":
        """These images, sharing the values."""
        return replace(self, spans=np.ascontiguousarray(self.spans[images]))

    def floats(self) -> "Bags":
        """The same vectors as the kernels take them."""
        if self.values.dtype.kind == "f":
            return self
        if len(self) == 1:
            return replace(self, values=self[0], spans=self.spans - self.spans[0, 0], unit=1.0)
        return self._packed()

    def sample(self, share: float, random: np.random.Generator, mirror: bool = False) -> "Bags":
        """About `share` of each image's patches, with half of the images mirrored if asked."""
        if share == 1 and not mirror:
            return self
        from llmm_core.features.bag_kernels import sample_rows

        counts = np.ceil(self.counts * share).astype(np.int64)
        jitter = random.random(counts.sum())
        out = np.empty((len(jitter), self.dimensions), np.result_type(self.values, np.float32))
        factors, mirrored = (
            np.full((2, self.dimensions), self.unit, out.dtype),
            np.zeros(len(self), bool),
        )
        if mirror and self.mirror is not None:
            factors[1] *= self.mirror
            mirrored = random.random(len(self)) < 0.5
        sample_rows(self.values, self.spans, counts, jitter, factors, mirrored, out)
        return replace(self._holding(out, counts), share=self.share * share)

    def with_mirrors(self) -> "Bags":
        """All images, and then all their mirror images."""
        own = self._packed()
        mirrored = own.values if self.mirror is None else own.values * self.mirror
        spans = np.concatenate([own.spans, own.spans + len(mirrored)])
        return replace(own, values=np.concatenate([own.values, mirrored]), spans=spans)

    def pooled(self, most: int | None, random: np.random.Generator) -> np.ndarray:
        """(patches, dimensions): all images' vectors together, or a seeded choice of `most`."""
        total = int(self.offsets[-1])
        if most is None or total <= most:
            return self._packed().values
        picks = ((np.arange(most) + random.random(most)) * (total / most)).astype(np.int64)
        images = np.searchsorted(self.offsets, picks, "right") - 1
        rows = self.spans[images, 0] + picks - self.offsets[images]
        return as_floats(self.values.take(rows, 0), self.unit)

    def pooled_by_class(
        self, members: np.ndarray, most: int | None, random: np.random.Generator
    ) -> "Bags":
        """One bag for each column of the (images, classes) mask `members`: its images `pooled`."""
        spool = Spool(self.dimensions, np.result_type(self.values, np.float32), members.shape[1])
        for own in members.T:
            spool.append(self.subset(own).pooled(most, random))
        return Bags(*spool.finish())

    def _packed(self) -> "Bags":
        """A copy of these images' vectors alone, as floats."""
        pieces = [self.values[start:stop] for start, stop in self.spans.tolist()]
        return self._holding(np.concatenate(pieces or [self.values[:0]]), self.counts)

    def _holding(self, values: np.ndarray, counts: np.ndarray) -> "Bags":
        stops, values = np.cumsum(counts), as_floats(values, self.unit)
        return replace(self, values=values, spans=np.stack([stops - counts, stops], 1), unit=1.0)


def as_floats(values: np.ndarray, unit: float) -> np.ndarray:
    """The (patches, dimensions) `values`, which count steps of `unit` if they are integers."""
    if values.dtype.kind == "f":
        return values
    from llmm_core.features.bag_kernels import scaled

    return scaled(np.ascontiguousarray(values), np.float32(unit))
