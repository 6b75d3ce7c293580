"""The viewer and the navigation, in a session that has no widgets."""

import pytest

from classifire.views.registry import TASKS
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode, Tab
from classifire.workspace.viewing.viewer import PatchAddress


@pytest.fixture
def session(qapp, shapes, quick, settle_session):
    opened = Session(TASKS)
    opened.documents.open(shapes)
    settle_session(opened)
    opened.workspace.update(settings=quick)
    yield opened
    opened.close()
    settle_session(opened)


@pytest.fixture
def settle_session(qtbot):
    return lambda session: qtbot.waitUntil(lambda: session.idle, timeout=180_000)


@pytest.fixture
def trained(session, settle_session):
    session.training.train()
    settle_session(session)
    return session


@pytest.mark.parametrize("mode", Mode)
def test_without_a_model_only_points_are_drawn(session, mode):
    session.viewer.set_mode(mode)
    request = session.viewer.request()
    assert session.viewer.task is None and not request.models
    assert request.mode is Mode.POINTS


def test_only_the_first_model_changes_the_mode(trained, settle_session):
    assert (trained.viewer.task.kind, trained.viewer.mode) == ("classifier", Mode.EVIDENCE)
    trained.viewer.set_mode(Mode.POINTS)
    trained.training.train()
    settle_session(trained)
    assert trained.viewer.scene.mode is Mode.POINTS


def test_a_detector_opens_with_its_boxes(session, scenes, quick_detector, settle_session):
    session.documents.open(scenes / "train.csv")
    settle_session(session)
    session.workspace.update(settings=quick_detector)
    session.viewer.set_mode(Mode.POINTS)
    session.training.train()
    settle_session(session)
    assert session.viewer.scene.mode is session.tasks.of(quick_detector).tool
    assert not session.viewer.can_compare


def test_comparing_shows_detectors_or_models_by_mode(trained):
    viewer = trained.viewer
    viewer.set_comparing(True)
    assert [title for title, _ in viewer.request().models] == ["GMD", "LLMM"]
    viewer.set_mode(Mode.POINTS)
    assert not viewer.comparing
    viewer.set_comparing(True)
    assert viewer.request().detectors == ("wavelet", "dog", "grid", "random")


def test_choices_belong_to_one_image(trained, settle_session):
    viewer = trained.viewer
    winner = viewer.scene.panels[0].judgement.label
    viewer.select(0, 3)
    viewer.eraser.erase([1, 2])
    settle_session(trained)
    assert (viewer.label, viewer.patch) == (winner, PatchAddress(0, 0, 3))
    assert viewer.scene.panels[0].judgement.erased.nonzero()[0].tolist() == [1, 2]
    viewer.show(trained.workspace.catalogue.splits.train.files[-1])
    assert (viewer.label, viewer.patch, viewer.eraser.erased) == (None, None, frozenset())


def test_leaving_classify_brings_back_the_labelled_image(session, tmp_path):
    viewer, navigation, labelled = session.viewer, session.navigation, session.viewer.file
    navigation.show(Tab.CLASSIFY)
    viewer.show(tmp_path / "new.png")
    navigation.show(Tab.RESULTS)
    assert viewer.file == labelled
    viewer.show_in_front(labelled)
    assert navigation.tab is Tab.IMAGE
