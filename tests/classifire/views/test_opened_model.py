"""A model that is opened on its own."""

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
