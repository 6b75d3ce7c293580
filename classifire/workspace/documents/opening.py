"""Opening whatever the user names as a project, and finding its images again."""

import os
import zipfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from classifire.examples.synthetic import example_folder, example_settings
from classifire.workspace.documents.recovery import version_of
from classifire.workspace.documents.saving import SavedFile
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.pile import KeptPile
from classifire.workspace.project.project import SUFFIX, Project, Result
from classifire.workspace.project.sample_edits import refiled_sample, same_picture
from llmm_core.cache import Cache, content_digest
from llmm_core.data.audit.scan import scan
from llmm_core.data.choices import ReadingOptions
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.data.images.finding import find_images, is_file
from llmm_core.data.images.source import Source, UnreadableImageError, file_contents
from llmm_core.data.names import class_name
from llmm_core.data.opening import open_data, open_test_data
from llmm_core.data.readers.tables.grids import WORKBOOKS
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work
from llmm_core.registry import preset
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.settings import Settings

EXAMPLE_NAME = "Synthetic example"
_NO_OPTIONS = ReadingOptions()


@dataclass(frozen=True)
class Opened:
    project: Project
    #: The project's own file, if it has one.
    file: SavedFile | None = None
    #: Its images that are no longer where they were.
    missing: frozenset[Source] = frozenset()


def open_any(path: Path, cache: Cache, options: ReadingOptions = _NO_OPTIONS) -> Work[Opened]:
    """A project, a model, labelled images in any layout, or a pile without labels."""
    path = Path(os.path.abspath(path))  # noqa: PTH100
    suffix = path.suffix.lower()
    if suffix == SUFFIX:
        from classifire.workspace.documents.project_file import load_project

        # First, so that a save by others in between counts as a change.
        file = SavedFile(path, version_of(path))
        return replace((yield from _refreshed(load_project(path), cache)), file=file)
    if suffix == ".llmm" or (suffix not in (".zip", *WORKBOOKS) and zipfile.is_zipfile(path)):
        return Opened(_of_model(path))
    name = path.stem if is_file(path) else path.name
    splits = open_data(path, options, find_test=True)
    if not splits.train and splits.unlabelled:
        # No file is read yet, so that a pile of any size opens at once.
        return Opened(Project(name, pile=KeptPile().with_files(splits.unlabelled)))
    catalogue = yield from _scanned(splits, path, cache)
    return Opened(Project(name, catalogue, usual_settings(catalogue)))


def usual_settings(catalogue: Catalogue) -> Settings:
    return preset("detector") if catalogue.has_boxes else preset()


def open_example(cache: Cache) -> Work[Opened]:
    catalogue = yield from _catalogue((yield from example_folder()), cache)
    return Opened(Project(EXAMPLE_NAME, catalogue, example_settings()))


def open_caltech(cache: Cache) -> Work[Opened]:
    from classifire.examples.caltech import download_caltech

    catalogue = yield from _catalogue((yield from download_caltech()), cache)
    return Opened(Project("Caltech-101", catalogue))


def open_classes(folders: Sequence[Path], cache: Cache) -> Work[Opened]:
    """Each folder as a class."""
    data = yield from gather(folders, None, cache)
    return Opened(Project(folders[0].parent.name, (yield from _scanned(Splits(data), None, cache))))


def open_test(
    path: Path, cache: Cache, like: Dataset | None = None, options: ReadingOptions = _NO_OPTIONS
) -> Work[Dataset]:
    return (yield from _readable(open_test_data(path.absolute(), like, options), cache))


def read_again(old: Catalogue, cache: Cache, options: ReadingOptions) -> Work[Catalogue]:
    """Data that has not been edited, with other `options`. Test data from elsewhere stays."""
    assert old.source
    new = yield from _catalogue(old.source, cache, options)
    if old.test_source and old.test_source != new.test_source:
        return new.with_test((yield from open_test(old.test_source, cache, new.splits.train)))
    return new


def gather(paths: Sequence[Path], label: str | None, cache: Cache) -> Work[Dataset]:
    """The images at and below `paths`, as `label` or else each as the folder that was given."""
    samples = tuple(
        Sample(file, (label or class_name(path.name),))
        for path in paths
        for file in find_images([path.absolute()])
    )
    classes = tuple(sorted({sample.label for sample in samples}))
    return (yield from _readable(Dataset(samples, classes, origin=paths[0]), cache))


