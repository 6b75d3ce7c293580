import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from classifire.__main__ import main as classifire
from classifire.cli.lflmm import main
from classifire.cli.lflmm.commands import parse_commands
from classifire.cli.lflmm.options import parse_options, settings_for
from llmm_core import train
from llmm_core.data.readers.fire_list import FireEntry, FireList, write_fire_list
from llmm_core.fire.gmd import read_gmd
from llmm_core.fire.local_features import LocalFeatures, read_local_features, write_local_features
from llmm_core.fire.parameters import read_parameters

DIMENSIONS = {"wave200_ws5": 3, "sift200": 2}
IMAGES, PATCHES = 12, 50
AIRPLANES = "lists/fire-airplanes-1f-sp200pca40winsize5"
DATA = f"-t {AIRPLANES}-train -T {AIRPLANES}-test"
BOTH = "-t lists/sheep_trainval_wave200_ws5-sift200.fire"
START = f"{DATA} allgmdinit makeLLMM"


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("features"), np.random.default_rng(0)
    for image in range(2 * IMAGES):
        for suffix, dimensions in DIMENSIONS.items():
            vectors = random.normal(0.1 * (image % 2), 1, (PATCHES, dimensions))
            own = LocalFeatures(vectors, np.zeros((PATCHES, 3)))
            write_local_features(folder / f"{image}.png.{suffix}", own)
    return folder


