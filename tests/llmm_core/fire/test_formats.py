import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from llmm_core.errors import InputError
from llmm_core.features.projection import Pca
from llmm_core.fire.classes import class_numbers, read_classes, write_classes
from llmm_core.fire.corpus import FeatureList
from llmm_core.fire.gmd import GmdFile, read_gmd, write_gmd
from llmm_core.fire.local_features import LocalFeatures, read_local_features, write_local_features
from llmm_core.fire.pca import read_pca, write_pca
from llmm_core.fire.probs import write_probs
from llmm_core.models.gaussians import Gaussians
from llmm_core.models.settings import GmdSettings
from llmm_core.progress import finish

FEATURES = """\
FIRE_localfeatures
winsize 5
dim 3
subsampling 0
padding 0
numberOfFeatures 2
varthreshold -1
zsize 1
filename images/cat.png
imagesize 340 225
features 2
feature 120 48 5 0.25 -1.5 0.031
feature 37.9 190 5 -0.75 0.5 2e-05
"""
PCA = "2 2\nmean 0.5 0.25\n0 0.8 0.6\n1 -0.6 0.8\n-1\n"
CLUSTERS = """\
nOfClusters 2
settings
poolMode 1
disturbMode 1
splitMode 1
maxSplits 1
minObsForSplit 8
minObs 4
iterationsBetweenSplits 10
epsilon 0.01
minVar 0.1
clusterWeights 0.333333 0.666667
cluster 0
dim 2
elements 10
clusterNormalizationValue 3.67575
mean 0.5 -1
variance 1 1
cluster 1
dim 2
elements 20
clusterNormalizationValue 0
mean 2 3
variance 0.5 4
"""
GMD = "mixtures 1\npriors 1\nmixture 0\n" + CLUSTERS
TIED = (
    "weightvectors 2\npriors\nnofclusters 2\nweights 0\nweights 0.25 0.75\n"
    "weights 1\nweights 0 1\nmixture\n" + CLUSTERS
)
EM = """\
# EM/LBG clustering model file
splitmode 0
distance built-in
epsilon 0.1
gaussians 1
density 0 elements 50
density 0 dim 2
density 0 mean 0.5 -1
density 0 variance 1 2
"""
SAMPLES = [
    (read_local_features, FEATURES),
    (read_pca, PCA),
    (read_gmd, GMD),
    (read_gmd, TIED),
    (read_gmd, EM),
]
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fire") / "sample"


def read(reader, file, contents):
    file.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return reader(file)


def test_local_features(file):
    found = read(read_local_features, file, FEATURES)
    np.testing.assert_allclose(found.vectors, [[0.25, -1.5, 0.031], [-0.75, 0.5, 2e-5]])
    assert found.places.tolist() == [[120, 48, 5], [37, 190, 5]]
    assert (found.winsize, found.zsize, found.image_size) == (5, 1, (340, 225))
    assert found.filename == "images/cat.png"
    np.testing.assert_array_equal(read_local_features(file, 1).vectors, found.vectors[:1])
    assert len(read_local_features(file, 9).vectors) == 2


def test_the_quirks_of_old_feature_files(file):
    head = "FIRE_localfeatures\nwinsize 1\ndim 1\nzsize 1\nfilename\nfeatures 1\n"
    found = read(read_local_features, file, head + "feature 1 2 1" + " 0.5" * 9 + "\nignored\n")
    assert found.vectors.shape == (1, 9) and found.image_size is None


def test_pca_whatever_the_line_breaks(file):
    for text in (PCA, PCA.replace("\n", " "), PCA.replace(" ", "\n")):
        pca = read(read_pca, file, text)
        assert pca.mean.tolist() == [0.5, 0.25]
        assert pca.components.tolist() == [[0.8, 0.6], [-0.6, 0.8]]


