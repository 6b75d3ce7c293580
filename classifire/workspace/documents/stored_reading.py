"""How a project's data was read, in its file."""

from collections.abc import Callable, Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

from llmm_core.data.choices import Answer, Question, ReadingOptions
from llmm_core.data.reading import PassedOver, Reading


def reading_tree(reading: Reading, name: Callable[[Path], Any]) -> dict[str, Any]:
    return {
        "format": reading.format,
        "title": reading.title,
        "options": reading.options.given,
        "assumed": reading.assumed,
        "passed_over": [astuple(each) for each in reading.passed_over],
        "unlabelled": [name(file) for file in reading.unlabelled],
        "questions": [astuple(each) for each in reading.questions],
    }


def reading_from(tree: Mapping[str, Any], file: Callable[[str], Path]) -> Reading:
    return Reading(
        str(tree["format"]),
        str(tree["title"]),
        ReadingOptions(**tree["options"]),
        tuple(map(str, tree["assumed"])),
        tuple(PassedOver(str(what), str(reason)) for what, reason in tree["passed_over"]),
        tuple(map(file, tree["unlabelled"])),
        tuple(
            Question(option, text, tuple(Answer(*each) for each in answers), taken)
            for option, text, answers, taken in tree["questions"]
        ),
    )
