"""What the built application runs first: as the window, the command line, or a worker of either."""

import multiprocessing
import os
import runpy
import sys
from pathlib import Path

_LOKY = "joblib.externals.loky.backend"


def serve_as_worker(words):
    """loky starts its processes as if this program were Python. Returns if this is none of them."""
    match words:
        case ["-m", module, *rest] if module == f"{_LOKY}.popen_loky_posix":
            sys.argv[1:] = rest
            runpy.run_module(module, run_name="__main__")
        case ["--multiprocessing-fork", pipe] if pipe.isdigit():
            from joblib.externals.loky.backend.popen_loky_win32 import main

            main(int(pipe), os.getppid())
        case [*_, "-c", code] if code.startswith(f"from {_LOKY}.resource_tracker import main"):
            exec(code, {})
        case _:
            return
    sys.exit()


def keep_libraries_to_ourselves():
    """The system's programs, such as a browser, must not load the libraries in this folder."""
    if sys.platform == "linux":
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
        # A worker then sets the path again for itself.
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def start():
    serve_as_worker(sys.argv[1:])
    multiprocessing.freeze_support()
    keep_libraries_to_ourselves()

    from classifire.__main__ import main, window
    from llmm_core.user_folders import cache_folder

    # Compiled kernels would go beside the code, which must stay as it was signed or handed over.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder("kernels")))
    return window() if Path(sys.executable).stem == "classifire-window" else main()


if __name__ == "__main__":
    sys.exit(start())
