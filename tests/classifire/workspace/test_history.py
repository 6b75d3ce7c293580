from types import SimpleNamespace

import numpy as np
import pytest

from classifire.workspace.training import history
from llmm_core.training.step import Step


def filled(steps, parameters, event):
    kept = history.History()
    model = SimpleNamespace(parts=[SimpleNamespace(size=parameters)])
    for n in range(steps):
        kept.add(Step("", n, steps, n, event(n), -n, {"train": 0.5}, model, (model,)))
    return kept


def test_a_long_run_keeps_even_steps_its_events_and_its_end():
    kept = filled(20_001, 10, lambda n: "split" * (n == 99))
    numbers = [step.number for step in kept.steps()]
    assert len(numbers) <= history.MOST_MODELS + 1 and len(kept.curve()) <= history.MOST_POINTS + 1
    assert numbers[:66] == [*range(64), 99, 128] and numbers[-1] == 20_000
    assert np.diff(numbers).max() == 128
    assert kept.curve().events == ((99, "split"),) and not any(s.fold_models for s in kept.steps())


@pytest.mark.parametrize("event", ["", "split"])
def test_large_models_are_kept_within_the_bytes_allowed(event):
    kept = filled(500, 1_000_000, lambda _: event)
    assert 10 < len(kept.steps()) <= history.MOST_MODEL_BYTES // 4_000_000 + 1
