"""What is kept of a training: enough to compare it, to cite it and to repeat it."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from llmm_core.classifier.overrides import validated
from llmm_core.task.contract import Fit
from llmm_core.task.migration import settings_in_format_2
from llmm_core.task.settings import Settings

_LIBRARIES = ("classifire", "numpy", "numba", "opencv-python-headless", "pillow")


@cache
def library_versions() -> Mapping[str, str]:
    """Of everything that has a say in the figures."""
    versions = {"python": platform.python_version()}
    for name in (*_LIBRARIES, "onnxruntime"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Run:
    settings: Settings = field(repr=False)
    #: `Evaluation.as_json`, under "validation" and "test" where there were such images.
    metrics: dict[str, dict[str, Any]] = field(repr=False)
    seconds: float = 0.0
    #: When it ended, in ISO 8601.
    finished: str = field(default_factory=_now)
    versions: dict[str, str] = field(default_factory=lambda: dict(library_versions()), repr=False)

    @classmethod
    def of(cls, fit: Fit) -> "Run":
        metrics = {name: each.as_json() for name, each in fit.evaluations.items()}
        return cls(fit.predictor.settings, metrics, fit.seconds)

    @property
    def seed(self) -> int:
        return self.settings.seed

    def as_json(self) -> dict[str, Any]:
        return {
            "settings": self.settings.model_dump(mode="json"),
            "seed": self.seed,
            "figures": self.metrics,
            "seconds": self.seconds,
            "finished": self.finished,
            "versions": self.versions,
        }

    @classmethod
    def from_json(cls, tree: Mapping[str, Any]) -> "Run":
        return cls(
            validated(settings_in_format_2(tree["settings"])),
            dict(tree["figures"]),
            float(tree["seconds"]),
            str(tree["finished"]),
            dict(tree["versions"]),
        )
