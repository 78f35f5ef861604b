"""Runs commands in this process, in a folder that holds the worked example."""

import json
import shutil
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from zonoscope.app.cli import main
from zonoscope.engine.kernels.tightened import TightenedBounds


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def json(self) -> dict[str, Any]:
        def refuse(constant: str) -> None:
            raise AssertionError(f"{constant} is not JSON")

        assert (self.status, self.err) == (0, "")
        return json.loads(self.out, parse_constant=refuse)

    def refusal(self) -> str:
        assert (self.status, self.out) == (2, "")
        (message,) = self.err.splitlines()
        return message


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The working folder: `net.onnx`, its property `true.vnnlib`, and `false.vnnlib`, which it violates."""
    data = resources.files("zonoscope.sample_models") / "data"
    shutil.copy(str(data / "worked_example.onnx"), tmp_path / "net.onnx")
    shutil.copy(str(data / "worked_example.vnnlib"), tmp_path / "true.vnnlib")
    declared = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0", "Y_1"))
    box = "".join(f"(assert (>= X_{i} -1))(assert (<= X_{i} 1))" for i in range(2))
    (tmp_path / "false.vnnlib").write_text(f"{declared}{box}(assert (>= Y_0 Y_1))", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_intervals(monkeypatch: pytest.MonkeyPatch) -> None:
    """Intervals prove `true.vnnlib` at once. Without them `auto` needs a fix, which a test can catch."""
    monkeypatch.setattr(TightenedBounds, "raised_by_intervals", lambda self, sub, bounds: list(bounds))


@pytest.fixture
def zonoscope(capsys: pytest.CaptureFixture[str]) -> Callable[[str], Ran]:
    def run(command: str) -> Ran:
        return Ran(main(command.split()), *capsys.readouterr())

    return run
