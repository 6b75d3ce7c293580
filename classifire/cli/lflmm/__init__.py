"""lflmm, the program of the thesis's appendix A: it trains on FIRE's feature files."""

import sys
from collections.abc import Sequence

from classifire.cli.errors import guarded
from classifire.cli.lflmm.commands import check_order, parse_commands
from classifire.cli.lflmm.options import parse_options


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return the exit code."""
    words = sys.argv[1:] if arguments is None else arguments
    return guarded(lambda: _run(words), "lflmm")


def _run(words: Sequence[str]) -> None:
    options = parse_options(words)
    if options is None:
        return
    commands = parse_commands(options.commands, options)
    from classifire.cli.lflmm.files import check_files
    from classifire.cli.lflmm.interpreter import Interpreter

    session = Interpreter(options, commands)
    check_order(commands, options, len(session.suffixes))
    check_files(commands, options, session.suffixes)
    for command in commands:
        session.obey(command)
