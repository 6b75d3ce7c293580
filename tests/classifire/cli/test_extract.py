import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from classifire.cli.lflmm import main as lflmm
from llmm_core.api import train
from llmm_core.data.opening import open_data
from llmm_core.data.readers.fire_list import read_fire_list
from llmm_core.fire.local_features import read_local_features
from llmm_core.fire.pca import read_pca
from llmm_core.settings_text import as_toml
from llmm_core.task.storage import load
from tests.helpers import files_in

SMALL = "--set image.size=64 --set count=40"


@pytest.fixture(autouse=True)
def photos(shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shapes, "photos")


def features_of(path, feature=0):
    listing = read_fire_list(path)
    suffix = listing.suffixes[feature]
    return [read_local_features(listing.feature_file(e, suffix)) for e in listing.entries]


def test_extract_and_lflmm_give_the_figures_of_train(classifire, capsys):
    shutil.rmtree("photos/train/stripes")
    shutil.rmtree("photos/test/stripes")
    line = "train photos --preset thesis-baseline --set steps=30 --out model --json"
    figures = json.loads(classifire(line).out)
    classifire("extract photos --out f")
    commands = "allgmdinit evaltest makeLLMM rprop:MAXITER=30 evaltest writeprobs=own"
    words = f"-t f/train.fire -T f/test.fire {commands} load=model writeprobs=loaded"
    assert lflmm(words.split()) == 0
    printed = [line for line in capsys.readouterr().out.splitlines() if "evaltest" in line]
    assert printed == [
        "evaltest images 10 error {error_rate:.4f} eer {eer:.4f} auc {auc:.4f}".format(**each)
        for each in (figures["gmd"], figures)
    ]
    classifier, files = load("model"), open_data("photos").test.files
    scores = [classifier.model.scores(classifier.observe(f).encoded.corpus())[0] for f in files]
    odds = np.diff(scores).ravel()
    np.testing.assert_allclose(np.loadtxt("loaded")[:, 0], odds, atol=1e-4 * np.abs(odds).max())
    np.testing.assert_allclose(np.loadtxt("own")[:, 0], odds, atol=1e-3 * np.abs(odds).max())


def test_the_vectors_are_those_of_any_settings(classifire, quick):
    Path("quick.toml").write_text(as_toml(quick))
    classifire("extract photos --out f --settings quick.toml")
    bags = train("photos", quick).observe(open_data("photos").test.files[0]).encoded.bags
    for feature, own in enumerate(bags):
        np.testing.assert_allclose(features_of("f/test.fire", feature)[0].vectors, own[0], 1e-5)
    assert lflmm(["-T", "f/test.fire", "zeroinit=1", "evaltest"]) == 0


def test_raw_patches_are_the_pixels_and_the_pca_file_projects_them(classifire):
    flags = "--grid 3x2 --size 5 --colour --set image.scaling=none"
    classifire(f"extract photos --out raw {flags} --pca 0")
    classifire(f"extract photos --out f {flags} --pca 4 --positions")
    raw, reduced = features_of("raw/train.fire")[0], features_of("f/train.fire")[0]
    assert (raw.winsize, raw.zsize, raw.image_size, len(raw.places)) == (2, 3, (64, 64), 6)
    pixels = np.asarray(Image.open(Path("photos/train", raw.filename))) / 255
    for (x, y, radius), vector in zip(raw.places.astype(int), raw.vectors, strict=True):
        patch = pixels[y - radius : y + radius + 1, x - radius : x + radius + 1]
        np.testing.assert_allclose(vector, patch.ravel(), 1e-5)
    pca = read_pca(Path("f/patches-ux3-uy2-ws2-pca4-xy.lf.pca.gz"))
    projected = (raw.vectors - pca.mean) @ pca.components[:4].T
    expected = np.hstack([projected, (raw.places[:, :2] + 0.5) / 64 - 0.5])
    np.testing.assert_allclose(reduced.vectors, expected, atol=1e-4)


