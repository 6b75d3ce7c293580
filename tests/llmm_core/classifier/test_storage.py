import io
import json
import re
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from llmm_core import InputError, load
from llmm_core.archive import read_archive, write_archive

IMAGE = np.random.default_rng(0).integers(0, 255, (40, 40), np.uint8)
TREES = st.recursive(
    st.none()
    | st.integers()
    | st.text()
    | arrays(st.sampled_from(["f4", "i1", "?"]), array_shapes(min_side=0)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab$"), inner, max_size=3),
)


@pytest.fixture(scope="module")
def saved(classifier, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.llmm"
    classifier.save(path)
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return path


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@given(tree=TREES)
def test_any_tree_comes_back(tmp_path_factory, tree):
    path = tmp_path_factory.getbasetemp() / "tree"
    write_archive(path, "tree", 1, {"tree": tree})
    np.testing.assert_equal(read_archive(path, "tree", 1, lambda contents: contents["tree"]), tree)


@given(where=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_damaged_file_is_refused_in_one_line_or_unharmed(saved, classifier, where, cut):
    contents = bytearray(saved.read_bytes())
    contents[at := int(where * len(contents))] ^= 0x55
    (damaged := saved.with_name("damaged.llmm")).write_bytes(contents[:at] if cut else contents)
    try:
        assert load(damaged).predict(IMAGE) == classifier.predict(IMAGE)
    except InputError as error:
        assert str(error).startswith(str(damaged))
        assert "\n" not in str(error)


def test_no_array_of_the_wrong_shape_reaches_a_kernel(saved, tmp_path):
    members = members_of(saved)
    for name in (name for name in members if name.endswith(".npy")):
        array = np.load(io.BytesIO(members[name]))
        wider = np.concatenate([array, array], -1)
        with pytest.raises(InputError, match="damaged"):
            load(zipped(tmp_path / "model", members | {name: npy(wider)}))


@pytest.mark.parametrize("fault", ["huge header", "pickle", "compressed"])
def test_files_that_claim_too_much_or_hold_code_are_refused(saved, tmp_path, fault):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    first = {
        "huge header": header.getvalue(),
        "pickle": npy(np.array([print])),
        "compressed": npy(np.zeros(10**7)),
    }
    compression = zipfile.ZIP_DEFLATED if fault == "compressed" else zipfile.ZIP_STORED
    with pytest.raises(InputError, match="damaged"):
        load(zipped(tmp_path / "model", members_of(saved) | {"0.npy": first[fault]}, compression))


def test_no_number_that_is_not_finite_reaches_a_score(saved, tmp_path):
    members = members_of(saved)
    document = members["contents.json"].decode()
    for number in re.finditer(r'(?<=": )[0-9.]+(?=[,}])', document):
        lying = document[: number.start()] + "NaN" + document[number.end() :]
        with suppress(InputError):
            opened = load(zipped(tmp_path / "model", members | {"contents.json": lying}))
            assert np.isfinite(opened.predict(IMAGE).confidence)


def test_a_newer_format_is_refused_by_name(saved, tmp_path):
    document = json.dumps({"kind": "model", "format": 99})
    with pytest.raises(InputError, match="format 99 by a newer ClassiFIRE"):
        load(zipped(tmp_path / "model", {"contents.json": document}))


SAVER = """
import sys
from llmm_core import InputError, load
classifier = load(sys.argv[1])
{}
try:
    while True:
        classifier.save(sys.argv[1])
        print(flush=True)
except InputError as error:
    print(error)
"""


def test_a_kill_in_mid_save_leaves_a_whole_model(classifier, tmp_path):
    classifier.save(path := tmp_path / "model.llmm")
    with subprocess.Popen(
        [sys.executable, "-c", SAVER.format(""), path], stdout=subprocess.PIPE
    ) as saver:
        saver.stdout.readline()
        while not list(tmp_path.glob(".*.part")):
            time.sleep(0)
        saver.kill()
    assert load(path).predict(IMAGE) == classifier.predict(IMAGE)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_last_copy_and_no_litter(classifier, tmp_path):
    classifier.save(path := tmp_path / "model.llmm")
    before = path.read_bytes()
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    told = subprocess.check_output([sys.executable, "-c", SAVER.format(full), path], text=True)
    assert "cannot be written" in told
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
