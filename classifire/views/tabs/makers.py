"""A tab's module is imported only here, when it is needed, so that the window starts sooner."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from classifire.views.kit.panes import Empty
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab


def common_tab(tab: Tab) -> Callable[[Session], QWidget]:
    """How to make the tab of a task that brings none of its own."""
    match tab:
        case Tab.RESULTS:
            from classifire.views.tabs.results_tab import ResultsTab

            return ResultsTab
        case Tab.RUNS:
            from classifire.views.tabs.runs_tab import RunsTab

            return RunsTab
        case Tab.CLASSIFY:
            from classifire.views.tabs.classify_tab import ClassifyTab

            return ClassifyTab
        case Tab.CHECK:
            from classifire.views.tabs.check_tab import CheckTab

            return CheckTab
        case Tab.SORT:
            from classifire.views.sorting.sort_tab import SortTab

            return SortTab
        case Tab.MATHEMATICS:
            from classifire.views.mathematics.mathematics_tab import MathematicsTab

            return MathematicsTab
    return lambda _: Empty("Nothing to show", f"This kind of model has no {tab.lower()}.")


def densities_tab(session: Session) -> QWidget:
    """For a task that has a `patch_model`."""
    from classifire.views.tabs.densities_tab import DensitiesTab

    return DensitiesTab(session)


def camera_view(session: Session) -> QWidget:
    from classifire.views.camera.camera_view import CameraView

    return CameraView(session)
