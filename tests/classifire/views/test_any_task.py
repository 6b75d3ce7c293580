"""A task that registers nothing in the window still trains, measures, classifies and is saved."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest
from PIL import Image

from llmm_core import Settings, registry
from llmm_core.data.images.decoding import read_image
from llmm_core.task.contract import Fit, Rank, Task
from llmm_core.task.evaluation import Evaluation, Mistake
from llmm_core.task.layers import Outline
from llmm_core.task.prediction import Prediction
from llmm_core.task.predictor import Predictor


def brightness(image):
    return float(read_image(image).pixels.mean())


@dataclass(frozen=True, eq=False)
class Nearest(Predictor):
    means: np.ndarray

    def judge(self, contents):
        label = self.classes[np.abs(self.means - brightness(contents)).argmin()]
        return Prediction((label,), "ok", layers=[Outline(0.25, 0.25, 0.5, 0.5)])

    def tree(self):
        return {"means": self.means}


@dataclass(frozen=True, eq=False)
class Hits(Evaluation):
    per_image = ("right",)
    right: np.ndarray

    @property
    def result(self):
        return f"{self.right.sum()} of {len(self.right)} are right."

    @property
    def metrics(self):
        return {"misses": float((~self.right).sum())}

    def mistakes(self):
        return [Mistake(row, "a miss") for row in np.flatnonzero(~self.right).tolist()]


class ByBrightness(Task):
    kind: Literal["brightness"] = "brightness"

    def fit(self, job):
        train = job.data.train
        levels = [
            [brightness(s.source) for s in train.samples if s.label == c] for c in train.classes
        ]
        model = Nearest(train.classes, job.settings, np.mean(levels, 1))
        return Fit(model, job.data, {"test": (yield from self.evaluate(model, job.data.test))})

    def evaluate(self, predictor, data):
        yield from ()
        return Hits(
            data, np.array([predictor.predict(s.source).label == s.label for s in data.samples])
        )

    def load(self, tree, settings):
        return Nearest(tuple(tree["classes"]), settings, tree["means"])

    def rank(self, metrics):
        return Rank(metrics["misses"], 0)


@pytest.fixture
def greys(tmp_path, monkeypatch):
    """One of the light test images is dark."""
    monkeypatch.setattr(registry, "TASKS", [*registry.TASKS, ByBrightness])
    random = np.random.default_rng(0)
    train = {"train/dark": (20, 30), "train/light": (200, 210)}
    for folder, levels in (train | {"test/dark": (40,), "test/light": (190, 50)}).items():
        (tmp_path / "greys" / folder).mkdir(parents=True)
        for level in levels:
            pixels = random.integers(level - 19, level + 19, (64, 64), np.uint8)
            Image.fromarray(pixels).save(tmp_path / "greys" / folder / f"{level}.png")
    return tmp_path / "greys"


@pytest.mark.parametrize("reopened", [False, True])
def test_it_is_trained_measured_shown_and_used(user, greys, tmp_path, reopened):
    user.open(greys, Settings(task="brightness"))
    user.do("Train")
    if reopened:
        user.do("Save project", path := tmp_path / "greys.classifire")
        user.do("Synthetic example")
        user.drop(path)
    for tab in user.window.TABS:
        user.do(tab)
    results = user.window.view("Results")
    assert results.findings.text().startswith("2 of 3 are right.")
    assert [card.accessibleName() for card in results.mistakes.cards] == ["50.png"]
    user.choose(user.window.images.filter, "wrong")
    assert user.listed == {"light": [greys / "test/light/50.png"]}
    assert user.stage.verdict.title.text() == "dark"
    assert tuple(user.viewer.scene.photo[16, 32]) == (230, 97, 1), "its outline is drawn"
    user.drop(greys / "test/light/190.png")
    tab = user.window.view("Classify")
    assert tab.grid.caption(tab.grid.current).text == "light"
    user.answer(tmp_path / "sorted")
    user.click(tab.sort)
    assert (tmp_path / "sorted/light/190.png").exists()
