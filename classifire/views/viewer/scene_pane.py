"""One picture under a model's colours, with their key. It is shown, and nothing is picked."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from classifire.views.kit.colour_scale import ColourScale
from classifire.views.kit.controls import column, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.painting import as_grey_image, as_image
from classifire.views.viewer.canvas import Camera, ImageCanvas
from classifire.views.viewer.keys import show_key
from classifire.views.viewer.overlays import Overlay, overlays_for
from classifire.workspace.tasks.request import Mode
from classifire.workspace.viewing.scene import ImageScene


class ScenePane(QWidget):
    def __init__(self, zoom: Camera) -> None:
        super().__init__()
        self.canvas, self.legend, self.scale = ImageCanvas(zoom), LegendBar(), ColourScale()
        key = row((self.legend, 1), self.scale, margins=(10, 2, 10, 2), spacing=4)
        self.setLayout(column((self.canvas, 1), key, spacing=0))

    def present(self, scene: ImageScene, marks: Sequence[Overlay] = ()) -> None:
        """Of a `whole_scene`. The `marks` lie over all else."""
        panel, no_rows = scene.panels[-1], np.zeros(0, np.intp)
        if panel.judgement and scene.mode is not Mode.POINTS:
            layers = [each for each in panel.layers if each.feature == panel.judgement.feature]
            overlays = [*overlays_for(panel, scene.mode, layers), *marks]
            self.canvas.present(as_grey_image(scene.photo), panel, overlays, no_rows)
            show_key(self.legend, self.scale, panel, layers)
            return
        self.canvas.present(as_image(scene.photo), panel, list(marks), no_rows)
        regions = panel.prediction.regions if panel.prediction else None
        inks = regions.key if regions and scene.mode is Mode.ALIGNMENT else ()
        self.legend.present("", [Key(QColor(*ink.rgb), name) for name, ink in inks])
        self.scale.hide()

    def clear(self) -> None:
        self.canvas.panel = None
        self.canvas.update()
        self.legend.present("", [])
        self.scale.hide()
