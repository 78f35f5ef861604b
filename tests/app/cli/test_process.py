"""The command as a process of its own."""

import os
import subprocess
import sys

UI_LIBRARIES = {"bokeh", "htpy", "panel", "tornado"}


def run(*arguments, encoding="utf-8"):
    """The finished process, its messages, and the top-level packages that it imported."""
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "zonoscope.app", *arguments],
        env={**os.environ, "PYTHONIOENCODING": encoding},
        capture_output=True,
        encoding=encoding,
        check=False,
    )
    lines = finished.stderr.splitlines()
    imports = [line for line in lines if line.startswith("import time:")]
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports}
    return finished, [line for line in lines if not line.startswith("import time:")], packages


def test_help_needs_no_torch_and_no_unicode():
    finished, messages, packages = run("verify", "--help", encoding="ascii")
    assert (finished.returncode, messages) == (0, [])
    assert "--max-fixes" in finished.stdout
    assert "typer" in packages and not packages & {"torch", "numpy", *UI_LIBRARIES}


def test_verify_needs_no_ui_library_and_no_unicode(folder):
    (folder / "net.onnx").rename(folder / "网络.onnx")
    finished, messages, packages = run("verify", "网络.onnx", "true.vnnlib", encoding="cp1252")
    assert (finished.returncode, messages, finished.stdout.splitlines()[-1]) == (0, [], "unsat")
    assert "torch" in packages and not packages & UI_LIBRARIES


def test_a_usage_error_is_one_line():
    finished, messages, _ = run("batch", "list.csv")
    assert (finished.returncode, finished.stdout, len(messages)) == (2, "", 1)
    assert "--out" in messages[0]
