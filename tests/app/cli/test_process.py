"""The command as a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

from tests.random_problems import condition, on_box
from zonoscope.engine import load_network, load_trace
from zonoscope.engine.formats.onnx.writer import Affine, write_network
from zonoscope.engine.formats.vnnlib import write_vnnlib
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.search.options import AUTO
from zonoscope.engine.search.refine import refine

UI_LIBRARIES = {"bokeh", "htpy", "panel", "tornado"}


COMMAND = sys.executable, "-X", "importtime", "-m", "zonoscope.app"


def sorted_out(errors):
    """The messages on standard error, and the top-level packages that it says were imported."""
    packages = set(re.findall(r"import time:.*\| +(\w+)", errors))
    return [line for line in errors.splitlines() if not line.startswith("import time:")], packages


def run(*arguments, encoding="utf-8"):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    finished = subprocess.run(
        [*COMMAND, *arguments], env=environment, capture_output=True, encoding=encoding, check=False
    )
    return finished, *sorted_out(finished.stderr)


def test_help_needs_no_torch_and_no_unicode():
    finished, messages, packages = run("verify", "--help", encoding="ascii")
    assert (finished.returncode, messages) == (0, [])
    assert "--max-fixes" in finished.stdout and "<" not in finished.stdout
    assert "typer" in packages and not packages & {"torch", "numpy", *UI_LIBRARIES}


def test_a_usage_error_is_one_line():
    finished, messages, _ = run("batch", "list.csv")
    assert (finished.returncode, finished.stdout, len(messages)) == (2, "", 1)
    assert "--out" in messages[0]


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_verify_needs_no_ui_library_and_ctrl_c_leaves_a_trace_that_goes_on(folder):
    """The network is far too hard to be settled, and Ctrl-C comes once the terminal shows some fixes."""
    import pty

    random = np.random.default_rng(0)
    write_network(
        folder / "hard.onnx",
        [1, 6],
        [Affine(random.normal(size=(m, n)) / 5, np.zeros(m)) for n, m in pairwise([6, *[60] * 8, 1])],
    )
    problem = on_box(load_network(folder / "hard.onnx"), -np.ones(6), np.ones(6), condition([[1]], [40]))
    (folder / "hard.vnnlib").write_text(write_vnnlib(problem.property), encoding="utf-8")
    terminal, its_end = pty.openpty()
    command = [*COMMAND, "verify", "hard.onnx", "hard.vnnlib", "--json", "--trace", "t.zono", "--timeout=200"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end, env=environment) as process:
        os.close(its_end)
        shown = [b""]
        while not re.search(rb"fixes \d,?\d\d", b"".join(shown[-2:])):
            shown.append(os.read(terminal, 4096))
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # Linux ends a terminal with an error, and macOS with no bytes.
            shown.extend(iter(lambda: os.read(terminal, 4096), b""))
        facts = json.loads(process.communicate()[0])
    os.close(terminal)

    _, packages = sorted_out(b"".join(shown).decode(errors="replace"))
    assert "torch" in packages and not packages & UI_LIBRARIES
    assert (process.returncode, facts["result"], facts["reason"]) == (0, "unknown", "the run was interrupted")
    trace = load_trace("t.zono").trace
    assert trace.fixes == facts["fixes"] >= 100
    list(refine(trace, BoundCache(trace.problem), AUTO, trace.fixes + 10))
    assert trace.fixes == facts["fixes"] + 10
