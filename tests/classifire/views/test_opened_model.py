"""A model that is opened on its own."""

from llmm_core import train
from llmm_core.registry import preset


def test_it_shows_the_preset_that_it_was_trained_with(user, shapes, tmp_path):
    user.open(shapes / "test", preset("accurate"))
    user.do("Train")
    verdict = user.workspace.result.predictor.predict(image := shapes / "train/rings/0.png")
    user.do("Save model", path := tmp_path / "model.llmm")
    user.drop(path)
    model = user.workspace.result.predictor
    assert model.settings != preset("accurate") and model.predict(image) == verdict
    assert user.window.toolbar.preset.currentText() == "accurate" and not user.workspace.outdated()


def test_the_images_that_it_is_measured_on_are_test_images(user, shapes, quick, tmp_path):
    train(shapes / "train", quick).save(path := tmp_path / "model.llmm")
    user.drop(path)
    user.do("Measure on a folder", shapes / "test")
    user.do("Save project", project := tmp_path / "measured.classifire")
    user.drop(project)
    assert "images: 15 test " in user.window.status.text()
    assert "this test image" in user.stage.verdict.detail.text()
    for tab in user.window.TABS:
        user.do(tab)
        assert not user.notice
    user.workspace.edit_data("label", lambda data: data.labelled([data.first_file], "rings"))
    assert len(user.listed["rings"]) == 6
    user.do("Train")
    assert "Use the test images for training" in user.notice
    user.do("Use the test images for training")
    user.do("Train")
    assert "images: 15 training " in user.window.status.text() and user.workspace.result.catalogue
