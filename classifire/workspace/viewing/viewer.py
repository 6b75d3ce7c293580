"""Which image is in view and how, and the scene that follows from it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from classifire.workspace.jobs import Lane
from classifire.workspace.project.flags import doubtful_fold_verdict
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.request import Mode, Request, Tool
from classifire.workspace.tasks.support import Tasks, TaskSupport
from classifire.workspace.training.training import Training
from classifire.workspace.viewing.eraser import Eraser
from classifire.workspace.viewing.naming import Naming
from classifire.workspace.viewing.scene import ImageScene, Panel, PatchAddress, SceneMaker
from llmm_core.data.images.source import Source
from llmm_core.data.images.unfiled import Region
from llmm_core.inspection.layers import LayerKey, PatchLayer

if TYPE_CHECKING:
    from llmm_core.inspection.bank import TrainingPatch


class Viewer(QObject):
    #: The scene, or the choices of how it is drawn.
    changed = Signal()
    patch_changed = Signal()
    file_changed = Signal()
    #: The user asked for a labelled image, which should come to the front.
    front_wanted = Signal()

    def __init__(self, workspace: Workspace, training: Training, tasks: Tasks) -> None:
        super().__init__()
        self._workspace, self._training = workspace, training
        self.lane, self._scene_maker = Lane(), SceneMaker()
        self._tasks = tasks
        self.detectors: tuple[str, ...] = ("wavelet", "dog", "grid", "random")
        self._classifying = False
        self.eraser = Eraser(lambda: self.scene.panels[-1].judgement if self.scene else None)
        # The class stays, so that the colours keep their meaning when the verdict flips.
        self.eraser.used.connect(lambda label: setattr(self, "label", label))
        self.eraser.changed.connect(self.refresh)
        self._reset()
        workspace.opened.connect(self._reset)
        workspace.settings_changed.connect(self.refresh)
        workspace.data_changed.connect(self._follow_data)
        self.naming = Naming(workspace, tasks)
        self.naming.changed.connect(self.refresh)
        # In another run, the same rows may be other patches.
        training.changed.connect(self.eraser.restore)
        training.model_changed.connect(self._follow_model)

    def _reset(self) -> None:
        self.lane.clear()
        self._scene_maker = SceneMaker()
        self.file: Source | None = None
        catalogue = self._workspace.catalogue
        used = (tool for tool in self._tasks.tools if catalogue and tool.is_used_in(catalogue))
        self.mode: Mode | Tool = next(used, Mode.POINTS)
        #: Whether the mouse draws labels with the tool, if the mode is one.
        self.editing = False
        self.label: str | None = None
        #: The part of the model that the user chose for the alignment.
        self.part: int | None = None
        self.comparing = False
        #: The task of the model that was last in view, and the run that was in use.
        self._followed: tuple[TaskSupport | None, object] = None, None
        #: Whether the final model is wanted where a fold model would be shown.
        self.final_model = False
        self.eraser.forget()
        self.patch: PatchAddress | None = None
        #: The feature types that were last asked for, to which `patch` refers.
        self._features: object = None
        #: The one that the user chose.
        self.layer: LayerKey | None = None
        self.scene: ImageScene | None = None
        self.problem = ""
        self.changed.emit()
        self.patch_changed.emit()

    @property
    def task(self) -> TaskSupport | None:
        """That of the model in view. With none, the points follow the settings."""
        return self._training.task if self._training.in_view else None

    @property
    def can_compare(self) -> bool:
        has_start = isinstance(self.mode, Mode) and self._training.models()[1] is not None
        whole = not (self.scene and self.scene.panels[-1].excerpt)
        return self.mode is Mode.POINTS or (has_start and whole)

    def can_show(self, mode: Mode | Tool) -> bool:
        return isinstance(mode, Tool) or mode in (self.task.modes if self.task else [Mode.POINTS])

    def offers(self, mode: Mode | Tool) -> bool:
        """A tool is offered where it has something to show. The Edit menu always leads to it."""
        catalogue, task = self._workspace.catalogue, self._training.task
        if isinstance(mode, Mode) or mode is self.mode or mode is task.tool:
            return True
        correctable = mode.over_evidence and self.task and not task.tool
        return bool(catalogue and (correctable or mode.is_used_in(catalogue)))

    def show(self, file: Source | None, patch: tuple[int, int] | None = None) -> None:
        """Put an image in view, perhaps with a patch: its feature type and its row in that."""
        if file != self.file or patch:
            self.file, self._features = file, None
            self._forget_choices()
            self.patch = PatchAddress(-1, *patch) if patch else None
            # A patch is visited for what the final model makes of it.
            self.final_model = patch is not None
            if patch and self.mode is Mode.POINTS and self.can_show(Mode.ALIGNMENT):
                self.mode, self.comparing = Mode.ALIGNMENT, False
            self.file_changed.emit()
            self.refresh()

    def show_in_front(self, file: Source, patch: tuple[int, int] | None = None) -> None:
        self.show(file, patch)
        self.front_wanted.emit()

    def account_for(self, file: Source, label: str | None = None) -> None:
        """Show the evidence behind an image's verdict in Results, from the model that gave it."""
        self._training.replay(None)
        if self._training.running:
            self._workspace.tell("This is the model in training, and not the one under Results.")
        self.show_answers()
        self.show_in_front(file)
        self.final_model = self.comparing = False
        self.eraser.forget()
        self.set_label(label)

    def visit(self, training_patch: "TrainingPatch") -> None:
        source = training_patch.sample.source
        if isinstance(source, Region):
            self.show_in_front(source.whole)
        else:
            self.show_in_front(source, (training_patch.feature, training_patch.row))

    def show_alignment(self, file: Source, label: str) -> None:
        """That of the final model, as under Densities."""
        self.show_in_front(file.whole if isinstance(file, Region) else file)
        self.label, self.final_model = label, True
        self.set_mode(Mode.ALIGNMENT)

    def show_answers(self) -> None:
        """Go to the mode that accounts for the answers of the model in view."""
        self.set_mode((self.task and self.task.tool) or Mode.EVIDENCE)

    def set_mode(self, mode: Mode | Tool, editing: bool = False) -> None:
        if (mode is Mode.POINTS) != (self.mode is Mode.POINTS):
            self.comparing, self.patch = False, None
        if isinstance(mode, Tool):
            self._forget_choices()
        self.mode, self.editing = mode, editing
        self.changed.emit()
        self.refresh()

    def set_label(self, label: str | None) -> None:
        self.label = label
        self.refresh()

    def set_part(self, part: int | None) -> None:
        self.part = part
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

    def set_layer(self, layer: LayerKey | None) -> None:
        self.layer = layer
        self.changed.emit()

    def layers(self, panel: Panel) -> list[PatchLayer]:
        """Those of a panel's layers that are drawn."""
        return panel.drawn_layers(self.scene.mode if self.scene else self.mode, self.layer)

    def select(self, panel: int, row: int | None) -> None:
        if self.scene:
            address = self.scene.panels[panel].address
            self.patch = None if row is None else PatchAddress(panel, *address(row))
            self.patch_changed.emit()

    def selected(self) -> tuple[Panel, int] | None:
        return self.scene.find(self.patch) if self.scene and self.patch else None

    def request(self) -> Request | None:
        if self.file is None:
            return None
        settings = self._workspace.settings
        settings = settings.with_features(self._workspace.image_settings, settings.features)
        plain = Request(self.file, self.mode, settings)
        if self.mode is Mode.POINTS:
            return replace(plain, detectors=self.detectors if self.comparing else ())
        (model, gmd), step, task = self._training.models(), self._training.step, self.task
        if isinstance(self.mode, Tool):
            over_evidence = self.mode.over_evidence and model is not None
            if not (task and (task.tool is self.mode or (over_evidence and not task.tool))):
                return plain
        if model is None:
            return replace(plain, mode=Mode.POINTS)
        label, catalogue, fold = self.label, self._workspace.catalogue, None
        if label is None and step and catalogue and plain.file in catalogue.by_file:
            # The winner changes from step to step, and the colours would with it.
            label = next(iter(catalogue.by_file[plain.file].sample.labels), None)
        if not (step or self._classifying):
            fold = doubtful_fold_verdict(self._workspace, plain.file)
        request = replace(plain, label=label, part=self.part, erased=self.eraser.erased, fold=fold)
        named = replace(request, names=None if step else self.naming.names)
        if self.comparing and gmd and self.can_compare and (run := self._training.in_view):
            # The GMD has a part for each feature type, and no Fisher part to compare.
            part = (self.part or 0) % len(run.settings.features)
            return replace(named, models=(("GMD", gmd), ("LLMM", model)), part=part)
        if fold and (judge := fold.predictor) and not self.final_model:
            return replace(request, models=(("", judge),))
        return replace(named, models=(("", model),))

    def refresh(self) -> None:
        request = self.request()
        if request is None:
            self.lane.clear()
            self._take(None)
            return
        task, run = self._training.task, self._training.in_view
        features = (run if run and request.models else request).settings.features
        if self._features not in (None, features):
            self.patch = None
        self._features = features
        request = task.take_up(request) if request.models else request
        if self.scene is None and not self.problem and isinstance(request.mode, Mode):
            self.lane.submit(
                "bare", partial(self._scene_maker.bare, request), self._take, self._fail
            )
        scene = partial(self._scene_maker.making, request, task)
        self.lane.submit("scene", scene, self._take, self._fail)

    def reload(self) -> None:
        """The file may hold another picture."""
        self._scene_maker = SceneMaker()
        self.refocus()

    def refocus(self) -> None:
        self._forget_choices()
        self.refresh()

    def _follow_data(self) -> None:
        if self.file is None and (catalogue := self._workspace.catalogue):
            self.show(catalogue.first_file)
        elif self.file and self.scene and self.scene.mode is not Mode.POINTS:
            # With another label, the fold model's verdict may have become a mistake.
            request = self.request()
            if request and request.fold != self.scene.fold:
                self.refresh()

    def _follow_model(self) -> None:
        """A task's first model opens in that task's mode, and each of its runs in its tool."""
        (old_task, old_run), task, run = self._followed, self.task, self._workspace.result
        self._followed = task, run
        if task and (task is not old_task or (task.tool and run is not old_run)):
            chosen = self.mode is not Mode.POINTS and self.mode in task.modes
            if task.tool or not chosen:
                self.mode = task.first_mode(self._workspace.settings)
                self.comparing = self.editing = False
        if self.mode is not Mode.POINTS:
            self.refresh()

    def _forget_choices(self) -> None:
        self.label = self.patch = None
        self.eraser.forget()

    def _take(self, scene: ImageScene | None) -> None:
        bare = scene and scene.mode is Mode.POINTS and not scene.panels[0].features
        if scene and (scene.file != self.file or (self.scene and bare)):
            return
        self.scene, self.problem = scene, ""
        if (found := self.selected()) and found[1] not in self._drawn(found[0]):
            layer = next(each for each in found[0].layers if found[1] in each.rows)
            self.layer = layer.key
        self.changed.emit()
        self.patch_changed.emit()

    def _drawn(self, panel: Panel) -> np.ndarray:
        return np.concatenate([layer.rows for layer in self.layers(panel)])

    def _fail(self, problem: str) -> None:
        self.scene, self.problem = None, problem
        self.changed.emit()
        self.patch_changed.emit()