def test_flags_for_patches_and_sift_make_two_feature_types(classifire):
    flags = "--wavelet 5 --random 4 --histogram 6 --sift 7 --set features.1.dimensions=9"
    classifire(f"extract photos --out f {flags} --set image.size=64 --suffix a --suffix .sift")
    assert read_fire_list("f/train.fire").suffixes == ("a", "sift")
    assert [features_of("f/train.fire", n)[0].vectors.shape for n in (0, 1)] == [(9, 6), (7, 9)]


def test_later_test_data_takes_the_saved_pca_and_class_numbers(classifire):
    shutil.rmtree("photos/test/crosses")
    white = f"{SMALL} --set whiten=true --suffix lf"
    classifire(f"extract photos/train --test photos/test --out once {white}")
    classifire(f"extract photos/train --out f {white}")
    again = "--settings f/settings.toml --suffix lf --load-pca f/lf.pca.gz"
    assert "1 rings, 2 stripes" in classifire(f"extract photos/test --out f {again}").out
    assert files_in("f") == files_in("once")
    assert "for 121 values" in classifire(f"extract photos --out g {again} --size 9", 1).err
    assert "earlier run" in classifire(f"extract photos/train --out f {SMALL} --force").err


def test_blanks_and_unreadable_files(classifire):
    for name in ("my ring.png", "my_ring.png", "my  ring é.png"):
        shutil.copy("photos/train/rings/0.png", Path("photos/train/rings", name))
    Path("photos/train/rings/broken.png").write_text("no image")
    Path("photos/train/stripes").rename("photos/train/long stripes")
    before = files_in("photos")
    warned = classifire(f"extract photos/train --out 'out put' {SMALL}").err
    assert "broken.png" in warned and "3 of the copies have new names" in warned
    assert files_in("photos") == before
    assert (
        len(open_data("out put/train.fire").train) == len(features_of("out put/train.fire")) == 48
    )
    assert "cannot hold blanks" in classifire("extract photos/train --out g --beside", 1).err
    assert files_in("photos") == before and not Path("g").exists()


def test_beside_the_images(classifire):
    classifire(f"extract photos --out f {SMALL} --beside --suffix lf")
    assert Path("photos/test/rings/0.png.lf").is_file() and not Path("f/test").exists()
    assert len(features_of("f/test.fire")) == 15
    line = f"extract photos --out g {SMALL} --beside --suffix lf"
    assert "0.png.lf: exists already" in classifire(line, 1).err


def test_each_tag_gets_lists_of_its_own(classifire):
    rows = [f"photos/train/rings/{n}.png,{n % 2},{int(n < 2)}" for n in range(4)]
    Path("tags.csv").write_text("\n".join(["file,sheep,dining table", *rows]))
    classifire(f"extract tags.csv --out f {SMALL}")
    for name, numbers in (("sheep", [0, 1, 0, 1]), ("dining_table", [1, 1, 0, 0])):
        assert [e.class_number for e in read_fire_list(f"f/{name}-train.fire").entries] == numbers


def test_nothing_is_replaced_unasked_and_no_image_ever(classifire):
    classifire(f"extract photos --out f {SMALL}")
    before = files_in(".")
    assert "exists already" in classifire("extract photos --out f", 1).err
    assert "one of the images" in classifire("extract f/train.fire --out f --force", 1).err
    assert "pass for a class" in classifire("extract photos --out photos/features", 1).err
    classifire(f"extract photos --out f {SMALL} --force")
    assert files_in(".") == before


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--pca 500", 1, "dimensions: 500 is more than the 121 values"),
        ("--grid axb", 1, "columns"),
        ("--wavelet 0", 1, "count"),
        ("--sift 9 --colour", 2, "not for --sift"),
        ("--suffix a --suffix b", 2, "--suffix: give 1"),
        ("--wavelet 9 --sift 9 --suffix a --suffix A", 2, "all different"),
        ("--suffix ../a", 2, "only letters"),
        ("--pca 0 --load-pca x", 2, "use 0 PCAs"),
    ],
)
def test_bad_choices_get_one_line(classifire, flags, code, message):
    (line,) = classifire(f"extract photos --out f {flags}", code).err.splitlines()
    assert message in line and not Path("f").exists()
