import tracemalloc
from functools import partial
from pathlib import Path

import pytest

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.project import Project
from classifire.workspace.project.workspace import Workspace
from llmm_core.data.dataset import Box, Dataset, Sample, Splits

FILES = [Path(f"{at}.png") for at in range(15_000)]


def opened(count):
    samples = tuple(Sample(file, ("ab"[at % 2],)) for at, file in enumerate(FILES[:count]))
    workspace = Workspace()
    workspace.begin(Project("", Catalogue(Splits(Dataset(samples, ("a", "b"))))))
    return workspace


def test_every_state_comes_back_although_none_is_kept_whole(qapp):
    workspace, states = opened(12), []

    def state():
        before = workspace.catalogue.before_boxes
        return workspace.catalogue.splits, before and dict(before.samples)

    for edit in (
        lambda data: data.labelled({FILES[3]}, "a"),
        lambda data: data.moved(FILES[2:9:3], "test"),
        lambda data: data.without(FILES[:2]),
        lambda data: data.added([Sample(FILES[99], ("c",))]),
        lambda data: data.boxed(FILES[4], [Box("b", 0, 0, 9, 9)]),
        lambda data: data.renamed("a", "z"),
        lambda data: data.boxed(FILES[4], []),
    ):
        states.append(state())
        workspace.edit_data("", edit)
    states.append(state())
    for at in (6, 2, 5, 0, 7, 1):
        workspace.undo.setIndex(at)
        assert state() == states[at]


@pytest.mark.parametrize(
    "edit",
    [
        lambda data, file: data.labelled({file}, "c"),
        lambda data, file: data.without({file}),
        lambda data, file: data.boxed(file, [Box("b", 0, 0, 9, 9)]),
    ],
    ids=["label", "remove", "box"],
)
def test_a_step_costs_memory_for_its_edit_and_not_for_the_images(qapp, edit):
    workspace, used = opened(len(FILES)), []
    tracemalloc.start()
    for file in FILES[100:800:100]:
        workspace.edit_data("", partial(edit, file=file))
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    print(f"{(used[-1] - used[1]) / 5:.0f} bytes a step")
    # Less than two bytes an image, where one pointer to each would take eight.
    assert (used[-1] - used[1]) / 5 < 2 * len(FILES)