@pytest.fixture(autouse=True)
def lists(features, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lists").mkdir()
    for first, role, sheep in ((0, "train", "trainval"), (IMAGES, "test", "test")):
        entries = tuple(FireEntry(f"{n}.png", n % 2) for n in range(first, first + IMAGES))
        write_fire_list(FireList(features, entries, ("wave200_ws5",)), Path(f"{AIRPLANES}-{role}"))
        for suffixes in (("wave200_ws5",), ("sift200",), tuple(DIMENSIONS)):
            name = f"lists/sheep_{sheep}_{'-'.join(suffixes)}.fire"
            write_fire_list(FireList(features, entries, suffixes), Path(name))


@pytest.fixture
def lflmm(capsys):
    """Runs a command line, and gives what it printed or, if it is to fail, its one error line."""

    def run(line, code=0):
        found, (out, err) = main(shlex.split(line)), capsys.readouterr()
        assert found == code, err
        assert not code or (err.startswith("lflmm: ") and err.count("\n") == 1)
        return err if code else out

    return run


def theta(path):
    return read_parameters(Path(path)).model.parameters()


def criteria(printed, name):
    return [float(line.split()[3]) for line in printed.splitlines() if line.startswith(name)]


def names(pattern):
    return {path.name for path in Path().glob(pattern)}


def test_the_simple_example_of_the_appendix(lflmm):
    printed = lflmm(f"{DATA} -L 200 --initMaxSplits=2 allgmdinit makeLLMM rprop:MAXITER=1500")
    assert printed.splitlines()[-1].startswith("rprop 1500 criterion")
    assert " train 0.0000 test " in printed.splitlines()[-1]
    lflmm(f"""{DATA} -L 200 --initMaxSplits=2
        --writeProbsEveryStep=probs/airplanes_2split.probs
        --writeModelEveryStep=models/airplanes_2split.llmm
        allgmdinit savegmd:NO=0:FILE=models/airplanes_2split.gmd makeLLMM
        evaltrain evaltest
        writeprobs=probs/airplanes_2split.init.probs
        save=models/airplanes_2split.init.llmm
        rprop:MAXITER=1500
        save=models/airplanes_2split.llmm
        writeprobs=probs/airplanes_2split.probs""")
    for folder, kind, others in (("probs", "probs", []), ("models", "llmm", ["gmd"])):
        endings = [kind, f"init.{kind}", *others, *(f"{kind}_{i}" for i in range(1, 1501))]
        assert names(f"{folder}/*") == {f"airplanes_2split.{ending}" for ending in endings}
        final = Path(folder, f"airplanes_2split.{kind}")
        assert final.read_bytes() == Path(f"{final}_1500").read_bytes()
    assert list(map(len, read_gmd(Path("models/airplanes_2split.gmd")).classes)) == [4, 4]
    assert np.loadtxt("probs/airplanes_2split.probs")[:, 1].tolist() == [0, 1] * (IMAGES // 2)


def test_the_advanced_example_of_the_appendix(lflmm):
    for suffix, pooling in (("wave200_ws5", ""), ("sift200", "--initPoolMode=class")):
        lflmm(f"""-t lists/sheep_trainval_{suffix}.fire -T lists/sheep_test_{suffix}.fire -L 200
            --writeGMDEverySplit=models/sheep_{suffix}
            --initMaxSplits=6 {pooling} --noLLMM gmdinit""")
        assert names(f"models/*{suffix}*") == {f"sheep_{suffix}_{n}split.gmd" for n in range(7)}
    lflmm("""-t lists/sheep_trainval_wave200_ws5-sift200.fire
        -T lists/sheep_test_wave200_ws5-sift200.fire -L 200
        --writeProbsEveryStep=probs/sheep_5split_wave200_ws5-sift200.probs
        --writeModelEveryStep=models/sheep_5split_wave200_ws5-sift200.llmm
        loadgmd:NO=0:FILE=models/sheep_wave200_ws5_5split.gmd
        loadgmd:NO=1:FILE=models/sheep_sift200_5split.gmd
        makeLLMM evaltrain evaltest
        writeprobs=probs/sheep_5split_wave200_ws5-sift200.init.probs
        save=models/sheep_5split_wave200_ws5-sift200.init.llmm
        rprop:MAXITER=2500 evaltrain evaltest
        save=models/sheep_5split_wave200_ws5-sift200.llmm
        writeprobs=probs/sheep_5split_wave200_ws5-sift200.probs""")
    saved = read_parameters(Path("models/sheep_5split_wave200_ws5-sift200.llmm"))
    assert dict(zip(saved.suffixes, saved.dimensions, strict=True)) == DIMENSIONS
    assert all(16 < live <= 32 for part in saved.model.parts for live in part.live)
    assert len(names("probs/*")) == 2502


def test_the_gmd_decides_and_assigns_as_scipy_does(lflmm, features):
    options = "-L 30 --initPoolMode=no --writeGMDMemberships=m"
    lflmm(f"{DATA} {options} gmdinit savegmd:FILE=g writeprobs=p")
    classes = read_gmd(Path("g")).classes
    assert sum(g.counts.sum() for g in classes) == pytest.approx(IMAGES * 30)

    def densities(image, g):
        vectors = read_local_features(features / f"{image}.png.wave200_ws5").vectors[:30]
        return norm.logpdf(vectors[:, None], g.means, np.sqrt(g.variances)).sum(2)

    for image, (odds, _) in enumerate(np.loadtxt("p"), IMAGES):
        low, high = (logsumexp(densities(image, g), 1, g.weights).sum() for g in classes)
        assert odds == pytest.approx(high - low, abs=1e-3)
    for image, line in enumerate(Path("m").read_text().splitlines()):
        best = densities(image, classes[image % 2]).argmax(1)
        assert line.split() == [f"{image}.png", "wave200_ws5", *map(str, [image % 2, *best])]
    assert image == IMAGES - 1


def test_saved_gmds_and_models_go_on_as_if_never_saved(lflmm):
    lflmm(f"{BOTH} allgmdinit saveallgmds=g makeLLMM save=start rprop:MAXITER=5 save=a")
    lflmm(f"{BOTH} loadallgmds=g makeLLMM cleanGMDdata cleanLLMdata rprop:MAXITER=5 save=b")
    printed = lflmm(f"{BOTH} --iterOffset=40 --writeModelEveryStep=c load=start rprop:MAXITER=5")
    assert names("g.*") == {"g.wave200_ws5.gmd", "g.sift200.gmd"}
    assert printed.startswith("rprop 41 ") and len(names("c_4[1-5]")) == 5
    np.testing.assert_allclose(theta("a"), theta("b"), atol=1e-6)
    np.testing.assert_array_equal(theta("a"), theta("c_45"))


def test_with_several_suffixes_each_split_file_names_its_own(lflmm):
    lflmm(f"{BOTH} --initSuffixIdx=1 --initMaxSplits=1 --writeGMDEverySplit=g gmdinit")
    assert names("g*") == {"g.sift200_0split.gmd", "g.sift200_1split.gmd"}


def test_a_model_is_measured_without_training_data(lflmm):
    printed = lflmm(f"{START} save=m evaltest")
    assert printed.endswith(lflmm(f"-T {AIRPLANES}-test load=m evaltest writeprobs=p"))
    odds, truth = np.loadtxt("p").T
    assert f"evaltest images {IMAGES} error {np.mean((odds > 0) != truth):.4f} eer" in printed


@pytest.mark.parametrize("command", ["graddesc:ITER=8", "lbfgs:MAXITER=8", "rprop:MAXITER=8"])
def test_every_optimiser_climbs(lflmm, command):
    values = criteria(lflmm(f"{DATA} zeroinit=1 {command}"), command.partition(":")[0])
    assert -IMAGES * np.log(2) < values[0] < values[-1]


def test_commands_that_reshape_a_model(lflmm):
    lflmm(
        f"{START} save=a divide=4 save=b norm=3 save=c writeprobs=p makeSecond save=d writeprobs=q"
    )
    np.testing.assert_allclose(theta("b"), theta("a") / 4, 1e-6)
    assert np.linalg.norm(theta("c")) == pytest.approx(3)
    assert len(theta("d")) - len(theta("c")) == 2 * 4 * 6
    np.testing.assert_allclose(np.loadtxt("p"), np.loadtxt("q"), atol=1e-4)
    lflmm(f"{DATA} -2 --initPoolMode=cluster gmdinit makeLLMM save=e load=a save=f")
    assert len(theta("e")) == len(theta("f")) == len(theta("d"))


def test_repeats_nest(lflmm):
    inner = "repeat:next=1:times=2 rprop:MAXITER=1"
    printed = lflmm(f"{DATA} zeroinit=1 repeat:next=2:times=3 {inner} split save=m")
    assert [line.split()[0] for line in printed.splitlines()[1:]] == ["rprop", "rprop", "split"] * 3
    assert read_parameters(Path("m")).model.parts[0].live.tolist() == [8, 8]


def test_the_seed_decides_a_random_start(lflmm):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        lflmm(f"{DATA} --seed={seed} randominit=3 save={name}")
    assert theta("a").tolist() == theta("b").tolist() != theta("c").tolist()


def test_rprop_follows_the_saved_derivatives(lflmm):
    lflmm(f"{DATA} --saveDerivatives=d --writeModelEveryStep=m zeroinit=1 rprop:MAXITER=2")
    move, gradient = theta("m_2") - theta("m_1"), np.loadtxt("d_1")
    assert move.any() and (np.sign(move) == np.sign(gradient))[move != 0].all()


def test_parameters_are_normalised_at_every_step(lflmm):
    lflmm(f"--normParametersTo=2 {START} rprop:MAXITER=3 save=m")
    assert np.linalg.norm(theta("m")) == pytest.approx(2)


def test_nollmm_skips_what_is_for_an_llmm(lflmm):
    printed = lflmm(f"--noLLMM {START} rprop:MAXITER=3 save=m evaltest")
    assert {line.split()[0] for line in printed.splitlines()} == {"allgmdinit", "evaltest"}


@pytest.mark.parametrize(
    ("words", "key", "value"),
    [
        ("", "gmd.pooling", "class"),
        ("--initPoolMode no", "gmd.pooling", "none"),
        ("--initDisturbMode=const", "gmd.disturb", "constant"),
        ("--initMaxSplits=5", "model.densities", 32),
        ("--initMaxSplits=5 --initSplitMode=largest", "model.densities", 6),
        ("--initSplitMode=variance", "gmd.split", "variance"),
        ("--initMinObs=7", "gmd.least_patches", 7),
        ("--initIterBetweenSplits=3", "gmd.iterations", 3),
        ("--initMinVar=0.1", "gmd.least_variance", 0.1),
        ("--initEpsilon=0.5", "gmd.epsilon", 0.5),
        ("", "training.regularisation", 0),
        ("-r", "training.regularisation", 0.5),
        ("-r -R 1e-7", "training.regularisation", 1e-7),
        ("--regWeight=0.1", "training.regularisation", 0.1),
        ("--normParameters", "training.norm", 1),
        ("--falsifyingTraining=3", "training.falsify_every", 3),
        ("--falsifyingTraining=3", "training.falsify_share", 0.2),
        ("--falsifyingTraining=1 --falsifyingTrainingNPercent=50", "training.falsify_share", 0.5),
    ],
)
def test_options_become_settings(words, key, value):
    group, name = key.split(".")
    settings = settings_for(parse_options(["-t", "list", "gmdinit", *words.split()]))
    assert getattr(getattr(settings, group), name) == value


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no command"),
        ("gmdinit", "no data"),
        (f"{START} --bogus=1", "--bogus is not an option"),
        (f"{START} -R 1", "-R/--regWeight: needs a number from 0 to below 1"),
        (f"{START} --initMaxSplits=13", "over 4,096 densities"),
        (f"{START} --initPoolMode=no", "needs --initPoolMode=class"),
        (f"{START} makellmm", "Did you mean"),
        (f"{START} rprop", "write it as rprop:MAXITER=n"),
        (f"{START} rprop:ITER=3", "write it as rprop:MAXITER=n"),
        (f"{START} rprop:3", "write it as rprop:MAXITER=n"),
        (f"{START} save:", "write it as save=file"),
        (f"{START} split=2", "write it as split"),
        (f"{START} rprop:MAXITER=-1", "MAXITER needs a whole number"),
        (f"{START} divide=0", "divide needs a number"),
        (f"{START} save=", "needs a file's name"),
        (f"{START} save=x writeprobs=x", "is named for both"),
        (f"{START} repeat:next=2:times=2 split", "fewer than 2 commands follow"),
        (f"{START} {'repeat:next=1:times=1000 ' * 3} split", "over 100,000 commands"),
        (f"{DATA} gmdinit rprop:MAXITER=1", "rprop needs an LLMM"),
        (f"{DATA} evaltest", "evaltest needs a model"),
        (f"{BOTH} gmdinit evaltest", "needs test data"),
        (f"{BOTH} gmdinit makeLLMM", "needs the GMD of suffix 1"),
        (f"{BOTH} gmdinit:NO=2", "there is no suffix 2"),
    ],
)
def test_wrong_usage_is_found_before_any_feature_is_read(lflmm, monkeypatch, words, message):
    monkeypatch.delattr("llmm_core.fire.corpus.read_local_features")
    assert message in lflmm(words, code=2)


