"""How a picture is turned, when it was taken, and by which camera."""

from dataclasses import dataclass
from datetime import datetime

from PIL import ExifTags, Image

_Tag = ExifTags.Base


@dataclass(frozen=True, slots=True)
class Shot:
    #: Make, model and serial number, as far as the file has them.
    camera: str
    #: Since the year 1, by the camera's own clock.
    second: int


def orientation_of(image: Image.Image) -> int:
    """The EXIF turn, from 1 to 8. A picture with damaged metadata is still a picture."""
    try:
        # PNG's own method would decode the pixels to look behind them.
        orientation = Image.Image.getexif(image).get(_Tag.Orientation, 1)
    except Exception:
        return 1
    return orientation if orientation in range(1, 9) else 1


def shot_of(image: Image.Image) -> Shot | None:
    """From the EXIF data, if that has a valid time of capture.

    `DateTime` is when the file was last changed, which a batch export makes alike for all. It
    counts only where no program is named.
    """
    try:
        # PNG's own method would decode the pixels to look behind them.
        exif = Image.Image.getexif(image)
        tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        unedited = _Tag.Software not in tags
        text = tags.get(_Tag.DateTimeOriginal) or tags.get(_Tag.DateTimeDigitized)
        text = text or (unedited and tags.get(_Tag.DateTime))
        if not text:
            return None
        time = datetime.fromisoformat(text[:10].replace(":", "-") + text[10:19])
    except Exception:  # A picture with damaged metadata is still a picture.
        return None
    camera = " ".join(str(tags.get(t, "")) for t in (_Tag.Make, _Tag.Model, _Tag.BodySerialNumber))
    return Shot(camera, int((time - datetime.min).total_seconds()))
