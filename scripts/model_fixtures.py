"""Write the small models that every later release must open, with the scores that they give.

    python scripts/model_fixtures.py

It makes tests/fixtures/model-FORMAT from the images of the project fixture. Run it when the model
format gets a new number, and leave the folders of formats that have been released as they are.
"""

import json
from pathlib import Path

from llmm_core import Cache, open_data, train
from llmm_core.classifier.storage import FORMAT

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
FOLDER = FIXTURES / f"model-{FORMAT}"
SMALL = {"image.size": 48, "features.dimensions": 4, "densities": 2}
MODELS = {
    "accurate": ("accurate", {"fisher_densities": 2, "steps": 5}),
    "second-order": ("thesis-caltech", {"order": "full", "regularisation": 0, "steps": 5}),
    "words": (
        "thesis-baseline",
        {"model.kind": "words", "points": "random", "descriptor": "histogram"},
    ),
    "sum-rule": ("thesis-baseline", {"model.kind": "sum-rule", "points": "grid"}),
}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    data, scores = open_data(FIXTURES / "project-1" / "images"), {}
    (image := FOLDER / "image.png").write_bytes(data.train.files[0].read_bytes())
    for name, (preset, changes) in MODELS.items():
        classifier = train(data, preset, SMALL | changes, cache=Cache(gigabytes=0))
        classifier.save(FOLDER / f"{name}.llmm")
        scores[name] = classifier.predict(image).scores
    (FOLDER / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
