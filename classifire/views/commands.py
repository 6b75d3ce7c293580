"""What the File and Edit menus do: opening, saving and exporting."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from classifire.views.kit import dialogs
from classifire.workspace.documents.documents import LESSON_SUFFIX
from classifire.workspace.project.project import SUFFIX
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab
from classifire.workspace.training.measuring import measure
from classifire.workspace.viewing.detail import with_view_of
from llmm_core.atomic import replacing
from llmm_core.data.images.source import Source
from llmm_core.data.writers.boxes import BoxLayout
from llmm_core.errors import InputError
from llmm_core.features.backbones import weights
from llmm_core.progress import Work
from llmm_core.registry import preset
from llmm_core.settings_text import as_toml

_LABELS = "*.csv *.tsv *.txt *.xlsx *.xls *.ods *.json *.yaml *.yml *.data *.zip"
_TABLES = f"Tables, annotations and zips ({_LABELS})"


class Commands:
    def __init__(self, session: Session) -> None:
        self._session, self._workspace = session, session.workspace
        self._documents = session.documents

    @property
    def _window(self) -> QWidget | None:
        """The parent of its dialogs: where the user has just asked."""
        return QApplication.activeWindow()

    def open_folder(self) -> None:
        if folder := dialogs.ask_folder(self._window, "Open a folder of images"):
            self._documents.open(folder)

    def open_file(self) -> None:
        patterns = f"*{SUFFIX} *.llmm *{LESSON_SUFFIX} {_LABELS}"
        kinds = f"Projects, models, lessons, labels and zips ({patterns})"
        if path := dialogs.ask_file(self._window, "Open", kinds):
            self._documents.open(path)

    def open_test_folder(self) -> None:
        if folder := dialogs.ask_folder(self._window, "Open a folder of test images"):
            self._documents.open_test(folder)

    def open_test_table(self) -> None:
        if path := dialogs.ask_file(self._window, "Open test data", _TABLES):
            self._documents.open_test(path)

    def measure_on_folder(self) -> None:
        self._measure(dialogs.ask_folder(self._window, "Measure the model on class folders"))

    def measure_on_table(self) -> None:
        self._measure(dialogs.ask_file(self._window, "Measure the model", _TABLES))

    def _measure(self, path: Path | None) -> None:
        if path:
            self._session.navigation.show(Tab.RESULTS)
            measure(self._workspace, path, self._documents.asking)

    def locate(self) -> None:
        if folder := dialogs.ask_folder(self._window, "Where are the images now?"):
            self._documents.locate(folder)

    def save(self) -> None:
        if self._documents.path:
            self._documents.save(self._documents.path)
        else:
            self.save_as()

    def save_as(self) -> None:
        if path := self.target("Save the project", SUFFIX, "Projects"):
            self._documents.save(path)

    def save_model(self) -> None:
        if (result := self._workspace.result) and (
            path := self.target("Save the model", ".llmm", "Models")
        ):
            model = self._workspace.project.named_model(result)
            model = model.with_unsure_below(self._workspace.unsure_below)
            self._export(path, partial(model.save, path))

    def export_model(self) -> None:
        if (result := self._workspace.result) is None:
            return
        try:
            exporter = result.predictor.exporter()
        except InputError as error:
            self._workspace.warn(f"Nothing was written, because {error}.")
            return
        if path := self.target("Export the model", ".onnx", "ONNX models"):
            self._export(path, partial(exporter.write, path))

    def export_settings(self) -> None:
        if path := self.target("Export the settings", ".toml", "Settings"):
            self.export_bytes(path, as_toml(self._workspace.settings).encode)

    def export_labels(self) -> None:
        from classifire.workspace.documents.command import labels_table

        catalogue = self._workspace.catalogue
        if catalogue and (path := self.target("Export the labels", ".csv", "Tables", " labels")):
            self.export_bytes(path, partial(labels_table, catalogue))

    def export_boxes(self, layout: BoxLayout) -> None:
        from classifire.workspace.documents.box_export import exporting_boxes

        workspace, title = self._workspace, f"Where should the new {layout.title} folder go?"
        if workspace.catalogue and (parent := dialogs.ask_folder(self._window, title)):
            work = exporting_boxes(workspace.catalogue, workspace.project.name, parent, layout)
            workspace.exports.enqueue("Exporting the boxes", work, workspace.tell)

    def export_sweep(self) -> None:
        from llmm_core.experiments.sweep_table import save_rows

        if path := self.target("Export the sweep", ".csv", "Tables", " sweep"):
            self._export(path, partial(save_rows, path, self._workspace.project.sweep))

    def export_report(self) -> None:
        result = self._workspace.result
        if result is None or not (path := self.target("Export a report", ".html", "Web pages")):
            return
        model = self._workspace.project.named_model(result)
        model = model.with_unsure_below(self._workspace.unsure_below)

        def work() -> Work[str]:
            from llmm_core.experiments.report import write_report

            yield from write_report(path, result.evaluations, model, result.warnings)
            return f"Wrote {path}."

        self._workspace.exports.enqueue("Writing the report", work(), self._workspace.tell)

    def copy_command(self) -> None:
        """Of the run in use or, before any, of what is shown."""
        from classifire.workspace.documents.command import as_command, command_words

        workspace, result = self._workspace, self._workspace.result
        run = result if result and result.catalogue else workspace.project
        if run.catalogue is None:
            return
        catalogue = run.catalogue if run is result else run.catalogue.as_given()

        def copy(words: list[str]) -> None:
            QApplication.clipboard().setText(as_command(words))
            if result and result.remark:
                workspace.warn(
                    f"The command was copied, but it does not repeat {result.name} exactly, "
                    f"because that run was {result.remark}."
                )
            else:
                workspace.tell(f"Copied: {as_command(words)}")

        self._documents.saves.submit(
            "command", partial(command_words, catalogue, run.settings), copy
        )

    def choose_preset(self, name: str) -> None:
        settings = with_view_of(preset(name), self._workspace.settings)
        for backbone in settings.backbones:
            if not weights.is_installed():
                self._workspace.warn(f"{weights.HOW_TO_INSTALL}.")
                return
            if not weights.weights_path(backbone).exists():
                what = f"{backbone.title}'s weights once ({backbone.file_bytes / 1e6:.0f} MB)"
                self._workspace.tell(f"Train will download {what}.")
        self._workspace.edit(f"choose {name}", settings=settings)

    def classify_images(self) -> None:
        self.classify(dialogs.ask_images(self._window))

    def classify_folder(self) -> None:
        if folder := dialogs.ask_folder(self._window, "Classify a folder"):
            self.classify([folder])

    def classify(self, paths: Sequence[Source]) -> None:
        if paths:
            self._session.navigation.show(Tab.CLASSIFY)
            self._session.predictions.add(paths)

    def target(self, title: str, suffix: str, kind: str, ending: str = "") -> Path | None:
        name = self._workspace.project.name or "untitled"
        return dialogs.ask_target(self._window, title, name + ending + suffix, kind)

    def _export(self, path: Path, write: Callable[[], object]) -> None:
        self._documents.saves.submit(path, write, lambda _: self._workspace.tell(f"Wrote {path}."))

    def export_bytes(self, path: Path, contents: Callable[[], bytes]) -> None:
        def write() -> None:
            with replacing(path) as file:
                file.write(contents())

        self._export(path, write)
