"""The CPU time to open a COCO folder of 100,000 images, against that of parsing its JSON.

python benchmarks/opening.py [IMAGES]
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from llmm_core import open_data

#: (objects an image, corners of each one's polygon). COCO itself has about 7 and 25.
SHAPES = ((7, 25), (7, 0), (3, 0), (1, 0))


def coco_text(images: int, objects: int, corners: int) -> str:
    draw = random.Random(0)

    def numbers(count: int) -> list[float]:
        return [round(draw.uniform(1, 300), 2) for _ in range(count)]

    annotations = [
        {
            "id": at,
            "image_id": at // objects,
            "category_id": draw.randrange(80),
            "bbox": numbers(4),
            "area": numbers(1)[0],
            "segmentation": [numbers(2 * corners)] if corners else [],
            "iscrowd": 0,
        }
        for at in range(images * objects)
    ]
    listed = [
        {"id": at, "file_name": f"{at:012}.jpg", "width": 640, "height": 480}
        for at in range(images)
    ]
    categories = [{"id": at, "name": f"class {at}"} for at in range(80)]
    return json.dumps({"images": listed, "annotations": annotations, "categories": categories})


def seconds(work, *arguments) -> float:
    """The least of three. The result is freed after the clock has stopped."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work(*arguments)
        times.append(time.process_time() - start)
        del result
    return min(times)


def main(images: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "train").mkdir()
        for at in range(images):
            (root / "train" / f"{at:012}.jpg").touch()
        file = root / "train" / "_annotations.coco.json"
        for objects, corners in SHAPES:
            file.write_text(coco_text(images, objects, corners))
            parsing = seconds(lambda: json.loads(file.read_bytes()))
            opening = seconds(open_data, root)
            print(
                f"{objects} objects an image, of {corners} corners: json.loads {parsing:.2f} s, "
                f"open_data {opening:.2f} s, ratio {opening / parsing:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
