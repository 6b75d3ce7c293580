import numpy as np
import pytest

from llmm_core.data.audit.check import check
from llmm_core.data.opening import open_data
from llmm_core.progress import finish

OTHERS = {
    "a.CZI": (b"ZISRAWFILE", "Zeiss"),
    "b.lif": (b"p\0\0\0", "Leica"),
    "c.ndpi": (b"II*\0\x08\0\0\0", "whole-slide"),
    "d.nef": (b"MM\0*\0\0\0\x08", "camera raw"),
    "e.nii.gz": (b"\x1f\x8b", "medical volume"),
    "f": (b"\xda\xce\xbe\x0a", "Nikon ND2"),
    "g.jpg": (b"FUJIFILMCCD-RAW", "camera raw"),
    "h.heic": (b"\0\0\0\x18ftypcrx ", "camera raw"),
}


@pytest.fixture
def folder(tmp_path, photo):
    for seed, name in enumerate(("one/a.jpg", "one/really_jpeg.cr2", "two/a.jpg")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        photo(seed).save(tmp_path / name, "JPEG")
    return tmp_path


def test_formats_that_cannot_be_read_are_listed_by_name(folder, cache):
    for name, (start, _) in OTHERS.items():
        (folder / "one" / name).write_bytes(start + bytes(200))
    report = finish(check(open_data(folder), cache))
    reasons = {each.source.name: each.reason for each in report.rejected}
    assert report.images == 3
    for name, (_, kind) in OTHERS.items():
        assert reasons[name].startswith(kind) and "export" in reasons[name]


@pytest.mark.parametrize(
    ("shape", "axes", "note"),
    [
        ((5, 32, 32), "CYX", "channels are blended"),
        ((5, 32, 32), "ZYX", "maximum projection"),
        ((5, 32, 32), "QYX", "do not say whether"),
        ((5, 32, 32, 3), "TYXS", "only the first is used"),
    ],
)
def test_the_check_tells_how_stacks_are_read(folder, cache, tiff, shape, axes, note):
    (folder / "two/b.tif").write_bytes(tiff(np.ones(shape, "u2"), metadata={"axes": axes}))
    assert any(note in each for each in finish(check(open_data(folder), cache)).warnings)
