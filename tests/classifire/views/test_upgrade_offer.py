import pytest

from classifire.views.shell.window import Window
from llmm_core import preset
from llmm_core.features.backbones import weights


@pytest.fixture
def fetched(monkeypatch):
    """The networks that were asked for. None of them arrives."""
    asked = []

    def fetch(backbone, _sha256):
        asked.append(backbone)
        yield from ()
        raise weights.InputError("no network")

    monkeypatch.setattr(weights, "is_installed", lambda: True)
    monkeypatch.setattr(weights, "fetch", fetch)
    return asked


def test_a_yes_trains_with_deep_and_holds_for_later_data(user, photos, shapes, fetched):
    user.drop(photos)
    user.do("Train")
    assert "'deep'" in user.notice and "fewer errors" in user.notice and "MB once" in user.notice
    assert user.workspace.result.settings == preset() and not fetched
    user.click_button(user.window.notices, "Train with deep")
    assert user.workspace.settings == preset("deep") and len(fetched) == 1
    later = Window()
    later.session.documents.open(shapes)
    user.qtbot.waitUntil(lambda: later.session.idle and bool(later.session.workspace.catalogue))
    assert later.session.workspace.settings == preset("deep")
    assert not later.session.documents.modified
    later.close()
    later.deleteLater()


def test_a_no_is_not_asked_again(user, photos, shapes, fetched):
    user.drop(photos)
    user.do("Train")
    user.workspace.warn("Something else.")
    user.window.notices._close()
    user.click_button(user.window.notices, "No, thanks")
    user.drop(shapes)
    user.do("Train")
    assert "deep" not in user.notice and user.workspace.settings == preset() and not fetched


def test_boxes_are_offered_their_own_preset(user, scenes, fetched):
    user.drop(scenes / "test.csv")
    user.training.train(stepping=True)
    assert "'deep-detector'" in user.notice


def test_the_example_and_settings_of_ones_own_get_no_offer(user, photos, quick, fetched):
    user.session.documents.open_example()
    user.wait()
    user.workspace.update(settings=preset())
    user.training.train(stepping=True)
    assert "deep" not in user.notice
    user.open(photos, quick)
    user.do("Train")
    assert "deep" not in user.notice
