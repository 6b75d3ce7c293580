from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from llmm_core.cache import Cache
from llmm_core.data.dataset import Dataset, Facts, Sample


@pytest.fixture(scope="session")
def photo():
    """photo(seed): a picture with coarse and fine detail, and its own colours."""

    def make(seed=0, size=(96, 64)):
        random = np.random.default_rng(seed)
        layers = [
            Image.fromarray(random.integers(0, 256, (side, side, 3), np.uint8)).resize(size)
            for side in (4, 14)
        ]
        return Image.blend(*layers, 0.4)

    return make


@pytest.fixture
def touch(tmp_path):
    """touch(*names): empty files, which is enough for everything that reads no pixels."""

    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return tmp_path

    return make


@pytest.fixture
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def scanned():
    """scanned(labels): data with facts but no files. Equal `pictures` are exact duplicates."""

    def make(labels, *, labelling="classes", pictures=None, groups=None, sizes=None):
        samples = []
        for at, names in enumerate(labels):
            picture = pictures[at] if pictures else at
            width, height = sizes[at] if sizes else (64, 64)
            facts = Facts(str(picture), width, height, False)
            group = groups[at] if groups else None
            samples.append(Sample(Path(f"{at}.png"), tuple(names), group=group, facts=facts))
        classes = sorted({name for names in labels for name in names})
        return Dataset(tuple(samples), tuple(classes), labelling)

    return make
