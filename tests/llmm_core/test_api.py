import shutil

import pytest

from llmm_core import train


@pytest.mark.parametrize("settings", ["quick", "quick_detector"])
def test_files_that_are_left_out_are_named(shapes, tmp_path, settings, request):
    shutil.copytree(shapes / "train/rings", tmp_path / "rings")
    shutil.copytree(shapes / "train/stripes", tmp_path / "background")
    (tmp_path / "rings/bad.png").touch()
    with pytest.warns(UserWarning, match=r"bad\.png: the file is empty"):
        train(tmp_path, request.getfixturevalue(settings))
