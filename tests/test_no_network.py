"""No preset opens a connection, or leaves anything in the home folder but our own cache."""

import json
import os
import subprocess
import sys

import pytest

from llmm_core.features.backbones import BACKBONES, weights
from llmm_core.registry import presets

#: onnxruntime would call its maker about 11 seconds after it is loaded.
SECONDS_TO_LISTEN = 15
SCRIPT = """
import fcntl, json, os, socket, struct, sys, time

if sys.argv[1] == "isolated":  # Bring up the loopback interface, which is the only one.
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
proxy = socket.create_server(("127.0.0.1", 0))
for name in ("http_proxy", "https_proxy", "all_proxy"):
    os.environ[name] = os.environ[name.upper()] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
attempts = []


def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        attempts.append(str(arguments))
        raise OSError("no network")


sys.addaudithook(refuse)
import llmm_core

began = None
for name, data, image, changes in json.loads(sys.argv[2]):
    llmm_core.train(data, name, changes).save("model.llmm")
    began = began or time.monotonic()
    model = llmm_core.load("model.llmm")
    llmm_core.detect(model, image) if name.endswith("detector") else model.illustrate(image)
listen = float(sys.argv[3]) if "onnxruntime" in sys.modules else 0
proxy.settimeout(max(0.1, began + listen - time.monotonic()))
try:
    attempts.append(proxy.accept()[0].recv(100).decode("latin-1"))
except TimeoutError:
    pass
print(json.dumps(attempts))
"""


def isolation():
    """The words that run a command with no network but its own loopback, where that can be had."""
    words = ["unshare", "--map-root-user", "--net"]
    try:
        subprocess.run([*words, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return words


@pytest.mark.skipif(os.name == "nt", reason="needs a home folder that a variable can move")
def test_no_preset_uses_the_network_or_leaves_an_id(tmp_path, shapes, scenes, random_weights):
    small = {"image.size": 56, "features.dimensions": 4, "densities": 2, "steps": 2, "folds": 1}
    small |= {"choose_densities": [], "choose_regularisation": []}
    image = str(shapes / "test" / "rings" / "0.png")
    runs = {name: (name, str(shapes / "test"), image, small) for name in ("deep", *presets())}
    for name in ("detector", "deep-detector"):
        runs[name] = name, str(scenes / "test.csv"), image, small | {"image.size": 30}
    for name in ("anomaly", "anomaly-sift"):
        runs[name] = name, str(shapes / "test" / "rings"), image, {}
    if weights.is_installed():
        for name, backbone in BACKBONES.items():
            random_weights(tmp_path / "weights" / name, backbone.width)
    else:
        runs = {name: run for name, run in runs.items() if not name.startswith("deep")}
    (home := tmp_path / "home").mkdir()
    # Few variables are passed on: onnxruntime keeps quiet by itself if one says that this is CI.
    passed = ("PATH", "PYTHON", "NUMBA_", "LD_")
    environment = {name: value for name, value in os.environ.items() if name.startswith(passed)}
    environment |= {"HOME": str(home), "CLASSIFIRE_WEIGHTS": str(tmp_path / "weights")}
    prefix = isolation()
    arguments = ["isolated" if prefix else "shared", json.dumps([*runs.values()])]
    command = [*prefix, sys.executable, "-c", SCRIPT, *arguments, str(SECONDS_TO_LISTEN)]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    left = [path.relative_to(home) for path in home.rglob("*") if path.is_file()]
    assert json.loads(done.stdout) == []
    assert left and [path for path in left if "classifire" not in path.parts] == []
