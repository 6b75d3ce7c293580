"""An image's *profile* for one feature type: a short vector by which strange images stand out."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from llmm_core.encoding.familiarity_kernels import squared_gaps
from llmm_core.features.bags import Bags
from llmm_core.features.projection import Projection
from llmm_core.models.codebook import Codebook, fit_codebook
from llmm_core.models.gaussians import to_mixture
from llmm_core.models.settings import GmdSettings
from llmm_core.progress import Work

#: The mixture learns from about this many patches, and an image is judged by at most that many.
FITTED_PATCHES, _JUDGED_PATCHES = 4096, 800
#: With more densities, each would remember single images, and all new ones would be unlikely.
_MOST_DENSITIES, _IMAGES_A_DENSITY = 64, 4
_GROWTH = GmdSettings(iterations=2, epsilon=0.1)
_QUANTILES = np.linspace(0.25, 0.98, 20)
#: Keeps a blank picture's logarithms near those of a plain one.
_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class PatchLikelihood:
    """How unlikely an image's patches are under one Gaussian mixture of all training patches.

    The densities share their variances, so −2 log p(x) is, but for a constant, ‖z‖², with
    z = (x − μ) / σ at the best density. The profile tells how that is made up: the logarithms of
    √(1/L Σ_l z_ld²) for each dimension d, and of some quantiles of ‖z_l‖. A single figure would
    not do, as a bare surface is likelier than any photo.
    """

    #: Of the vectors without their positions.
    words: Codebook

    @classmethod
    def fit(
        cls, vectors: np.ndarray, images: int, random: np.random.Generator
    ) -> Work["PatchLikelihood"]:
        """To the (patches, D) float `vectors` of so many `images`."""
        densities = min(max(1, images // _IMAGES_A_DENSITY), _MOST_DENSITIES)
        bags = Bags.single(vectors)
        return cls((yield from fit_codebook(bags, "words", densities, _GROWTH, False, random)))

    @property
    def length(self) -> int:
        return self.words.gaussians.means.shape[1] + len(_QUANTILES)

    def profile(self, vectors: np.ndarray) -> np.ndarray:
        """(length,) float32, for one image's (patches, D or more) vectors."""
        step = -(-len(vectors) // _JUDGED_PATCHES)
        by_dimension, by_patch = squared_gaps(vectors, step, *self._parameters)
        by_patch.sort()
        quantiles = by_patch[(_QUANTILES * len(by_patch)).astype(np.intp)]
        return np.log(np.sqrt(np.concatenate([by_dimension, quantiles])) + np.float32(_FLOOR))

    @cached_property
    def _parameters(self) -> tuple[np.ndarray, ...]:
        """λ (K, D), α (K,), μ (K, D) and 1/σ² (D,)."""
        g = self.words.gaussians
        mixture = to_mixture([g], weighted=False, first_order=True)
        return (
            mixture.weights[0],
            mixture.alphas[0],
            *(a.astype("f4") for a in (g.means, 1 / g.variances[0])),
        )


@dataclass(frozen=True, eq=False)
class MeanDirection:
    """The direction of an image's mean token.

    A network's tokens tell which image they come from. A mixture would remember the training
    images by that, and find the patches of all others unlikely.
    """

    #: (D,): where the PCA takes a token of zeros. Directions are seen from there.
    origin: np.ndarray

    @classmethod
    def of(cls, looks: Projection) -> "MeanDirection":
        """For a projection without positions."""
        zeros = np.zeros((1, looks.feature.length), np.float32)
        return cls(looks.bags(looks.apply(zeros, np.zeros((1, 4)), 1, 1))[0][0])

    @property
    def length(self) -> int:
        return len(self.origin)

    def profile(self, vectors: np.ndarray) -> np.ndarray:
        """(length,) float32, for one image's (patches, D or more) vectors."""
        mean = vectors[:, : self.length].mean(0) - self.origin
        return mean / (np.linalg.norm(mean) or 1)


Profiler: TypeAlias = PatchLikelihood | MeanDirection
