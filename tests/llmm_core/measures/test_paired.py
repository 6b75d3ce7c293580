from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from llmm_core.measures.paired import paired_p_value


@pytest.mark.parametrize(("fixed", "broken"), [(1, 0), (6, 0), (3, 3), (4, 13), (1600, 1450)])
def test_single_images_give_mcnemars_exact_test(fixed, broken):
    gains = np.repeat([1, -1, 0], [fixed, broken, 7])
    assert paired_p_value(gains) == pytest.approx(binomtest(fixed, fixed + broken).pvalue)


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=9))
def test_groups_agree_with_trying_every_sign(gains):
    sums = np.array(list(product((-1, 1), repeat=len(gains)))) @ gains
    assert paired_p_value(np.array(gains)) == pytest.approx((abs(sums) >= abs(sum(gains))).mean())
