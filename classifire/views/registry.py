"""The tasks that bring something to the window. A new one is one more entry."""

from classifire.views.anomaly.support import AnomalySupport
from classifire.views.classifier.support import ClassifierSupport
from classifire.views.detection.support import DetectionSupport
from classifire.views.marking.support import MarkingSupport

TASKS = [ClassifierSupport, DetectionSupport, AnomalySupport, MarkingSupport]
