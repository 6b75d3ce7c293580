"""How far an exported model's answers are from the product's, on photos in several forms.

python benchmarks/export.py MODEL FOLDER [--images 40]

It prints the largest difference of a probability or, for a defect model, of the score.
"""

import argparse
import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from llmm_core import load
from llmm_core.data.images.finding import find_images


def saved(photo: Image.Image, kind: str, width: int | None = None) -> bytes:
    photo = ImageOps.contain(photo, (width, width)) if width else photo
    photo.save(file := io.BytesIO(), kind, compress_level=0)
    return file.getvalue()


def forms(path: Path) -> dict[str, tuple[bytes, bool]]:
    """Each is a file, and whether the other program decodes it with Pillow's `draft`."""
    photo = Image.open(path).convert("RGB")
    large = saved(photo, "JPEG", 2000)
    return {
        "as it is": (path.read_bytes(), True),
        "grey": (saved(photo.convert("L"), "PNG"), True),
        "96 px": (saved(photo, "PNG", 96), True),
        "2,000 px PNG": (saved(photo, "PNG", 2000), True),
        "2,000 px JPEG": (large, True),
        "2,000 px JPEG, no draft": (large, False),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=40)
    asked = parser.parse_args()
    model = load(asked.model)
    with tempfile.TemporaryDirectory() as folder:
        model.export(file := Path(folder) / "model.onnx")
        # The product has by now turned off its reports to its maker.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(file, options)
    files, gaps = list(find_images([asked.folder])), {}
    for at in np.random.default_rng(0).permutation(len(files))[: asked.images]:
        for form, (contents, drafts) in forms(files[at]).items():
            photo, own = Image.open(io.BytesIO(contents)), model.predict(contents)
            if drafts:
                photo.draft("RGB", model.settings.image.scaled_size(*photo.size))
            output = "probabilities" if own.probabilities else "score"
            (found,) = session.run([output], {"image": np.asarray(photo.convert("RGB"))})
            expected = list(own.probabilities.values()) or own.score
            gaps.setdefault(form, []).append(np.abs(found - expected).max())
    for form, own in gaps.items():
        over = sum(gap > 0.02 for gap in own)
        print(f"{form:25} largest {max(own):.1e}   over 0.02: {over} of {len(own)}")


if __name__ == "__main__":
    main()
