"""From descriptors to the vectors that a model sees: PCA (2.2.4), then the position (3.6)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from llmm_core.features.bags import Bags, as_floats
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.tiling import Rectangle
from llmm_core.threads import map_threads, single_blas

Positions: TypeAlias = Literal["none", "place", "place-and-size", "object"]

POSITION_COLUMNS = {"none": 0, "place": 2, "place-and-size": 3, "object": 3}
#: Whitened values are kept as bytes that count this step: to ±5.3 standard deviations.
WHITE_UNIT = 1 / 24
#: Gives a position the spread of a whitened component.
WHITE_POSITION_GAIN = math.sqrt(12)
#: Whitening does not blow up components weaker than this share of the strongest.
_WEAKEST = 1e-4
_ROWS_A_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Pca:
    """y = components · (x − mean), for true descriptor values x."""

    #: (length,)
    mean: np.ndarray
    #: (dimensions, length): orthonormal rows by falling variance.
    components: np.ndarray
    #: (dimensions,)
    variances: np.ndarray

    @classmethod
    @single_blas
    def fit(cls, values: np.ndarray, unit: float, mirror_order: np.ndarray | None = None) -> "Pca":
        """All components of (patches, length) `values` · `unit`.

        With a `mirror_order` the mirrored patches count too. Each component is then even or odd,
        and mirroring a patch only changes signs in its projection.
        """
        starts = range(0, len(values), _ROWS_A_BLOCK)
        blocks = [values[start : start + _ROWS_A_BLOCK] for start in starts]
        length = values.shape[1]
        sums = map_threads(lambda block: block.sum(0, dtype=np.float64), blocks)
        mean = sum(sums, np.zeros(length)) / max(1, len(values))
        if mirror_order is not None:
            mean = (mean + mean[mirror_order]) / 2

        def scatter_of(block: np.ndarray) -> np.ndarray:
            centred = block - mean.astype(np.float32)
            return centred.T @ centred

        scatter = sum(map_threads(scatter_of, blocks), np.zeros((length, length)))
        if mirror_order is not None:
            scatter = (scatter + scatter[mirror_order][:, mirror_order]) / 2
        variances, columns = np.linalg.eigh(scatter * unit**2 / max(1, len(values)))
        rows = columns.T[::-1]
        # A ramp decides the signs: the largest entry would tie with its mirror image.
        rows = rows * np.where(rows @ np.sqrt(np.arange(1, length + 1)) < 0, -1, 1)[:, None]
        return cls(mean * unit, rows, np.maximum(variances[::-1], 0))

    def truncated(self, dimensions: int) -> "Pca":
        return Pca(self.mean, self.components[:dimensions], self.variances[:dimensions])


class Projection:
    """Makes the vectors of one feature type. With no `pca` the descriptors stay as they are."""

    def __init__(self, feature: FeatureType, pca: Pca | None, positions: Positions) -> None:
        self.feature, self.pca = feature, pca
        self.position_columns = POSITION_COLUMNS[positions]
        self._appearance = feature.length if pca is None else len(pca.components)
        self.dimensions = self._appearance + self.position_columns
        self._white = feature.whiten and pca is not None
        self.dtype, self.unit = ("i1", WHITE_UNIT) if self._white else ("f4", 1.0)
        self.mirror = None
        if pca is not None:
            floored = pca.variances + _WEAKEST * pca.variances[0] + 1e-12
            self._spreads = np.sqrt(floored) if self._white else np.ones(len(floored))
            basis = pca.components.T / (self._spreads * self.unit)
            self._basis = np.ascontiguousarray(basis * feature.descriptor.unit, np.float32)
            self._shift = (pca.mean @ basis).astype(np.float32)
            mirrored = pca.components[:, feature.descriptor.mirror_order(feature.side)]
            parity = np.where((pca.components * mirrored).sum(1) < 0, -1, 1)
            self.mirror = np.array([*parity, -1, 1, 1][: self.dimensions], np.float32)

    @classmethod
    def fit(
        cls, feature: FeatureType, values: Sequence[np.ndarray], positions: Positions, mirror: bool
    ) -> "Projection":
        """With the PCA of blocks of (patches, length) `values`, if the feature type has one."""
        if feature.dimensions is None:
            return cls(feature, None, positions)
        order = feature.descriptor.mirror_order(feature.side) if mirror else None
        pca = Pca.fit(np.concatenate(values), feature.descriptor.unit, order)
        return cls(feature, pca.truncated(feature.dimensions), positions)

    def apply(
        self,
        values: np.ndarray,
        places: np.ndarray,
        width: int,
        height: int,
        box: Rectangle | None = None,
    ) -> np.ndarray:
        """(patches, dimensions) in steps of `unit`, for patches of a picture of this size.

        With the object's `box`, places and sizes count as if that were the whole picture.
        """
        from llmm_core.features.projection_kernels import position, project

        vectors = np.empty((len(values), self.dimensions), self.dtype)
        if self.pca is None:
            vectors[:, : self._appearance] = values * np.float32(self.feature.descriptor.unit)
        else:
            assert values.shape[1] == len(self._basis), "the kernel checks no bounds"
            project(np.ascontiguousarray(values), self._basis, self._shift, vectors)
        if self.position_columns:
            extent = float(width), float(height), float(self.feature.side)
            if box:
                places = places - np.array([box.left, box.top, 0, 0], places.dtype)
                side = self.feature.side * math.sqrt(box.area / (width * height))
                extent = float(box.right - box.left), float(box.bottom - box.top), side
            gain = (WHITE_POSITION_GAIN if self._white else 1) / self.unit
            position(np.ascontiguousarray(places), extent, gain, self._appearance, vectors)
        return vectors

    def back_project(self, vectors: np.ndarray) -> np.ndarray:
        """(…, length): the true descriptor values that (…, dimensions) float vectors stand for."""
        appearance = vectors[..., : self._appearance]
        if self.pca is None:
            return appearance
        return (appearance * self._spreads) @ self.pca.components + self.pca.mean

    def bags(self, values: np.ndarray, spans: np.ndarray | None = None) -> Bags:
        """Rows from `apply` as bags: with no `spans`, as one."""
        spans = np.array([[0, len(values)]]) if spans is None else spans
        return Bags(values, spans, self.position_columns, self.unit, self.mirror)

    def float_bag(self, values: np.ndarray) -> Bags:
        """One image's rows from `apply`, as the kernels take them."""
        spans = np.array([[0, len(values)]])
        return Bags(as_floats(values, self.unit), spans, self.position_columns, 1.0, self.mirror)
