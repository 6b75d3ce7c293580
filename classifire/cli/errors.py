"""Every way in which a command can end, as an exit code and at most one line."""

import os
import sys
from collections.abc import Callable

from classifire.cli.console import prepare_streams, warn
from llmm_core.errors import InputError

BAD_INPUT, WRONG_USAGE, INTERRUPTED = 1, 2, 130


class UsageError(Exception):
    """The words of the command line make no sense together."""


def guarded(command: Callable[[], int | None], program: str = "classifire") -> int:
    """Run `command` and return the exit code."""
    prepare_streams()
    try:
        code = command() or 0
        sys.stdout.flush()
        return code
    except UsageError as error:
        code, cause = WRONG_USAGE, str(error)
    except InputError as error:
        code, cause = BAD_INPUT, str(error)
    except MemoryError:
        code, cause = BAD_INPUT, "out of memory: use fewer images, points or densities"
    except UnicodeEncodeError as error:
        code, cause = BAD_INPUT, f"{error.object}: is not {error.encoding}; set PYTHONUTF8=1"
    except KeyboardInterrupt:
        code, cause = INTERRUPTED, "interrupted"
    except OSError as error:
        code, cause = BAD_INPUT, error.strerror or str(error)
        cause = f"{error.filename}: {cause}" if error.filename else cause
        if isinstance(error, BrokenPipeError):
            cause = "standard output was closed before the end"
    _drop_unwritable_output()
    warn(f"{program}: {cause}")
    return code


def _drop_unwritable_output() -> None:
    """Otherwise Python tries again at exit, and complains."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