def test_the_three_kinds_of_mixture(file):
    (plain,) = read(read_gmd, file, GMD).classes
    assert plain.means.tolist() == [[0.5, -1], [2, 3]]
    assert plain.variances.tolist() == [[1, 1], [0.5, 4]]
    np.testing.assert_allclose(plain.counts, [10, 20], 1e-5)
    first, second = read(read_gmd, file, TIED).classes
    assert first.weights.tolist() == [0.25, 0.75] and first.means.tolist() == plain.means.tolist()
    assert second.weights.tolist() == [1] and second.means.tolist() == [[2, 3]]
    (codebook,) = read(read_gmd, file, EM).classes
    assert (codebook.variances.tolist(), codebook.counts.tolist()) == ([[1, 2]], [50])


@pytest.mark.parametrize(("reader", "text"), SAMPLES)
def test_files_as_people_save_them(file, reader, text):
    clean = repr(read(reader, file, text))
    for variant in (
        gzip.compress(text.encode()),
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", " \n\n"),
        text.replace(" ", "\t"),
        text.replace(" ", "  ").rstrip(),
    ):
        assert repr(read(reader, file, variant)) == clean


@pytest.mark.parametrize(
    ("reader", "text", "old", "new", "message"),
    [
        (read_local_features, FEATURES, "FIRE_local", "", "line 1: expected 'FIRE_localfeatures'"),
        (read_local_features, FEATURES, " 0.031", "", "line 12: has 5 numbers"),
        (read_local_features, FEATURES, "2e-05", "2e-05 1", "line 13: has 7 numbers"),
        (read_local_features, FEATURES, "dim 3", "dim 4", "line 12: has 6 numbers"),
        (read_local_features, FEATURES, "0.5", "0,5", "line 13: '0,5' is not a finite number"),
        (read_local_features, FEATURES, "0.5", "nan", "line 13: 'nan' is not a finite number"),
        (read_local_features, FEATURES, "0.5", "1e99", "line 13: a value is too large"),
        (read_local_features, FEATURES, "\nfeatures 2", "\nfeatures 3", "line 11: 3 features"),
        (read_local_features, FEATURES, "dim 3\n", "", "line 10: a 'dim'"),
        (read_pca, PCA, "2 2", "2 3", "line 1: expected the dimension twice"),
        (read_pca, PCA, "0 0.8 0.6", "0 0.8", "line 4: expected the number of row 1"),
        (read_pca, PCA, "2 2", "2e9 2e9", "line 5: the file ends within the mean"),
        (read_gmd, GMD, "variance 1 1", "variance 1 0", "line 21: every variance"),
        (read_gmd, GMD, "mean 2 3", "mean 2", "line 26: 'mean' has 1 values, not 2"),
        (read_gmd, GMD, "cluster 1", "cluster 2", "line 22: expected 'cluster 1'"),
        (read_gmd, GMD, "mixtures 1", "mixtures 2", "line 27: the file ends before 'mixture 1'"),
        (read_gmd, GMD, "0.5 4\n", "0.5 4\nmixture 1", "line 28: 'mixture' follows"),
    ],
)
def test_a_fault_is_reported_with_its_line(file, reader, text, old, new, message):
    with pytest.raises(InputError, match=re.escape(f"{file}, {message}")):
        read(reader, file, text.replace(old, new))


@pytest.mark.parametrize(("reader", "text"), SAMPLES)
def test_no_damage_to_a_word_crashes_a_reader(file, reader, text):
    refused = 0
    for word in re.finditer(r"\S+", text):
        for damage in ("", "-1", "0", "1e300", "x", "1 1", None):
            rest = "" if damage is None else damage + text[word.end() :]
            try:
                read(reader, file, text[: word.start()] + rest)
            except InputError as error:
                refused += 1
                assert re.fullmatch(rf"{re.escape(str(file))}, line \d+: .+", str(error))
    assert refused


