"""Projects come back as they were saved, and a failed save costs nothing."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifire.workspace.documents.opening import open_any
from classifire.workspace.documents.project_file import FORMAT, load_project, save_project
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.project import Project
from llmm_core import Cache, InputError, detect
from llmm_core.archive import read_archive, write_archive
from llmm_core.data.dataset import Box, Dataset, Facts, Rejected, Sample, Splits
from llmm_core.progress import finish

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("project-*/stripes.classifire"))


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(FIXTURES[-1].parent, tmp_path / "copy") / FIXTURES[-1].name


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.parent.name)
def test_projects_of_every_format_open_and_score_as_they_did(path):
    opened = finish(open_any(path, Cache()))
    project, result = opened.project, opened.project.current
    assert not opened.missing and project.catalogue.classes == ("across", "upright")
    assert result.catalogue is project.catalogue and result.baseline and len(result.curve) > 5
    test = result.evaluations["test"]
    assert np.allclose(result.predictor.evaluate(test.data).scores, test.scores, atol=0.05)


@pytest.mark.parametrize("folder", [path.parent for path in FIXTURES], ids=lambda path: path.name)
def test_detectors_of_every_format_open_with_their_boxes_and_find_what_they_did(folder):
    opened = finish(open_any(folder / "scenes.classifire", Cache()))
    catalogue, result = opened.project.catalogue, opened.project.current
    assert not opened.missing and result.catalogue is catalogue and len(result.curve) > 5
    with (folder / "scenes/boxes.csv").open() as table:
        drawn = {(row[0], row[1], *map(float, row[2:])) for row in list(csv.reader(table))[1:]}
    assert drawn == {
        (sample.source.name, box.label, box.x, box.y, box.width, box.height)
        for _, sample in catalogue.entries
        for box in sample.boxes
    }
    expected = json.loads((folder / "scenes.json").read_text())
    precisions = {name: boxes.mean_average_precision for name, boxes in result.evaluations.items()}
    assert precisions == pytest.approx(expected["mean_average_precision"])
    for name, boxes in expected["found"].items():
        found = detect(result.predictor, folder / "scenes" / name, -1)
        assert boxes
        for label, score, *place in boxes:
            near = pytest.approx(place, abs=0.5)
            (same,) = [box for box in found if [box.x, box.y, box.width, box.height] == near]
            assert (same.label, same.score) == (label, pytest.approx(score, abs=0.05))


def test_the_list_of_new_images_is_empty_in_format_1_and_kept_in_format_2():
    old, new = map(load_project, FIXTURES[:2])
    assert (old.new_images, old.reviewed, old.catalogue.before_boxes) == ((), frozenset(), None)
    across, down = (FIXTURES[1].parent / "images" / name / "4.png" for name in ("across", "down"))
    assert (new.new_images, new.reviewed) == ((across, down), {across})


def test_the_sweep_of_format_1_keeps_its_rows(tmp_path):
    """The row is as that release wrote it: `vars(row)`, with the settings as a tree."""
    tree = read_archive(FIXTURES[0], "project", 1, dict)
    figures = {"validation_balanced_error": 0.25, "validation_log_loss": 0.5}
    row = {"changes": {"steps": 5}, "settings": tree["settings"], "key": "k", "figures": figures}
    tree["sweep"] = [row | {"status": "ok", "run": None}]
    write_archive(path := tmp_path / "swept.classifire", "project", 1, tree)
    project = load_project(path)
    (kept,) = project.sweep
    assert (kept.changes, kept.settings, kept.rank[:2]) == (
        {"steps": 5},
        project.settings,
        (0.25, 0.5),
    )


def test_there_is_a_fixture_of_this_format():
    assert FIXTURES[-1].parent.name == f"project-{FORMAT}"


names = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=6)
boxes = st.builds(Box, names, *[st.floats(0, 99)] * 4, st.booleans())
facts = st.builds(Facts, names, st.integers(8, 99), st.integers(8, 99), st.booleans())
labels = st.lists(names, max_size=2).map(tuple)
files = st.lists(st.text("aä 犬&", min_size=1, max_size=3), min_size=1, max_size=3)


@given(
    st.lists(
        st.tuples(files, labels, labels, st.none() | names, st.lists(boxes, max_size=2), facts),
        min_size=1,
        max_size=4,
    )
)
def test_any_labels_come_back(tmp_path_factory, rows):
    root = tmp_path_factory.getbasetemp()
    samples = tuple(Sample(root.joinpath(*f), a, b, g, tuple(x), k) for f, a, b, g, x, k in rows)
    data = Dataset(samples, ("=1", "<b>"), "tags", (Rejected(root / "x", "why"),), root / "t.csv")
    splits = Splits(data, test=data.subset([0]))
    (root / "projects").mkdir(exist_ok=True)
    save_project(Project("p", Catalogue(splits)), path := root / "projects" / "p.classifire")
    assert load_project(path).catalogue.splits == splits


def test_a_project_that_moves_alone_finds_its_images(saved, tmp_path):
    save_project(load_project(saved), saved)
    opened = finish(open_any(saved.rename(tmp_path / saved.name), Cache()))
    assert not opened.missing and all(file.exists() for file in opened.project.catalogue.by_file)


def test_an_image_that_changed_since_the_save_is_read_anew(saved):
    shutil.copy(saved.parent / "images/down/1.png", file := saved.parent / "images/across/0.png")
    old, new = load_project(saved), finish(open_any(saved, Cache())).project
    assert new.catalogue.by_file[file].sample.facts != old.catalogue.by_file[file].sample.facts
    assert new.current.catalogue.by_file[file] == old.catalogue.by_file[file]


def test_a_newer_format_is_refused_by_name(tmp_path):
    write_archive(path := tmp_path / "new.classifire", "project", FORMAT + 1, {})
    with pytest.raises(InputError, match=f"new.classifire.*format {FORMAT + 1}"):
        load_project(path)


@pytest.mark.parametrize("key", [b'"runs"', b'"images"', b'"scores"', b'"classes"'])
def test_damage_is_one_line(saved, tmp_path, key):
    path = tmp_path / "damaged.classifire"
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(key, b'"other"'))
    with pytest.raises(InputError, match="damaged"):
        load_project(path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_last_good_copy(saved):
    script = """
import resource, sys
from pathlib import Path
from classifire.workspace.documents.project_file import load_project, save_project
path = Path(sys.argv[1])
project, room = load_project(path), path.stat().st_size // 2
resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
save_project(project, path)
"""
    before = saved.read_bytes()
    told = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, text=True)
    assert f"InputError: {saved}: cannot be written" in told.stderr
    assert saved.read_bytes() == before and not list(saved.parent.glob(".*"))


def test_a_kill_in_mid_save_leaves_the_last_good_copy(saved):
    script = """
import sys, time, numpy
from pathlib import Path
from classifire.workspace.documents.project_file import load_project, save_project
write = numpy.lib.format.write_array
numpy.lib.format.write_array = lambda *a: (write(*a), print(flush=True), time.sleep(60))
save_project(load_project(Path(sys.argv[1])), Path(sys.argv[1]))
"""
    before = saved.read_bytes()
    with subprocess.Popen([sys.executable, "-c", script, saved], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        child.kill()
    assert list(saved.parent.glob(".*.part")) and saved.read_bytes() == before
