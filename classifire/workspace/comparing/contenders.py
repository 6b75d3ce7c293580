"""The models that can be compared: runs, and the moments of a run."""

from dataclasses import dataclass

from classifire.workspace.project.project import Result
from classifire.workspace.project.setting_words import setting_changes
from classifire.workspace.tasks.request import Model
from classifire.workspace.training.history import History
from llmm_core.experiments.data_changes import data_changes
from llmm_core.training.step import Step

_FINISHED, _START = "finished", "Gaussian start"


@dataclass(frozen=True, eq=False)
class Contender:
    result: Result
    #: With none, it is the finished model.
    earlier: Model | None = None
    moment: str = _FINISHED

    @property
    def title(self) -> str:
        return f"{self.result.name}, {self.moment}" if self.earlier else self.result.name

    @property
    def model(self) -> Model:
        return self.earlier or self.result.predictor


def moments_of(result: Result, history: History | None) -> list[Contender]:
    """In order. Only the last training has a `history`, and other runs keep just their start."""
    if history is None:
        start = [Contender(result, result.baseline, _START)] if result.baseline else []
        return [*start, Contender(result)]

    def name(step: Step) -> str:
        is_start = history.baseline and step.number == history.baseline.number
        return _START if is_start else f"step {step.number:,}"

    steps = [Contender(result, step, name(step)) for step in history.steps()[:-1]]
    return [*steps, Contender(result)]


def start_among(moments: list[Contender]) -> Contender:
    """The moment that shows best what training has done since."""
    return next((each for each in moments if each.moment == _START), moments[0])


def what_differs(first: Contender, second: Contender) -> list[str]:
    """In sentences, the most telling first."""
    old, new = first.result, second.result
    if old is new:
        same = first.model is second.model
        return [
            "This is the same model twice." if same else "These are two steps of the same training."
        ]
    sentences = setting_changes(old.settings, new.settings)
    if old.catalogue and new.catalogue and old.catalogue is not new.catalogue:
        sentences = [*data_changes(old.catalogue.splits, new.catalogue.splits), *sentences]
    sentences += [f"{each.name} was {each.remark}." for each in (old, new) if each.remark]
    if sentences:
        return [f"In {new.name}: {sentences[0]}", *sentences[1:]]
    return ["Both have the same settings" + " and labels" * bool(old.catalogue) + "."]
