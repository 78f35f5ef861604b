"""Nothing leaves the machine, and nothing that identifies it is kept."""

import os
import subprocess
import sys

import pytest

# The guard stops the program before onnxruntime loads with its telemetry on, so a failing run sends nothing.
GUARD = """
import os, sys

def guard(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime" and os.environ["ORT_DISABLE_TELEMETRY"] != "1":
        os._exit(3)
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        os._exit(4)

sys.addaudithook(guard)
from importlib.resources import files
paths = [str(files("zonoscope.sample_models") / f"data/worked_example.{end}") for end in ("onnx", "vnnlib")]
"""
PROGRAMS = {
    "api": "from zonoscope.engine import *\nprint(verify(load_problem(*paths)).verdict)",
    "command": "from zonoscope.app.cli import main\nsys.argv[1:] = ['verify', *paths]\nmain()",
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_run_opens_no_connection_and_keeps_no_device_id(program, tmp_path):
    homes = dict.fromkeys(("HOME", "USERPROFILE", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(tmp_path))
    finished = subprocess.run(
        [sys.executable, "-c", GUARD + PROGRAMS[program]],
        env=os.environ | homes | {"ORT_DISABLE_TELEMETRY": "0"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert (finished.returncode, finished.stdout.split()[-1:]) == (0, ["unsat"]), finished.stderr
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in path.name]
