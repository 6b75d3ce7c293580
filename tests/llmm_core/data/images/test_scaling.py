import numpy as np
import pytest
from PIL import Image

from llmm_core import Cache, preset, train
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


@pytest.mark.parametrize("changes", [{}, {"channels": [2]}, {"image.size": 200}])
def test_a_training_decodes_small_files_once_and_learns_what_it_would_have(
    tmp_path, monkeypatch, changes
):
    random = np.random.default_rng(0)
    for number in range(8):
        (folder := tmp_path / "data" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        noise = random.integers(0, 255, (30, 40, 3), np.uint8)
        Image.fromarray(noise).resize((330, 250)).save(folder / f"{number}.jpg")
    changes, apart = changes | {"steps": 1}, Cache(tmp_path / "apart")
    scanned = finish(scan(open_to_measure(tmp_path / "data"), apart))
    expected = train(scanned, "accurate", changes, cache=apart).model.parameters()
    decoded, decode = [], images._decode
    monkeypatch.setattr(images, "_decode", lambda *given: decoded.append(1) or decode(*given))
    found = train(tmp_path / "data", "accurate", changes, cache=Cache(tmp_path / "together"))
    assert (found.model.parameters() == expected).all()
    assert len(decoded) == (8 if changes == {"steps": 1} else 16)
