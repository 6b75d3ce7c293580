import numpy as np
from PIL import Image

from llmm_core import Settings
from llmm_core.data.audit import scan as module
from llmm_core.data.audit.scan import scan
from llmm_core.data.images.reading import WhiteLevels
from llmm_core.data.opening import open_data, open_to_measure
from llmm_core.progress import finish


def test_facts_rejections_and_white_levels(tmp_path, photo, cache):
    photo().save(tmp_path / "a.jpg")
    photo().convert("L").convert("RGB").save(tmp_path / "b.png")
    for name, value in (("c.png", np.uint16(300)), ("d.png", np.uint16(3000))):
        Image.fromarray(np.full((9, 10), value)).save(tmp_path / name)
    Image.fromarray(np.full((9, 10), 7, np.float32)).save(tmp_path / "e.tif")
    (tmp_path / "f.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:900])
    data = finish(scan(open_to_measure(tmp_path), cache))
    assert [
        (f.width, f.height, f.grey, f.ranges[0].high if f.ranges else None) for f in data.facts
    ] == [
        *[(96, 64, False, None), (96, 64, True, None)],
        *[(10, 9, True, 300), (10, 9, True, 3000), (10, 9, True, 7)],
    ]
    assert [(r.source.name, r.reason[:7]) for r in data.rejected] == [("f.jpg", "damaged")]
    for images, white in (
        (data, WhiteLevels(integer=4095, real=7)),
        (data.subset([0]), WhiteLevels()),
    ):
        assert finish(Settings().encoding.filled_in(images.facts)).image.white == white


def test_a_second_look_decodes_only_what_changed(tmp_path, photo, cache, monkeypatch):
    for seed in range(3):
        photo(seed).save(tmp_path / f"{seed}.png")
    first = finish(scan(open_to_measure(tmp_path), cache))
    decoded, read = [], module.read_image
    monkeypatch.setattr(module, "read_image", lambda s, **k: decoded.append(s) or read(s, **k))
    assert finish(scan(open_to_measure(tmp_path), cache)) == first
    photo(9).save(tmp_path / "1.png")
    assert finish(scan(first, cache)) == first and not decoded
    assert finish(scan(open_to_measure(tmp_path), cache)) != first and len(decoded) == 1


def test_boxes_are_held_against_the_upright_image(tmp_path, photo, cache):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo().save(tmp_path / "a.jpg", exif=exif)
    rows = ["file,label,x,y,width,height", "a.jpg,in,60,90,20,20", "a.jpg,out,70,0,9,9"]
    (tmp_path / "boxes.csv").write_text("\n".join(rows))
    data = finish(scan(open_data(tmp_path / "boxes.csv").train, cache))
    assert [box.label for box in data.samples[0].boxes] == ["in"]
    assert data.truth().tolist() == [[1, -1]]
    assert data.rejected[0].reason == "the box of 'out' lies outside the image (boxes.csv, line 3)"
