import csv
import io
import json
import shlex
from typing import NamedTuple

import pytest

from classifire.__main__ import main


class Printed(NamedTuple):
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out)))


@pytest.fixture
def classifire(capsys):
    """A function that runs a command line, checks its exit code, and gives what it printed."""

    def run(line, code=0):
        ended, printed = main(shlex.split(line)), Printed(*capsys.readouterr())
        assert ended == code, printed.err
        return printed

    return run
