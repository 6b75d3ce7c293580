"""What works without the extras, and what a small job may load."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def distributions_behind(requirements):
    names = set()
    for requirement in map(Requirement, requirements or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            names |= {canonicalize_name(requirement.name)}
            names |= distributions_behind(requires(requirement.name))
    return names


def python(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_every_module_imports_and_a_model_trains_with_the_default_packages_alone(shapes):
    default = distributions_behind(PROJECT["project"]["dependencies"]) | {"classifire"}
    others = [
        module
        for module, homes in packages_distributions().items()
        if not default & set(map(canonicalize_name, homes)) and module.isidentifier()
    ]
    assert "pytest" in others and not {"scipy", "sklearn"} & set(others)
    script = """
import importlib, pkgutil, sys
sys.modules.update({name: None for name in sys.argv[2:] if name not in sys.modules})
import classifire, llmm_core
for package in (classifire, llmm_core):
    for _, name, _ in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        try:
            importlib.import_module(name)
        except ModuleNotFoundError:
            print(name)
        except ImportError:  # Qt lacks a system library.
            pass
llmm_core.train(sys.argv[1], changes={"steps": 2, "folds": 1}).evaluate(sys.argv[1]).measures
"""
    assert python(script, shapes, *others).split() == []


@pytest.mark.parametrize(
    ("system", "machine", "newest"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("linux", "x86_64", True)],
)
def test_only_intel_macs_are_held_to_the_last_numba_with_wheels(system, machine, newest):
    platform = {"sys_platform": system, "platform_machine": machine}
    bounds = [
        each.specifier
        for each in map(Requirement, PROJECT["project"]["dependencies"])
        if each.name == "numba" and (not each.marker or each.marker.evaluate(platform))
    ]
    assert all("0.62.1" in bound for bound in bounds)
    assert all("0.63" in bound and "9" in bound for bound in bounds) == newest


def test_a_wheel_holds_every_file_with_the_resources_inside_the_package(tmp_path):
    homes = {"llmm_core": "", "classifire": "", "resources": "classifire/", "docs": "classifire/"}
    for name in homes:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__py*", ".*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        home + path.relative_to(tmp_path).as_posix().replace("docs/", "manual/")
        for name, home in homes.items()
        for path in (tmp_path / name).rglob("*")
        if path.is_file()
    }
    build = "import os, sys, setuptools.build_meta as b; os.chdir(sys.argv[1]); b.build_wheel('.')"
    python(build, tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(installed := tmp_path / "installed")
    script = "import runpy, sys; print(runpy.run_path(sys.argv[1])['MANUAL'])"
    manual = Path(python(script, installed / "classifire" / "resource_folder.py").strip())
    assert manual.is_relative_to(installed) and (manual / "glossary.md").is_file()


def test_cached_kernels_load_without_the_compiler():
    script = """
import sys, llmm_core
llmm_core.load(sys.argv[1] + "/accurate.llmm").explain(sys.argv[1] + "/image.png")
print(*sys.modules)
"""
    fixtures = Path(__file__).parent / "fixtures" / "model-1"
    _, warm = (python(script, fixtures).split() for _ in range(2))
    assert "numba" in warm and not {"numba.np.arrayobj", "scipy.linalg"} & set(warm)
