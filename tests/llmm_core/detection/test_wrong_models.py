from pathlib import Path

import pytest

from llmm_core import InputError, detect
from llmm_core.detection.findings import find


@pytest.mark.parametrize("search", [detect, find])
@pytest.mark.parametrize("model", ["model.llmm", Path("model.llmm"), None])
def test_a_path_in_the_place_of_a_model_is_refused(search, model):
    with pytest.raises(InputError, match=r"must be a model.*'load'"):
        search(model, "street.png")
