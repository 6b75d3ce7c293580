import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmm_core.data.opening import open_data
from llmm_core.data.readers.fire_list import FireEntry, FireList, read_fire_list, write_fire_list
from llmm_core.errors import InputError

LIST = """FIRE_filelist
# two feature types
classes yes
featuredirectories no
path this+images
suffix sift
suffix lf.gz

file cats/a.png 10
file back\\b.png 2
file gone.png 2"""


@pytest.mark.parametrize(
    "contents",
    [LIST.encode(), gzip.compress(LIST.encode()), LIST.replace("\n", " \r\n").encode("utf-8-sig")],
    ids=["plain", "gzipped", "windows"],
)
def test_reading(touch, contents):
    root = touch("images/cats/a.png", "images/back/b.png")
    (root / "list").write_bytes(contents)
    listing = read_fire_list(root / "list")
    assert listing.suffixes == ("sift", "lf.gz")
    assert listing.feature_file(listing.entries[0], "sift") == root / "images/cats/a.png.sift"
    data = open_data(root / "list").train
    assert (data.classes, data.truth().tolist()) == (("2", "10"), [[1], [0]])
    assert [entry.reason for entry in data.rejected] == ["no such file (list, line 11)"]


def test_feature_directories_and_tags(touch):
    root = touch("a.png")
    text = "FIRE_filelist\ndescriptions true\nfeaturedirectories yes\nfile a.png sky sea\n"
    (root / "list").write_text(text)
    listing = read_fire_list(root / "list")
    assert listing.feature_file(listing.entries[0], "sift") == root / "sift/a.png.sift"
    data = open_data(root / "list").train
    assert (data.labelling, data.samples[0].labels) == ("tags", ("sea", "sky"))


@pytest.mark.parametrize("line", ["file a.png", "file my cat.png 1", "flie a.png 1", "suffix"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "list").write_text(f"FIRE_filelist\nclasses yes\n{line}\n")
    with pytest.raises(InputError, match="line 3"):
        read_fire_list(tmp_path / "list")


WORDS = st.text("abé#.+/", min_size=1).map("w".__add__)
ENTRIES = st.builds(FireEntry, WORDS, st.integers(0, 999), st.lists(WORDS).map(tuple))


@given(
    st.sampled_from(["lists", "lists/my images", "other"]),
    st.lists(ENTRIES),
    st.lists(WORDS),
    st.booleans(),
)
def test_what_is_written_reads_back(tmp_path_factory, base, entries, suffixes, directories):
    root = tmp_path_factory.mktemp("fire")
    (root / "lists").mkdir()
    listing = FireList(root / base, tuple(entries), tuple(suffixes), directories)
    write_fire_list(listing, root / "lists/list")
    assert read_fire_list(root / "lists/list") == listing


def test_a_name_with_a_space_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match="no spaces"):
        write_fire_list(FireList(tmp_path, (FireEntry("my cat.png"),)), tmp_path / "list")
