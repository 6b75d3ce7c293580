"""The window shows an image as the model reads it."""

import numpy as np
import tifffile
from PIL import Image

from llmm_core import changed


def test_thumbnails_and_the_viewer_follow_the_reading(user, photos, baseline):
    for file in list(photos.rglob("*.png")):
        grey = np.asarray(Image.open(file).convert("L"), "u2")
        level = 1000 if file.parent.name == "rings" else 4000
        stack = np.stack([grey * 9, np.full_like(grey, level)])
        tifffile.imwrite(file, stack, imagej=True)
    user.open(photos, changed(baseline, {"image.channels": 2}))
    ring = user.listed["rings"][0]

    def shown():
        user.viewer.show(ring)
        user.window.thumbnails.get(ring)
        user.wait()
        thumbnail = user.window.thumbnails.get(ring).pixelColor(0, 0).red()
        return {thumbnail, user.viewer.scene.photo[0, 0], user.panel.picture.pixels[0, 0]}

    assert shown() == {round(255 * 1000 / 4000)}
    user.workspace.set("image.channels", 1)
    user.do("Train")
    read = user.workspace.result.predictor.settings.image.open(ring).pixels
    assert shown() == {read[0, 0]} != {round(255 * 1000 / 4000)}
