"""The files that a double click opens in the window."""

from typing import NamedTuple


class FileType(NamedTuple):
    suffix: str
    title: str
    media_type: str


FILE_TYPES = (
    FileType(".classifire", "ClassiFIRE project", "application/x-classifire-project"),
    FileType(".llmm", "ClassiFIRE model", "application/x-classifire-model"),
)
