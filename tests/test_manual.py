"""The manual's commands and code run, in order, in a folder with `photos` and `new.jpg`."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.skipif(not shutil.which("bash"), reason="the commands are written for a POSIX shell")
@pages_with("sh")
def test_commands(page, reader_folder):
    run(["bash", "-exc", "".join(blocks(page, "sh"))], reader_folder)


@pages_with("python")
def test_code(page, reader_folder):
    (reader_folder / "page.py").write_text("".join(blocks(page, "python")), "utf-8")
    run([sys.executable, "page.py"], reader_folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_contents_name_each_page_by_its_title_and_the_readme_repeats_them():
    table = (ROOT / "docs" / "start.md").read_text("utf-8").partition("## Contents\n")[2]
    titles = {page.name: page.read_text("utf-8").partition("\n")[0] for page in PAGES[1:]}
    listed = [(name, f"# {title}") for title, name in re.findall(r"\[(.*?)\]\((.*?)\)", table)]
    assert sorted(listed) == sorted(titles.items())
    assert table.replace("](", "](docs/") in (ROOT / "README.md").read_text("utf-8")


def test_the_settings_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "settings_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"]()


def test_the_readme_has_the_test_command_that_ci_runs():
    command = (ROOT / ".ci" / "run").read_text().splitlines()[-1]
    assert command in (ROOT / "README.md").read_text("utf-8")
