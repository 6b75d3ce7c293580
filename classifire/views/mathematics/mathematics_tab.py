"""The equation, the map and the playground, of which one is in front."""

from typing import Any

from classifire.views.kit.controls import Segments, column, holding, row
from classifire.views.kit.panes import Lazy, stack
from classifire.views.kit.staging import backstage, cue
from classifire.views.mathematics.equation_view import EquationView
from classifire.views.mathematics.map_view import MapView
from classifire.views.mathematics.playground_view import PlaygroundView
from classifire.views.viewer.over_curves import OverCurves
from classifire.workspace.session import Session
from classifire.workspace.viewing.navigation import Topic

_TOPICS = {
    Topic.EQUATION: "Follow one patch from its pixels to the verdict.",
    Topic.MAP: "Watch the model learn, on a map of the training patches.",
    Topic.PLAYGROUND: "Draw patches of two numbers, and watch the same training on them.",
}


class MathematicsTab(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._views = session, dict[Topic, Any]()
        self.topics = cue(Segments(_TOPICS), "mathematics")
        self._replayed = stack()
        # What an empty view says must not ask a low screen for more height.
        self._replayed.setMinimumHeight(8 * self.fontMetrics().height())
        self.over_curves = OverCurves(self._replayed, session.training)
        self._pages = stack(self.over_curves)
        self._tools = row(self.topics, None, margins=(10, 6, 10, 6))
        self.setLayout(column(backstage(holding(self._tools)), (self._pages, 1), spacing=0))
        self.topics.chosen.connect(session.navigation.show_topic)
        session.navigation.changed.connect(self.invalidate)

    def view(self, topic: Topic) -> Any:
        """It is built when it is first asked for."""
        if topic not in self._views:
            make = {Topic.EQUATION: EquationView, Topic.MAP: MapView}.get(topic, PlaygroundView)
            self._views[topic] = view = make(self._session)
            (self._pages if topic is Topic.PLAYGROUND else self._replayed).addWidget(view)
            self._tools.addWidget(self._views[topic].tools)
        return self._views[topic]

    def refresh(self) -> None:
        topic = self._session.navigation.topic
        view = self.view(topic)
        self.topics.show_choice(topic)
        for each in self._views.values():
            each.tools.setVisible(each is view)
        if topic is Topic.PLAYGROUND:
            self._pages.setCurrentWidget(view)
        else:
            self._replayed.setCurrentWidget(view)
            self._pages.setCurrentWidget(self.over_curves)
            self.over_curves.show_curves()
