"""Training with a test curve that costs little, however many steps there are."""

from contextlib import closing
from dataclasses import replace

from llmm_core.classifier.learning import Outcome, evaluate_split, learn
from llmm_core.classifier.preparation import Prepared
from llmm_core.progress import Work
from llmm_core.task.settings import Settings
from llmm_core.threads import single_blas
from llmm_core.training.criterion import error_rate
from llmm_core.training.trainer import Step

_MOST_LOOKS = 320
#: Most happens early, so these first steps all get a test error.
_EARLY_STEPS = 40


def learn_watching(prepared: Prepared, settings: Settings, start: Step | None) -> Work[Outcome]:
    """`learn`, with the same outcome. In a long run only evenly spaced steps get a test error."""
    every = 2 ** (settings.training.steps // _MOST_LOOKS).bit_length()
    if every == 1 or settings.training.patch_share < 1 or not prepared.data.test:
        return (yield from learn(prepared, settings, start))
    test = prepared.corpora["test"]
    with closing(learn(prepared.without_test(), settings, start)) as steps:
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                outcome: Outcome = end.value
                break
            if not isinstance(step, Step):
                yield step
            elif step.event != "calibrated":
                if step.event or step.number < _EARLY_STEPS or step.number % every == 0:
                    with single_blas:
                        error = error_rate(step.model.scores(test), test.truth)
                    step = replace(step, errors=step.errors | {"test": error})
                yield step
    tested = yield from evaluate_split(prepared, outcome.classifier, "test")
    last = replace(outcome.step, errors=outcome.step.errors | {"test": tested.measures.error_rate})
    yield last
    return replace(outcome, evaluations=outcome.evaluations | {"test": tested}, step=last)
