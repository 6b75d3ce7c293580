"""What the window understood of the data, or what it has to ask. It never blocks the window."""

from functools import partial

from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLayout

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.kit.controls import (
    Choice,
    Elided,
    Item,
    button,
    column,
    holding,
    icon_button,
    label,
    row,
)
from classifire.views.reading.examples import SamplePictures
from classifire.workspace.asking import Pending
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.summary import image_counts
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab
from llmm_core.data.choices import Answer, Question, without_advice
from llmm_core.data.reading import Reading
from llmm_core.wording import counted

_MOST_NOTES = 3
_CHOICES_A_ROW = 2
_CAPTIONS = {
    "format": "Labels from",
    "annotations": "File",
    "class_level": "Class folders",
    "file_column": "Image column",
    "tags_by": "An image has",
    "box_format": "Box numbers",
    "missing_labels": "No label file",
    "stated_size": "Other image size",
}
#: The values of these mean nothing to a user, and those of the others are the user's own names.
_SHOWN_BY_MEANING = (
    "format",
    "class_level",
    "tags_by",
    "box_format",
    "missing_labels",
    "stated_size",
)


class ReadingCard(QFrame):
    def __init__(self, session: Session, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.setObjectName("reading")
        self.setLayout(column())
        self.hide()
        self._session, self._thumbnails = session, thumbnails
        self._workspace, self._documents = session.workspace, session.documents
        #: The question that waits for an answer.
        self.pending: Pending | None = None
        #: By the option that each one sets.
        self.choices: dict[str, Choice] = {}
        self.examples: SamplePictures | None = None
        self._body: QFrame | None = None
        self._workspace.opened.connect(self.dismiss)
        self._workspace.data_changed.connect(self._follow)
        session.training.began.connect(self._give_way)
        self._documents.data_opened.connect(self._greet)
        self._documents.reading_wanted.connect(self.tell)
        self._documents.asking.asked.connect(self.ask)

    @property
    def text(self) -> str:
        labels = self._body.findChildren(QLabel) if self._body else []
        return "\n".join(each.text() for each in labels)

    def dismiss(self) -> None:
        self.pending, self.choices, self.examples = None, {}, None
        self.hide()
        if self._body:
            self._body.hide()
            self._body.deleteLater()
            self._body = None

    def ask(self, pending: Pending) -> None:
        self.dismiss()
        question, choice = pending.question, self._choice(pending.question)

        def answer() -> None:
            self.dismiss()
            pending.answer(choice.value)

        title = Elided(f"{pending.source.name} can be read in more than one way", "strong")
        self._show(
            row((title, 1), icon_button("close", self.dismiss, "Do not open it")),
            _wrapped(question.text),
            row((choice, 1), button("Open", answer, role="primary")),
        )
        self.pending = pending

    def tell(self, briefly: bool = False) -> None:
        self.dismiss()
        catalogue = self._workspace.catalogue
        if not catalogue or not (reading := catalogue.splits.reading):
            return
        title = Elided(_headline(catalogue, reading), "muted" if briefly else "strong")
        close = icon_button("close", self.dismiss, "Dismiss")
        if briefly:
            self._show(row((title, 1), button("Details", self.tell, role="link"), close), margin=0)
            return
        self.examples = SamplePictures(catalogue, self._thumbnails)
        parts = self._notes(catalogue), self._choices(catalogue, reading)
        self._show(row((title, 1), close), self.examples, *(part for part in parts if part.count()))

    def _greet(self) -> None:
        """Tidy class folders get one line."""
        if (catalogue := self._workspace.catalogue) and (reading := catalogue.splits.reading):
            self.tell(briefly=reading.format == "folders" and not catalogue.splits.warnings)

    def _follow(self) -> None:
        """Whoever edits the labels has accepted them, but an undo may bring another reading."""
        if self._body and not self.pending:
            catalogue = self._workspace.catalogue
            if self.examples and catalogue and catalogue.source:
                self.tell()
            else:
                self.dismiss()

    def _give_way(self) -> None:
        if not self.pending:
            self.dismiss()

    def _notes(self, catalogue: Catalogue) -> QLayout:
        notes = [without_advice(note) for note in catalogue.splits.warnings]
        lines: list[Item] = [Elided(note) for note in notes[:_MOST_NOTES]]
        if notes[_MOST_NOTES:]:
            show_all = partial(self._session.navigation.show, Tab.CHECK)
            lines.append(row(button(f"Show all {len(notes)}", show_all, role="link"), None))
        return column(*lines, spacing=2)

    def _choices(self, catalogue: Catalogue, reading: Reading) -> QLayout:
        grid = QGridLayout()
        grid.setSpacing(6)
        questions = [each for each in reading.questions if len(each.answers) > 1]
        if questions and (not catalogue.source or catalogue.splits.train.has_marks):
            grid.addWidget(
                _wrapped("To read the data in another way, undo your edits or open it again.")
            )
            return grid
        for at, question in enumerate(questions):
            choice = self._choice(question)
            choice.chosen.connect(partial(self._choose, question))
            caption = _CAPTIONS.get(question.option, question.option.replace("_", " ").capitalize())
            line, place = divmod(at, _CHOICES_A_ROW)
            grid.addWidget(label(caption, "muted"), line, 2 * place)
            grid.addWidget(choice, line, 2 * place + 1)
        for place in range(_CHOICES_A_ROW):
            grid.setColumnStretch(2 * place + 1, 1)
        return grid

    def _choice(self, question: Question) -> Choice:
        self.choices[question.option] = choice = Choice(question.text)
        choice.offer(
            {each.value: _worded(question, each) for each in question.answers}, question.taken
        )
        return choice

    def _choose(self, question: Question, value: str | int) -> None:
        if value != question.taken:
            self._documents.read_again(question.option, value)
            # If that fails, the choice must not claim otherwise.
            self.tell()

    def _show(self, *parts: Item, margin: int = 10) -> None:
        self._body = holding(column(*parts, margins=(14, 2, 6, margin), spacing=6))
        self.layout().addWidget(self._body)  # type: ignore[union-attr]
        self.show()


def _wrapped(text: str) -> QLabel:
    made = label(text, wrap=True)
    made.setMinimumWidth(1)
    return made


def _worded(question: Question, answer: Answer) -> str:
    if answer.meaning and question.option in _SHOWN_BY_MEANING:
        return answer.meaning
    return f"{answer.value}: {answer.meaning}" if answer.meaning else str(answer.value)


def _headline(catalogue: Catalogue, reading: Reading) -> str:
    kinds = ("tag", "tags") if catalogue.splits.train.kind == "tags" else ("class", "classes")
    what = "boxes of " * catalogue.has_boxes + counted(len(catalogue.classes), *kinds)
    counts = image_counts(catalogue, len(catalogue.splits.unlabelled))
    return f"Read as {reading.title}: {what}; {counts} images"
