"""Every test runs without a display, a network or the user's own folders."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CLASSIFIRE_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of public image sets, which are not part of the repository."""
    folder = os.environ.get("CLASSIFIRE_DATA")
    if not folder:
        pytest.skip("set CLASSIFIRE_DATA to the folder of public image sets")
    return Path(folder).resolve()
