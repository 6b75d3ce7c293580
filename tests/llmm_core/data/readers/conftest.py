import json
from collections import Counter
from dataclasses import astuple

import pytest
from PIL import Image

from llmm_core.data.audit.scan import scan_splits
from llmm_core.data.choices import AmbiguousDataError
from llmm_core.data.opening import open_data
from llmm_core.progress import finish


class Files:
    """Writes files below `root`, and tells how they are read."""

    def __init__(self, root, cache, photo):
        self.root, self._cache, self._photo = root, cache, photo

    def path(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    def touch(self, *patterns, each=3):
        """Empty images. A pattern with {} gives `each` of them."""
        for pattern in patterns:
            for at in range(each if "{" in pattern else 1):
                self.path(pattern.format(at)).touch()

    def image(self, name, size=(100, 50), **options):
        self._photo(len(name), size).save(self.path(name), **options)

    def mask(self, name):
        mask = Image.new("L", (100, 50))
        mask.paste(255, (20, 10, 60, 30))
        mask.save(self.path(name))

    def text(self, name, *lines, encoding="utf-8"):
        self.path(name).write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))

    def json(self, name, tree):
        self.text(name, json.dumps(tree))

    def open(self, name="", **choices):
        return open_data(self.root / name, **choices)

    def scanned(self, name="", **choices):
        return finish(scan_splits(self.open(name, **choices), self._cache))

    def counts(self, name="", **choices):
        parts = self.open(name, **choices).parts.items()
        return {role: dict(Counter(s.label for s in part.samples)) for role, part in parts}

    def boxes(self, name="", **choices):
        """For each split and image, its (label, x, y, width, height)."""
        return {
            (role, sample.file.name): [astuple(box)[:5] for box in sample.boxes]
            for role, part in self.scanned(name, **choices).parts.items()
            for sample in part.samples
        }

    def told(self, name="", **choices):
        return " ".join(self.scanned(name, **choices).warnings)

    def asked(self, name="", **choices):
        """The option that the refusal names, and its values. Each of them must open the data."""
        with pytest.raises(AmbiguousDataError) as refusal:
            self.open(name, **choices)
        question = refusal.value.question
        assert "--" + question.option.replace("_", "-") in str(refusal.value)
        for answer in question.answers:
            self.open(name, **choices, **{question.option: answer.value})
        return question.option, {answer.value for answer in question.answers}


@pytest.fixture
def files(tmp_path, cache, photo):
    return Files(tmp_path / "data", cache, photo)
