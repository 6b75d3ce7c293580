"""Builds the application that needs no Python, for the system that this runs on.

pip install -e ".[application]" && python scripts/build_application.py
"""

import argparse
from pathlib import Path

import PyInstaller.__main__

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="where it is put")
    parser.add_argument("--work", type=Path, default=ROOT / "build", help="for temporary files")
    asked = parser.parse_args()
    recipe = ROOT / "scripts" / "application" / "classifire.spec"
    folders = [f"--distpath={asked.out}", f"--workpath={asked.work}"]
    PyInstaller.__main__.run([str(recipe), *folders, "--noconfirm"])
