import base64
import io
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from llmm_core import open_data, train
from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.classifier.overlay import overlay
from llmm_core.classifier.overrides import changed
from llmm_core.experiments.fitting import fit
from llmm_core.experiments.report import write_report
from llmm_core.progress import finish

NAMES = {"crosses": "<script>x</script>", "rings": 'a"&b', "stripes": "<u>é"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text + " "


def renamed(data, labelling):
    samples = tuple(replace(s, labels=(NAMES[s.label],)) for s in data.samples)
    return replace(data, samples=samples, classes=tuple(NAMES.values()), labelling=labelling)


@pytest.mark.parametrize("labelling", ["classes", "tags"])
def test_a_report_is_whole_and_keeps_names_as_text(shapes, quick, tmp_path, labelling):
    data = open_data(shapes)
    model, test = train(renamed(data.train, labelling), quick), renamed(data.test, labelling)
    wrong = replace(test.samples[0], labels=(NAMES["stripes"],))
    evaluation = model.evaluate(replace(test, samples=(wrong, *test.samples[1:])))
    finish(write_report(tmp_path / "r.html", {"test": evaluation}, model, ["<u>careful"]))
    page = Page(tmp_path / "r.html")
    assert not {"script", "u", "link"} & {*page.tags} and page.tags.count("svg") == 3
    expected = [evaluation.measures.headline, "Balanced error", "Recall", "ROC", "EER"]
    expected += ["Reliability", "<u>careful", "are uncertain", "Seed 0", *NAMES.values()]
    expected += ["Confusion matrix" if labelling == "classes" else "Mean average precision"]
    assert [text for text in expected if text not in page.text] == []
    assert str(shapes.parent) not in page.text
    assert len(page.links) == 3 * evaluation.wrong.sum() > 0
    for link in page.links:
        data = base64.b64decode(link.removeprefix("data:image/jpeg;base64,"), validate=True)
        Image.open(io.BytesIO(data)).load()


def test_the_surest_mistake_comes_first(shapes):
    crosses = open_data(shapes).test.subset(range(3))
    scores = np.array([[0.0, 1, -9], [5, 1, 0], [0, 2, 3]])
    mistakes = LabelEvaluation(crosses, crosses.classes, scores).mistakes()
    assert [(each.row, each.label) for each in mistakes] == [(2, "stripes"), (0, "rings")]


def test_many_classes_and_no_test_data_are_explained(shapes, quick, tmp_path):
    data, classes = open_data(shapes).test, ("crosses", "rings", "stripes", *map(str, range(40)))
    evaluation = LabelEvaluation(data, classes, np.random.default_rng(0).normal(size=(15, 43)))
    finish(write_report(tmp_path / "r.html", {"validation": evaluation}, quick))
    text = Page(tmp_path / "r.html").text
    assert "commonest confusions" in text and "no test images" in text


def test_a_validation_mistake_has_the_evidence_of_its_fold_model(shapes, quick, tmp_path):
    data = open_data(shapes).train
    stray = replace(data.samples[0], labels=("stripes",))
    data = replace(data, samples=(stray, *data.samples[1:]))
    fitted = finish(fit(data, changed(quick, {"folds": 5})))
    validation = fitted.evaluations["validation"]
    finish(write_report(tmp_path / "r.html", fitted.evaluations, fitted.predictor))
    row, _, name, _ = validation.mistakes()[0]
    file = validation.data.files[row]
    fold = validation.judges[row].explain(file)
    assert fold.scores == pytest.approx(validation.scores[row], abs=0.01)
    jpeg = base64.b64decode(Page(tmp_path / "r.html").links[1].partition(",")[2])
    shown = np.asarray(Image.open(io.BytesIO(jpeg)), float)
    own, final = (overlay(each, name, 64) for each in (fold, fitted.predictor.explain(file)))
    assert np.abs(shown - own).mean() < np.abs(shown - final).mean()