def test_a_cut_gzip_is_named(file):
    with pytest.raises(InputError, match="sample: cannot be read"):
        read(read_local_features, file, gzip.compress(FEATURES.encode())[:-20])


@given(seeds, st.integers(0, 6), st.integers(1, 6))
def test_features_come_back_to_six_digits(file, seed, count, dimensions):
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(count, dimensions)) * 10.0 ** random.integers(-9, 9, dimensions)
    places = random.integers(0, 5000, (count, 3))
    write_local_features(file, LocalFeatures(vectors.astype("f4"), places, 1, 1, "a.png", (4, 3)))
    assert gzip.decompress(file.read_bytes()).startswith(b"FIRE_localfeatures\nwinsize 1\ndim ")
    found = read_local_features(file)
    np.testing.assert_allclose(found.vectors, vectors, 1e-5)
    np.testing.assert_array_equal(found.places, places)


@given(seeds, st.integers(1, 6))
def test_a_pca_comes_back_exactly(file, seed, length):
    pca = Pca.fit(np.random.default_rng(seed).normal(size=(20, length)).astype("f4"), 1)
    write_pca(file, pca)
    np.testing.assert_equal(vars(read_pca(file)), vars(pca))


@given(seeds, st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(1, 4))
def test_mixtures_come_back_exactly(file, seed, sizes, dimensions):
    random = np.random.default_rng(seed)
    classes = [
        Gaussians(*random.lognormal(size=(2, n, dimensions)), random.integers(1, 99, n), None)
        for n in sizes
    ]
    write_gmd(file, GmdFile(classes, "sift"), GmdSettings())
    found = read_gmd(file)
    assert found.suffix == "sift"
    for back, own in zip(found.classes, classes, strict=True):
        np.testing.assert_equal((back.means, back.variances), (own.means, own.variances))
        np.testing.assert_allclose(back.counts, own.counts, 1e-12)


@given(seeds, st.integers(2, 4))
def test_probs_hold_log_odds_or_log_posteriors(file, seed, classes):
    scores = np.random.default_rng(seed).normal(0, 500, (5, classes))
    write_probs(file, scores, np.arange(5))
    logs, table = log_softmax(scores, 1), np.loadtxt(file)
    expected = logs[:, 1:] - logs[:, :1] if classes == 2 else logs
    np.testing.assert_allclose(table[:, :-1], expected, atol=1e-9)
    assert table[:, -1].tolist() == [0, 1, 2, 3, 4]


def test_class_names(file):
    assert class_numbers(["3", "10"]) == (3, 10)
    assert class_numbers(["3", "cat"]) == class_numbers(["01", "1"]) == (0, 1)
    write_classes(file, numbers := {"sea  lion": 0, "# ä": 1})
    assert read_classes(file) == numbers


def test_a_list_becomes_a_corpus(tmp_path):
    (tmp_path / "a.png.lf").write_text("FIRE_localfeatures\ndim 25\nfeatures 0\n")
    (tmp_path / "b.png.lf").write_text(FEATURES)
    (tmp_path / "list").write_text(
        "FIRE_filelist\nclasses yes\npath this\nsuffix lf\nfile a.png 7\nfile b.png 2\n"
    )
    listed = FeatureList(tmp_path / "list")
    corpus = finish(listed.corpus(listed.classes, most=1))
    assert corpus.truth.tolist() == [[1], [0]] and corpus.bags[0].counts.tolist() == [0, 1]
    np.testing.assert_allclose(corpus.bags[0][1], [[0.25, -1.5, 0.031]])
    with pytest.raises(InputError, match="line 5: the model has no class 7"):
        listed.truth([0, 2])
    (tmp_path / "a.png.lf").write_text("FIRE_localfeatures\ndim 1\nfeatures 1\nfeature 0 0 0 1")
    with pytest.raises(InputError, match=r"b\.png\.lf: has 3 values a feature"):
        finish(listed.corpus(listed.classes))
