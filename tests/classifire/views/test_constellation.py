"""The learned constellation of parts, in the Densities tab."""

import cv2
import numpy as np

from classifire.workspace.tasks.request import Tab
from llmm_core.classifier.overrides import changed
from llmm_core.registry import preset


def test_each_density_is_drawn_at_its_place_and_leads_to_its_patch(
    user, tmp_path, draw_arrangement
):
    random = np.random.default_rng(0)
    for label in ("ring above", "ring below"):
        (folder := tmp_path / "parts" / label).mkdir(parents=True)
        for number in range(12):
            cv2.imwrite(str(folder / f"{number}.png"), draw_arrangement(label, random)[0])
    small = {"image.size": 96, "features.0.sizes": [12], "features.dimensions": 12, "folds": 1}
    small |= {"features.points.spacing": 5, "densities": 4}
    user.open(tmp_path / "parts", changed(preset("constellation"), small))
    user.do("Train")
    user.session.navigation.show(Tab.DENSITIES)
    user.wait()
    drawing = user.window.view(Tab.DENSITIES).constellation
    places = np.array([star[:2] for star in drawing.stars])
    assert len(places) == 4 and np.ptp(places, axis=0).min() > 0.25

    training_patch = drawing.profiles[0].telling[0]
    user.click(drawing, drawing.square(0).center())
    assert user.window.tab is Tab.IMAGE and user.viewer.scene.file == training_patch.sample.source
    described = user.panel.judgement.whole.described[training_patch.feature]
    box = described.box
    x, y = (described.places[training_patch.row, :2] - box[:2]) / np.subtract(box[2:], box[:2])
    assert np.hypot(x - places[0, 0], y - places[0, 1]) < 0.45