def test_a_colon_may_be_part_of_a_file_name():
    options = parse_options(["-t", "list", r"savegmd:FILE=C:\a=b.gmd:NO=1"])
    (command,) = parse_commands(options.commands, options)
    assert (command.value, command.suffix) == (Path(r"C:\a=b.gmd"), 1)


def test_nothing_is_replaced_without_force(lflmm):
    for name in ("m", "step_2"):
        Path(name).write_text("kept")
    assert "m: exists already" in lflmm(f"{START} save=m", code=1)
    steps = f"{START} --writeProbsEveryStep=step rprop:MAXITER=3"
    assert "step_2: exists already" in lflmm(steps, code=1)
    lflmm(f"{steps} --iterOffset=2")
    assert Path("m").read_text() == Path("step_2").read_text() == "kept"
    assert "is an input" in lflmm(f"{START} --force save={AIRPLANES}-train", code=1)
    lflmm(f"{START} --force save=m")
    assert theta("m").any()


def test_files_that_do_not_fit_are_named(lflmm, capsys):
    lflmm(f"{START} savegmd:FILE=g save=m")
    sift = "-t lists/sheep_trainval_sift200.fire"
    for load in ("loadgmd:FILE=g", "load=m"):
        assert "add --noSuffixCheck" in lflmm(f"{sift} {load}", code=1)
        assert "dimensions are 3, but" in lflmm(f"{sift} --noSuffixCheck {load}", code=1)
    assert "its suffixes are" in lflmm(f"{sift} -T {AIRPLANES}-test gmdinit", code=1)
    assert "missing: no such file" in lflmm(f"{START} load=missing", code=1)
    assert "g: not a ClassiFIRE" in lflmm(f"{START} load=g", code=1)
    assert classifire(["evaluate", "m", f"{AIRPLANES}-test"]) == 1
    assert "m: this is a parameter file of lflmm" in capsys.readouterr().err


@pytest.mark.parametrize("changes", [{"silent": True}, {"silent": True, "power": 2}])
def test_a_model_that_lflmm_would_score_otherwise_is_refused(lflmm, shapes, quick, changes):
    train(shapes, quick, changes | {"fisher_densities": 0, "steps": 1}).save("silent.llmm")
    assert "cannot use a silent density" in lflmm(f"{START} load=silent.llmm", code=1)


def test_help_lists_options_and_commands(lflmm):
    printed = lflmm("--help")
    assert "--falsifyingTrainingNPercent" in printed and "repeat:next=k:times=t" in printed
