"""Which image is in view and how, and the scene that follows from it."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from classifire.workspace.finder import Finder
from classifire.workspace.jobs import Lane
from classifire.workspace.marks import doubtful_fold_verdict
from classifire.workspace.scene import Mode, Panel, Request, Scene, Studio
from classifire.workspace.training import Training
from classifire.workspace.workspace import Workspace
from llmm_core.inspection.layers import LATTICES, Layer

if TYPE_CHECKING:
    from llmm_core.inspection.bank import Exhibit

_STRONGEST_SHARE = 0.05


class Viewer(QObject):
    #: The scene, or the choices of how it is drawn.
    changed = Signal()
    patch_changed = Signal()
    file_changed = Signal()
    #: The user asked for a labelled image, which should come to the front.
    summoned = Signal()

    def __init__(self, workspace: Workspace, training: Training, finder: Finder) -> None:
        super().__init__()
        self._workspace, self._training = workspace, training
        self.lane, self._studio = Lane(), Studio()
        self.finder = finder
        self.detectors: tuple[str, ...] = ("wavelet", "dog", "grid", "random")
        self._classifying = False
        self._reset()
        workspace.opened.connect(self._reset)
        workspace.settings_changed.connect(self.refresh)
        workspace.data_changed.connect(self._follow_data)
        # In another run, the same rows may be other patches.
        training.changed.connect(self.restore_patches)
        training.model_changed.connect(self._follow_model)
        self.finder.explained.connect(self._follow_box)

    def _reset(self) -> None:
        self.lane.clear()
        self._studio = Studio()
        self.file: Path | None = None
        catalogue = self._workspace.catalogue
        self.mode: Mode = "boxes" if catalogue and catalogue.has_boxes else "points"
        self.label: str | None = None
        self.comparing = self._had_model = False
        self._shown_detector: object = None
        #: Whether the final model is wanted where a fold model would be shown.
        self.final_model = False
        self.erased: frozenset[int] = frozenset()
        #: The panel, the feature type, and which of that type's patches.
        self.patch: tuple[int, int, int] | None = None
        #: The feature type and size of the layer that the user chose.
        self.layer: tuple[int, int | None] | None = None
        self.scene: Scene | None = None
        self.problem = ""
        self.changed.emit()
        self.patch_changed.emit()

    @property
    def can_compare(self) -> bool:
        has_start = self.mode != "boxes" and self._training.models()[1] is not None
        return self.mode == "points" or has_start

    def show(self, file: Path | None, patch: tuple[int, int] | None = None) -> None:
        """Put an image in view, perhaps with a patch: its feature type and its row in that."""
        if file != self.file or patch:
            self.file, self.label, self.erased = file, None, frozenset()
            self.patch = (-1, *patch) if patch else None
            # A patch is visited for what the final model makes of it.
            self.final_model = patch is not None
            if patch and self.mode == "points" and self._training.models()[0]:
                self.mode, self.comparing = "alignment", False
            self.finder.look_at(file)
            self.file_changed.emit()
            self.refresh()

    def summon(self, file: Path, patch: tuple[int, int] | None = None) -> None:
        self.show(file, patch)
        self.summoned.emit()

    def account_for(self, file: Path, label: str | None = None) -> None:
        """Show the evidence behind an image's verdict in Results, from the model that gave it."""
        self._training.replay(None)
        if self._training.running:
            self._workspace.tell("This is the model in training, and not the one under Results.")
        self.set_mode("evidence")
        self.summon(file)
        self.final_model = self.comparing = False
        self.erased = frozenset()
        self.set_label(label)

    def visit(self, exhibit: "Exhibit") -> None:
        self.summon(exhibit.sample.file, (exhibit.feature, exhibit.row))

    def set_mode(self, mode: Mode) -> None:
        if (mode == "points") != (self.mode == "points"):
            self.comparing, self.patch = False, None
        if mode == "boxes":
            self.label, self.erased, self.patch = None, frozenset(), None
        elif mode != "points" and self.finder.findings and self.finder.why is None:
            self._workspace.tell("Click a box first. A lower threshold shows weaker ones.")
        self.mode = mode
        self.refresh()

    def set_label(self, label: str | None) -> None:
        self.label = label
        self.refresh()

    def set_final_model(self, wanted: bool) -> None:
        self.final_model, self.comparing = wanted, False
        self.refresh()

    def set_classifying(self, classifying: bool) -> None:
        """Under Classify every verdict is the final model's, also that of a training image."""
        if classifying != self._classifying:
            self._classifying = classifying
            self.refresh()

    def set_comparing(self, comparing: bool, detectors: Iterable[str] = ()) -> None:
        self.comparing, self.detectors = comparing, tuple(detectors) or self.detectors
        self.patch = None
        self.refresh()

    def set_layer(self, layer: tuple[int, int | None] | None) -> None:
        self.layer = layer
        self.changed.emit()

    def layers(self, panel: Panel) -> list[Layer]:
        """Those of a panel's layers that are drawn."""
        layers, mode = panel.layers, self.scene.mode if self.scene else self.mode
        if mode == "evidence" or not layers:
            return layers
        if chosen := [each for each in layers if (each.feature, each.size) == self.layer]:
            return chosen
        if mode == "points" and not any(layer.pitch for layer in layers):
            return layers
        first = [layer for layer in layers if layer.feature == 0]
        return [first[(len(first) - 1) // 2]]

    def select(self, panel: int, row: int | None) -> None:
        if self.scene:
            self.patch = None if row is None else (panel, *self.scene.panels[panel].address(row))
            self.patch_changed.emit()

    def selected(self) -> tuple[Panel, int] | None:
        if self.scene is None or self.patch is None or self.patch[0] >= len(self.scene.panels):
            return None
        panel = self.scene.panels[self.patch[0]]
        row = panel.row(*self.patch[1:])
        return None if row is None else (panel, row)

    def erase(self, rows: Iterable[int]) -> None:
        """The class stays, so that the colours keep their meaning when the verdict flips."""
        reading = self.scene and self.scene.panels[-1].reading
        if reading and (erased := self.erased.union(rows)) != self.erased:
            self.erased, self.label = erased, reading.label
            self.refresh()

    def erase_strongest(self) -> None:
        if reading := self.scene and self.scene.panels[-1].reading:
            ranked = [
                row for row in np.argsort(-reading.evidence).tolist() if row not in self.erased
            ]
            self.erase(ranked[: max(1, round(_STRONGEST_SHARE * len(reading.evidence)))])

    def restore_patches(self) -> None:
        if self.erased:
            self.erased = frozenset()
            self.refresh()

    def request(self) -> Request | None:
        if self.file is None:
            return None
        settings, (model, gmd) = self._workspace.settings, self._training.models()
        detector, why = self.finder.detector, self.finder.why
        if detector and self._training.step is None and self.mode != "points":
            # The finder's own, which made the box: the workspace may have another model already.
            mode, own = self.mode if why else "boxes", (("", lambda: detector),)
            return Request(self.file, mode, settings, own, (), self.label, self.erased, why)
        if self.mode == "boxes":
            return Request(self.file, "boxes", settings)
        if self.mode == "points" or model is None:
            detectors = self.detectors if self.comparing and self.mode == "points" else ()
            return Request(self.file, "points", settings, detectors=detectors)
        models = (("GMD", gmd), ("LLMM", model)) if self.comparing and gmd else (("", model),)
        label, catalogue = self.label, self._workspace.catalogue
        if label is None and self._training.step and catalogue and self.file in catalogue.by_file:
            # The winner changes from step to step, and the colours would with it.
            label = next(iter(catalogue.by_file[self.file].sample.labels), None)
        measured = not (self._training.step or self._classifying)
        fold = doubtful_fold_verdict(self._workspace, self.file) if measured else None
        if fold and (judge := fold.classifier) and len(models) == 1 and not self.final_model:
            models = (("", lambda: judge),)
        return Request(self.file, self.mode, settings, models, (), label, self.erased, fold=fold)

    def refresh(self) -> None:
        request = self.request()
        if request is None:
            self.lane.clear()
            self._take(None)
            return
        if self.scene is None and not self.problem and request.mode != "boxes":
            self.lane.submit("bare", partial(self._studio.bare, request), self._take, self._fail)
        self.lane.submit("scene", partial(self._studio.scene, request), self._take, self._fail)

    def _follow_data(self) -> None:
        if self.file is None and (catalogue := self._workspace.catalogue):
            self.show(catalogue.first_file)
        elif self.file and self.scene and self.scene.panels[-1].reading:
            # With another label, the fold model's verdict may have become a mistake.
            request = self.request()
            if request and request.fold != self.scene.fold:
                self.refresh()

    def _follow_model(self) -> None:
        has_model = self._training.models()[0] is not None
        if self.finder.detector and self._training.step is None:
            # The next classifier is a first one again.
            if self.finder.detector is not self._shown_detector:
                self.mode, self.comparing = "boxes", False
            has_model = False
        elif has_model and not self._had_model and self.mode in ("points", "boxes"):
            # The alignment of thousands of dense patches says little at first sight.
            dense = self._workspace.settings.features[0].points[0].kind in LATTICES
            self.mode, self.comparing = "evidence" if dense else "alignment", False
        self._had_model, self._shown_detector = has_model, self.finder.detector
        if self.mode != "points":
            self.refresh()

    def _follow_box(self) -> None:
        self.label, self.erased, self.patch = None, frozenset(), None
        self.refresh()

    def _take(self, scene: Scene | None) -> None:
        bare = scene and scene.mode == "points" and not scene.panels[0].features
        if scene and (scene.file != self.file or (self.scene and bare)):
            return
        old, self.scene, self.problem = self.scene, scene, ""
        same_image = old and scene and old.file == scene.file and old.panels[-1].features
        if old and scene and same_image and old.panels[-1].features != scene.panels[-1].features:
            self.patch = None
        if (found := self.selected()) and found[1] not in self._drawn(found[0]):
            layer = next(each for each in found[0].layers if found[1] in each.rows)
            self.layer = layer.feature, layer.size
        self.changed.emit()
        self.patch_changed.emit()

    def _drawn(self, panel: Panel) -> np.ndarray:
        return np.concatenate([layer.rows for layer in self.layers(panel)])

    def _fail(self, problem: str) -> None:
        self.scene, self.problem = None, problem
        self.changed.emit()
        self.patch_changed.emit()
