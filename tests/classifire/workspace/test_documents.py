import pytest

from classifire.views.registry import TASKS
from classifire.workspace.documents import recovery
from classifire.workspace.session import Session
from llmm_core import InputError


@pytest.fixture
def session(qtbot, shapes, quick, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    made = Session(TASKS)
    made.documents.open(shapes)
    qtbot.waitUntil(lambda: made.idle, timeout=60_000)
    made.workspace.update(settings=quick)
    yield made
    made.close()
    made.documents.put_away()
    qtbot.waitUntil(lambda: made.idle, timeout=60_000)


def test_work_that_cannot_be_kept_is_not_replaced(session, shapes, qtbot, monkeypatch):
    def full(*_):
        raise InputError("No space left on device")

    project, notices = session.workspace.project, []
    session.workspace.noticed.connect(notices.append)
    with monkeypatch.context() as patch:
        patch.setattr(recovery.Autosave, "write", full)
        session.documents.open(shapes / "train")
        qtbot.waitUntil(lambda: session.idle, timeout=60_000)
    assert session.workspace.project is project and "No space left" in notices[-1].text


def test_a_failed_open_and_added_images_leave_a_training_alone(session, shapes, qtbot):
    session.training.one_step()
    session.documents.open(shapes / "nothing")
    session.documents.add_images([shapes / "test/rings/0.png"], "stripes")
    qtbot.waitUntil(lambda: session.idle, timeout=120_000)
    assert session.training.running and session.training.step.number == 0
    assert (
        session.workspace.catalogue.by_file[shapes / "test/rings/0.png"].sample.label == "stripes"
    )


def test_test_data_can_be_opened_while_the_training_data_still_is(session, shapes, qtbot):
    session.documents.open(shapes / "train")
    session.documents.open_test(shapes / "test")
    qtbot.waitUntil(lambda: session.idle, timeout=60_000)
    splits = session.workspace.catalogue.splits
    assert (len(splits.train), len(splits.test)) == (45, 15)
