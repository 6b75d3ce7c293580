"""The vectors of one feature type for many images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from llmm_core.features.spool import Spool


class Draw(NamedTuple):
    """Which patches a sample takes: see `bag_kernels.sample_rows`."""

    share: float
    counts: np.ndarray
    jitter: np.ndarray
    mirrored: np.ndarray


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
    def packed(cls, values: np.ndarray, counts: np.ndarray) -> "Bags":
        """From the (patches, dimensions) vectors of all images in a row, with `counts` for each."""
        return cls(np.ascontiguousarray(values), _spans(counts))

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
        return np.concatenate([[0], self.counts.cumsum()])

    @cached_property
    def sums(self) -> np.ndarray:
        """(images, dimensions + 1): Σ_l (x, 1) for each image."""
        from llmm_core.features.bag_kernels import sum_rows

        return np.column_stack([sum_rows(self.values, self.spans) * self.unit, self.counts])

    def subset(self, images: np.ndarray | slice) -> "Bags":
        """These images, sharing the values."""
        spans = np.ascontiguousarray(self.spans[images])
        return Bags(self.values, spans, self.position_columns, self.unit, self.mirror, self.share)

    def floats(self) -> "Bags":
        """The same vectors as the kernels take them."""
        if self.values.dtype.kind == "f":
            return self
        if len(self) == 1:
            return replace(self, values=self[0], spans=self.spans - self.spans[0, 0], unit=1.0)
        return self._packed()

    def sample(self, share: float, random: np.random.Generator, mirror: bool = False) -> "Bags":
        """About `share` of each image's patches, with half of the images mirrored if asked."""
        return self.sampled(self.draw(share, random, mirror))

    def draw(self, share: float, random: np.random.Generator, mirror: bool = False) -> Draw | None:
        """The random numbers of a `sample`. None stands for all patches, as they are."""
        if share == 1 and not mirror:
            return None
        counts = np.ceil(self.counts * share).astype(np.int64)
        jitter, mirrored = random.random(counts.sum()), np.zeros(len(self), bool)
        if mirror and self.mirror is not None:
            mirrored = random.random(len(self)) < 0.5
        return Draw(share, counts, jitter, mirrored)

    def sampled(self, draw: Draw | None) -> "Bags":
        """The patches of a `draw` from any bags that have the same counts."""
        if draw is None:
            return self
        from llmm_core.features.bag_kernels import sample_rows

        out = np.empty((len(draw.jitter), self.dimensions), np.result_type(self.values, "f4"))
        factors = np.full((2, self.dimensions), self.unit, out.dtype)
        if self.mirror is not None:
            factors[1] *= self.mirror
        sample_rows(self.values, self.spans, draw.counts, draw.jitter, factors, draw.mirrored, out)
        return self._holding(out, draw.counts, draw.share)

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
            return as_floats(self.values.take(self.rows(), 0), self.unit)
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

    def rows(self) -> np.ndarray:
        """(patches,): where those of these images lie in `values`."""
        shifts = (self.spans[:, 0] - self.offsets[:-1]).repeat(self.counts)
        return shifts + np.arange(len(shifts))

    def in_a_row(self) -> np.ndarray:
        """(patches, dimensions): the `values` of these images alone. It may share their memory."""
        if len(self) and (self.spans[1:, 0] == self.spans[:-1, 1]).all():
            return self.values[self.spans[0, 0] : self.spans[-1, 1]]
        pieces = [self.values[start:stop] for start, stop in self.spans.tolist()]
        return np.concatenate(pieces or [self.values[:0]])

    def _packed(self) -> "Bags":
        """These images' vectors alone, as floats."""
        return self._holding(self.in_a_row(), self.counts)

    def _holding(self, values: np.ndarray, counts: np.ndarray, share: float = 1) -> "Bags":
        values, spans = as_floats(values, self.unit), _spans(counts)
        return Bags(values, spans, self.position_columns, 1.0, self.mirror, self.share * share)


def _spans(counts: np.ndarray) -> np.ndarray:
    spans = np.empty((len(counts), 2), np.int64)
    spans[:, 0] = counts.cumsum(out=spans[:, 1]) - counts
    return spans


def as_floats(values: np.ndarray, unit: float) -> np.ndarray:
    """The (patches, dimensions) `values`, which count steps of `unit` if they are integers."""
    if values.dtype.kind == "f":
        return values
    from llmm_core.features.bag_kernels import scaled

    return scaled(np.ascontiguousarray(values), np.float32(unit))
