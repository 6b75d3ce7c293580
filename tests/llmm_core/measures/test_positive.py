from pathlib import Path

import numpy as np
import pytest

from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.measures.positive import positive_class

#: What is looked for, and then its absence.
PAIRS = """bad/good, defect/ok, NOK/OK, NG/OK, anomaly/normal, abnormal/normal, PNEUMONIA/NORMAL,
blight/healthy, unhealthy/healthy, Positive/Negative, airplane/background, car/BACKGROUND_Google,
bird/none, crack/no-crack, crack/nocrack, Fire/NoFire, hot_dog/not_hot_dog, fail/pass, not ok/ok,
not_good/good, defective/non-defective, defect/defect-free, with_mask/without_mask, yes/no, 1/0,
Parasitized/Uninfected, damaged/undamaged, def_front/ok_front, malignant/benign, deer/empty,
0_scratch/1_good, cat/other, invalid/valid, nose/background, insect/none, rotten/fresh,
Käfer/no Käfer, crack/smooth"""


@pytest.mark.parametrize("pair", PAIRS.split(","), ids=str.strip)
def test_the_thing_looked_for_is_positive_in_either_order(pair):
    sought, absent = pair.strip().split("/")
    assert (positive_class([sought, absent]), positive_class([absent, sought])) == (0, 1)


@pytest.mark.parametrize("names", [("ants", "bees"), ("snow", "note"), ("No. 6", "No. 5")])
def test_names_that_do_not_tell_leave_the_second(names):
    assert positive_class(names) == positive_class(names[::-1]) == 1


def test_the_roc_of_good_against_bad_finds_the_bad():
    labels, badness = ["bad", "bad", "good", "good", "good"], np.array([5.0, 2, 3, 1, 0])
    samples = tuple(Sample(Path(f"{at}.png"), (name,)) for at, name in enumerate(labels))
    data = Dataset(samples, ("bad", "good"), "classes")
    evaluation = LabelEvaluation(data, data.classes, np.stack([badness, np.zeros(5)], 1))
    ((name, curve),) = evaluation.rocs().items()
    assert name == evaluation.measures.as_json()["positive"] == "bad"
    assert curve.true_positive_rate == pytest.approx([0, 0.5, 0.5, 1, 1, 1])
    assert curve.false_positive_rate == pytest.approx([0, 0, 1 / 3, 1 / 3, 2 / 3, 1])
    assert (curve.auc, curve.eer) == pytest.approx((5 / 6, evaluation.measures.eer))
    assert "'bad' as the positive class" in evaluation.notes[0]
