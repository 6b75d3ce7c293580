from pathlib import Path

import numpy as np
import pytest

from llmm_core import finish, open_data
from llmm_core.data.dataset import Facts, Sample
from llmm_core.labelling.pile import Pile, describe_pile
from llmm_core.labelling.space import Space


@pytest.fixture(scope="session")
def blobs():
    """A function that gives a pile of Gaussian classes of these `sizes`, and its true labels."""

    def make(sizes, noise=1.0, seed=0):
        random = np.random.default_rng(seed)
        truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
        vectors = random.normal(size=(len(sizes), 24))[truth]
        vectors = (vectors + random.normal(0, noise, vectors.shape)).astype(np.float32)
        facts = (Facts(random.bytes(8).hex(), 1, 1, False) for _ in truth)
        samples = tuple(Sample(Path(str(at)), (), facts=own) for at, own in enumerate(facts))
        space = Space.fit(vectors)
        return Pile(samples, space.points(vectors), space, None), np.array([*"abcdefghij"])[truth]

    return make


@pytest.fixture(scope="session")
def shape_pile(shapes, quick):
    """The training images of `shapes`, and their true labels."""
    pile = finish(describe_pile(open_data(shapes).train.files, quick))
    return pile, np.array([sample.file.parent.name for sample in pile.samples])
