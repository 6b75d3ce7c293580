import numpy as np
import pytest
from PIL import Image

from llmm_core import Cache, preset
from llmm_core.data.audit.scan import scan
from llmm_core.data.images import decoding as images
from llmm_core.data.opening import open_to_measure
from llmm_core.features.extraction import Extractor, describe
from llmm_core.progress import finish


@pytest.mark.parametrize("name", ["accurate", "thesis-baseline"])
@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("size", [(2100, 1500), (700, 1100), (9000, 40)])
def test_kept_pixels_spare_decoding_and_change_nothing(tmp_path, monkeypatch, name, suffix, size):
    (folder := tmp_path / "data" / "a").mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
    Image.fromarray(noise).resize(size).save(file := folder / f"photo.{suffix}", compress_level=1)
    image = preset(name).image.model_copy(update={"scaling": "area"} if size[1] == 40 else {})
    first, second = preset("accurate").features
    expected = describe(image.open(file), first)
    decoded, decode = [], images._decode
    monkeypatch.setattr(images, "_decode", lambda *given: decoded.append(1) or decode(*given))
    cache = Cache(tmp_path / "cache")
    (sample,) = finish(scan(open_to_measure(folder.parent), cache)).samples
    assert (Extractor(image, [first], cache)(sample)[0].values == expected.values).all()
    Extractor(image, [second], cache)(sample)
    assert len(decoded) == (1 if name == "accurate" and size[1] > 40 else 2)
