"""Fitting a diagonal Gaussian mixture, beside scikit-learn, for equal densities and passes.

scikit-learn is given its starting means, so that its time holds no k-means. ClassiFIRE is timed
as it grows a mixture by splitting, and with every pass made at the full number of densities.
"""

import warnings

import numpy as np
from sklearn.mixture import GaussianMixture
from timing import best_seconds, print_table

from llmm_core.features.bags import Bags
from llmm_core.models.em import GrowingMixtures
from llmm_core.models.settings import GmdSettings

SETTINGS = GmdSettings(pooling="none")


def grown(x, densities):
    growing = GrowingMixtures(Bags.single(x.copy()), SETTINGS)
    for _ in range(SETTINGS.rounds(densities)):
        growing.split(densities)
        for _ in range(SETTINGS.iterations):
            growing.reestimate()
    return growing


def row(patches, densities):
    random = np.random.default_rng(0)
    x = random.standard_normal((patches, 40), np.float32) / np.arange(1, 41, dtype=np.float32)
    passes, full = SETTINGS.rounds(densities) * SETTINGS.iterations, grown(x, densities)
    peer = GaussianMixture(
        densities, covariance_type="diag", tol=0, max_iter=passes, init_params="random_from_data"
    )
    theirs = best_seconds(lambda: peer.fit(x), 1)
    ours = [
        best_seconds(lambda: grown(x, densities), 3),
        best_seconds(lambda: [full.reestimate(soft=True) for _ in range(passes)], 3),
    ]
    cells = (f"{seconds:.2f} ({theirs / seconds:.1f}×)" for seconds in ours)
    return f"{patches:,} × {densities}", passes, f"{theirs:.2f}", *cells


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = [
        "Patches × densities",
        "Passes",
        "scikit-learn, s",
        "By splitting",
        "Soft EM at full size",
    ]
    print_table(header, [row(80_000, 4), row(80_000, 32), row(20_000, 256)])
