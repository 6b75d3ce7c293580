"""The order of the manual. It is declared once, in the table that ends the start page."""

import re
from typing import NamedTuple

from classifire.resource_folder import MANUAL

START = "start.md"


class Chapter(NamedTuple):
    #: What the reader has come to do.
    purpose: str
    #: The title of each page by the name of its file, the main page first.
    titles: dict[str, str]


def chapters() -> list[Chapter]:
    table = (MANUAL / START).read_text("utf-8").partition("\n## Contents\n")[2]
    return [
        Chapter(purpose, {name: title for title, name in re.findall(r"\[(.*?)\]\((.*?)\)", links)})
        for purpose, links in re.findall(r"^\| (.*?) \| (\[.*)", table, re.M)
    ]
