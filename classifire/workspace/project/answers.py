"""Labels that the user gives to images, which may be new to the project. Each can be undone."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from classifire.workspace.jobs import Jobs
from classifire.workspace.project.catalogue import Catalogue, checked_name
from classifire.workspace.project.project import Project
from classifire.workspace.project.workspace import Workspace
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.images.source import Source
from llmm_core.errors import InputError


class Answers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        #: Reads the images that nothing has read yet.
        self.jobs = Jobs()
        self.jobs.failed.connect(workspace.complain)
        workspace.opened.connect(self.jobs.cancel)

    @property
    def keyed(self) -> tuple[str, ...]:
        """The classes in the order of their number keys."""
        project = self._workspace.project
        return project.pile.keyed(project.catalogue.classes if project.catalogue else ())

    def give(
        self,
        title: str,
        data: Dataset,
        also: Callable[[Project, Dataset], dict[str, Any]] = lambda *_: {},
        then: Callable[[Dataset], object] = lambda _: None,
    ) -> None:
        """Add `data` to the labelled images, at once if it is scanned.

        `also` gives other fields of the project that change in the same step, from the images
        that could be read.
        """

        def add(found: Dataset) -> None:
            workspace = self._workspace
            workspace.report_left_out(found.rejected)
            if found:
                old, project = workspace.catalogue, workspace.project
                new = old.added(found.samples) if old else Catalogue(Splits(found))
                changes = {"pile": project.pile} | also(project, found)
                self._edit(title, new, **changes)
                then(found)

        # Answers count in the order in which they were given.
        if self.jobs.busy or not all(sample.facts for sample in data.samples):
            self.jobs.enqueue("Adding images", scan(data, self._workspace.cache), add)
        else:
            add(data)

    def take_back(self, files: Collection[Source]) -> None:
        """Make `files` unlabelled."""
        old, pile = self._workspace.catalogue, self._workspace.project.pile
        if old is None or not (gone := [file for file in files if file in old.by_file]):
            return
        try:
            new = old.without(set(gone)) if len(gone) < len(old.by_file) else None
        except InputError as error:
            self._workspace.complain(str(error))
        else:
            self._edit("take labels back", new, pile=pile.with_files(gone))

    def rename(self, old: str, text: str) -> None:
        """The class keeps its number key. If the new name is taken, the two merge."""
        workspace, keyed = self._workspace, self.keyed
        try:
            new = workspace.catalogue and workspace.catalogue.renamed(old, checked_name(text))
        except InputError as error:
            workspace.complain(str(error))
            return
        if new:
            fresh = next((name for name in new.classes if name not in keyed), old)
            names = tuple(fresh if name == old else name for name in keyed)
            pile = replace(workspace.project.pile, names=names)
            workspace.edit("rename class", catalogue=new, pile=pile)

    def _edit(self, title: str, new: Catalogue | None, **changes: Any) -> None:
        """A class goes with its last image, so that a slip in typing leaves nothing behind."""
        if (old := self._workspace.catalogue) and new and new.labelling == "classes":
            for name in old.classes:
                if old.by_label[name] and name in new.classes and not new.by_label[name]:
                    new = new.without_class(name)
        names = tuple(dict.fromkeys([*self.keyed, *(new.classes if new else ())]))
        changes["pile"] = replace(changes["pile"], names=names)
        self._workspace.edit(title, catalogue=new, **changes)
