"""What the readers of all formats share: what they are asked, and how they collect the answer."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from llmm_core.data.choices import AmbiguousDataError, Answer, Question, ReadingOptions
from llmm_core.data.dataset import Dataset, Labelling, Rejected, Sample
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.limits import refuse_too_many
from llmm_core.data.names import Role
from llmm_core.data.readers.boxes import scaled, without_bad_boxes
from llmm_core.data.readers.headers import upright_size
from llmm_core.data.readers.inventory import Inventory
from llmm_core.data.reading import PassedOver, Reading
from llmm_core.errors import InputError


@dataclass(frozen=True)
class ReadRequest:
    #: What the user named: a folder, or one annotation file.
    source: Path
    inventory: Inventory
    options: ReadingOptions
    #: The annotation files to read.
    files: Sequence[Path] = ()
    #: For images that a model is measured on: the classes that it is known to have.
    known: Collection[str] | None = None

    @property
    def is_folder(self) -> bool:
        return self.source == self.inventory.root


@dataclass(frozen=True)
class Format:
    """One way to label images. `formats.py` lists them."""

    #: As `ReadingOptions.format` calls it, and as users do.
    name: str
    title: str
    read: Callable[[ReadRequest], "Gathering"]
    #: Its annotation files in a folder.
    find: Callable[[Inventory], Sequence[Path]] = lambda _: ()
    #: For a file that it can open, the folder that holds the data.
    root_of: Callable[[Path], Path | None] = lambda _: None
    #: The fields of `ReadingOptions` that it heeds.
    options: tuple[str, ...] = ()


class Gathering:
    """The samples that a reader has found, and its account of everything else."""

    def __init__(self, request: ReadRequest, labelling: Labelling = "classes") -> None:
        self.source, self.options = request.source, request.options
        self.inventory = request.inventory
        self.labelling = labelling
        self._needs_labels = request.known is not None
        #: By default, the names in use, sorted.
        self.classes: Sequence[str] | None = None
        self.samples: dict[Role, list[Sample]] = defaultdict(list)
        self.rejected: list[tuple[Role, Rejected]] = []
        self.unlabelled: list[Path] = []
        #: The annotation files that have been read, or passed over with a reason.
        self.accounted: set[Path] = set(request.files)
        self.assumed: list[str] = []
        self.passed_over: list[PassedOver] = []
        self.questions: list[Question] = []
        #: Whether nothing but its contents suggests that the annotation holds labels.
        self.is_guess = False

    def __len__(self) -> int:
        return sum(map(len, self.samples.values()))

    def __iter__(self) -> Iterator[Sample]:
        return (sample for samples in self.samples.values() for sample in samples)

    def add(self, sample: Sample, role: Role = "train") -> None:
        self.samples[role].append(sample)

    def add_boxed(self, sample: Sample, role: Role = "train", *, shares: bool = False) -> None:
        """Add `sample`, tagged by its usable boxes, which may be in `shares` of the image."""
        stated = (1, 1) if shares else sample.stated_size
        if stated and sample.boxes and (shares or self.options.stated_size == "stretch"):
            try:
                boxes = scaled(sample.boxes, stated, upright_size(sample.file))
            except UnreadableImageError as error:
                return self.reject(sample.file, str(error), role)
            sample = replace(sample, boxes=boxes, stated_size=None)
        elif self.options.stated_size == "ignore":
            sample = replace(sample, stated_size=None)
        sample, rejected = without_bad_boxes(sample)
        self.rejected += [(role, entry) for entry in rejected]
        return self.add(sample, role)

    def reject(self, file: Path, reason: str, role: Role = "train") -> None:
        self.rejected.append((role, Rejected(file, reason)))

    def reject_unlabelled(self, file: Path, reason: str, role: Role = "train") -> None:
        """An image among labelled ones, which was probably meant to have a label too."""
        self.reject(file, reason, role)
        self.unlabelled.append(file)

    def pass_over(self, what: Path | str, reason: str) -> None:
        if isinstance(what, Path):
            self.accounted.add(what)
            what = self.inventory.name(what)
        self.passed_over.append(PassedOver(what, reason))

    def assume(self, sentence: str) -> None:
        self.assumed.append(sentence)

    def choose(self, option: str, text: str, answers: Iterable[Answer], likely: Any = None) -> Any:
        """The user's value of `option`, or else the `likely` one. With neither, it is asked."""
        given = getattr(self.options, option)
        question = Question(option, text, tuple(answers), likely if given is None else given)
        if question.taken is None:
            raise AmbiguousDataError(self.source, question)
        if all(earlier.option != option for earlier in self.questions):
            self.questions.append(question)
        return question.taken

    @property
    def is_unsorted(self) -> bool:
        """Whether it has images, of which none has its class yet."""
        waiting = bool(self.unlabelled) and not len(self)
        return waiting and self.labelling == "classes" and not self._needs_labels

    def require_images(self) -> "Gathering":
        if not len(self):
            causes = [*(entry for _, entry in self.rejected[:1]), *self.passed_over[:1]]
            cause = f"no usable images; {causes[0]}" if causes else "no images"
            raise InputError(f"{self.source}: has {cause}")
        refuse_too_many(self.source, images=len(self))
        return self

    def datasets(self, format: Format) -> dict[Role, Dataset]:
        """A data set for each role that has images. Unsorted ones give an empty `train`."""
        if self.is_unsorted:
            refuse_too_many(self.source, images=len(self.unlabelled))
            waiting = set(self.unlabelled)
            self.rejected = [each for each in self.rejected if each[1].source not in waiting]
        else:
            self.require_images()
        reading = Reading(
            format.name,
            format.title,
            self.options,
            tuple(dict.fromkeys(self.assumed)),
            tuple(dict.fromkeys(self.passed_over)),
            tuple(dict.fromkeys(self.unlabelled)),
            tuple(self.questions),
        )
        parts = {role: samples for role, samples in self.samples.items() if samples} or {
            "train": []
        }
        in_use = {role: _names_in(samples) for role, samples in parts.items()}
        main = "train" if "train" in parts else next(iter(parts))
        datasets = {}
        for role, samples in parts.items():
            # A tag that is absent from all test images is still a question to ask of them.
            asked = in_use[main] if self.labelling == "tags" else set()
            names = tuple(self.classes or sorted(in_use[role] | asked))
            self._check(names)
            rejected = tuple(
                entry
                for owner, entry in self.rejected
                if role == (owner if owner in parts else main)
            )
            datasets[role] = Dataset(
                tuple(samples), names, self.labelling, rejected, self.source, reading
            )
        return datasets

    def _check(self, names: Sequence[str]) -> None:
        refuse_too_many(self.source, classes=len(names))
        if self.labelling == "tags" and (joined := [name for name in names if ";" in name]):
            raise InputError(
                f"{self.source}: {joined[0]!r} cannot be a tag or a box's label, "
                "as ';' stands between tags; rename it"
            )


def _names_in(samples: list[Sample]) -> set[str]:
    return set().union(*{s.labels for s in samples}, *{s.undecided for s in samples})