def locate(
    project: Project, missing: Collection[Source], folder: Path
) -> Work[dict[Source, Sample]]:
    """Find the `missing` images below `folder` by their content, whatever they are called."""
    wanted: dict[str, list[Sample]] = {}
    for sample in _samples(project).values():
        if sample.source in missing:
            wanted.setdefault(sample.key, []).append(sample)
    candidates: dict[str, list[Path]] = {}
    files = list(find_images([folder.absolute()]))
    for done, file in enumerate(files, 1):
        try:
            digest = content_digest(file_contents(file))
        except UnreadableImageError:
            continue
        if digest in wanted:
            candidates.setdefault(digest, []).append(file)
        yield Progress("Looking for the images", done, len(files))
    found = {
        sample.source: replace(sample, source=max(copies, key=lambda f: _likeness(f, sample.file)))
        for digest, copies in candidates.items()
        for sample in wanted[digest]
    }
    if not found:
        raise InputError(f"{folder}: none of the missing images is in this folder")
    return found


def _likeness(one: Path, other: Path) -> int:
    """Of several copies, the one whose path ends most like the old one is meant."""
    return len(list(takewhile(bool, map(str.__eq__, one.parts[::-1], other.parts[::-1]))))


def _readable(data: Dataset, cache: Cache) -> Work[Dataset]:
    data = yield from scan(data, cache)
    if not data:
        example = f" ({data.rejected[0]})" if data.rejected else ""
        raise InputError(f"{data.origin}: has no image that can be read{example}")
    return data


def _catalogue(path: Path, cache: Cache, options: ReadingOptions = _NO_OPTIONS) -> Work[Catalogue]:
    return (yield from _scanned(open_data(path, options, find_test=True), path, cache))


def _scanned(splits: Splits, path: Path | None, cache: Cache) -> Work[Catalogue]:
    for role, part in splits.parts.items():
        if part or role == "train":
            splits = replace(splits, **{role: (yield from _readable(part, cache))})
    test = splits.test
    beside = test.origin if test and test.origin != splits.train.origin else None
    return Catalogue(splits, path, beside)


def _of_model(path: Path) -> Project:
    from llmm_core.experiments.as_asked import as_asked
    from llmm_core.experiments.runs import Run
    from llmm_core.task.storage import load

    model = load(path)
    settings = as_asked(model.settings)
    result = Result(1, Run(model.settings, {}, versions={}), settings, model)
    return Project(path.stem, None, settings, (result,), result)


def _catalogues(project: Project) -> list[Catalogue]:
    used = (project.catalogue, *(result.catalogue for result in project.results))
    return [catalogue for catalogue in dict.fromkeys(used) if catalogue]


def _samples(project: Project) -> dict[Source, Sample]:
    """Of a file that has held several pictures, the one in view."""
    return {s.source: s for each in reversed(_catalogues(project)) for _, s in each.entries}


def _refreshed(project: Project, cache: Cache) -> Work[Opened]:
    """Look at every image again. A run keeps the record of one that was replaced since."""
    known = _samples(project)
    plain = Dataset(tuple(Sample(file, ()) for file in known), ())
    seen = {sample.source: sample for sample in (yield from scan(plain, cache)).samples}
    same = {file: new for file, new in seen.items() if same_picture(new, known[file])}
    if remeasured := {file: new for file, new in same.items() if new.facts != known[file].facts}:
        project = with_files(project, remeasured)
    if project.catalogue:
        project = replace(project, catalogue=project.catalogue.with_new_pixels(seen))
    needed = project.catalogue.by_file.keys() if project.catalogue else set()
    gone = known.keys() - seen.keys()
    missing = frozenset(gone if gone & needed else ())
    return Opened(project, missing=missing)


def with_files(project: Project, found: Mapping[Source, Sample]) -> Project:
    """Every use of a file in `project` replaced by the one that was `found` for it."""
    moved = {old: new.source for old, new in found.items()}
    catalogues = {catalogue: catalogue.refiled(found) for catalogue in _catalogues(project)}
    results = {
        result: replace(
            result,
            catalogue=result.catalogue and catalogues[result.catalogue],
            evaluations={name: _refiled(each, found) for name, each in result.evaluations.items()},
        )
        for result in project.results
    }
    return replace(
        project,
        catalogue=project.catalogue and catalogues[project.catalogue],
        results=tuple(results.values()),
        current=project.current and results[project.current],
        new_images=tuple(dict.fromkeys(moved.get(file, file) for file in project.new_images)),
        reviewed=frozenset(moved.get(file, file) for file in project.reviewed),
        pile=project.pile.refiled(moved),
    )


def _refiled(evaluation: Evaluation, found: Mapping[Source, Sample]) -> Evaluation:
    whole = evaluation.as_given and _refiled(evaluation.as_given, found)
    samples = tuple(refiled_sample(sample, found) for sample in evaluation.data.samples)
    return replace(evaluation, data=replace(evaluation.data, samples=samples), as_given=whole)
