"""The program as a user has it: installed read-only, and with nothing but its own dependencies."""

import json
import os
import shutil
import stat
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]

# Run with -S, which leaves out the hook of an editable install, so that the copy supplies the package.
READ_ONLY = """
import json, os, sys
sys.path[:0] = json.loads(sys.argv[1])
from zonoscope.app.cli import main
import zonoscope.app.server, zonoscope.engine.tiler.raster, zonoscope.sample_models.scenes.lidar_rays
data = os.path.join(sys.path[0], "zonoscope", "sample_models", "data", "worked_example")
assert not os.access(sys.path[0], os.W_OK) and not os.access(os.environ["HOME"], os.W_OK)
main(["verify", data + ".onnx", data + ".vnnlib", "--strategy", "gradient"])
print(os.stat(os.environ["NUMBA_CACHE_DIR"]).st_mode)
"""

ADVICE = """
import json, re, sys
sys.modules.update(dict.fromkeys(json.loads(sys.argv[1])))  # None makes an import fail.
import torch
from zonoscope.engine import InputError, load_network, network_from_module
model, example_input = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.ReLU()), torch.zeros(1, 3)
torch.save(model, "model.pt")
try:
    load_network("model.pt")
except InputError as error:
    exec(re.search(r"call (torch.*\\)), or pass the module to network_from_module", str(error))[1])
print(load_network("network.onnx").input_shape, network_from_module(model, (1, 3)).input_shape)
"""


def run(*command, **keywords):
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **keywords)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.splitlines()


def bound_by_permissions():
    """What to put before a command. Root writes anywhere until it gives that right up."""
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("no folder can be made read-only here")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


def test_a_read_only_install_and_home(tmp_path):
    prefix = bound_by_permissions()
    install, home, temporary = (tmp_path / name for name in ("install", "home", "temporary"))
    for name in ("engine", "views", "app", "sample_models"):
        shutil.copytree(ROOT / name, install / "zonoscope" / name, ignore=shutil.ignore_patterns("*.nb?"))
    home.mkdir()
    temporary.mkdir()
    libraries = [entry for entry in sys.path if Path(entry).is_dir() and Path(entry).resolve() != ROOT]
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "NUMBA_"))}
    locked = [home, install, *filter(Path.is_dir, install.rglob("*"))]
    for folder in locked:
        folder.chmod(0o555)
    try:
        command = [*prefix, sys.executable, "-S", "-c", READ_ONLY, json.dumps([str(install), *libraries])]
        *_, verdict, mode = run(*command, cwd=home, env=kept | {"HOME": str(home), "TMPDIR": str(temporary)})
    finally:
        for folder in locked:
            folder.chmod(0o755)
    assert (verdict, stat.S_IMODE(int(mode))) == ("unsat", 0o700)
    assert not list(temporary.iterdir())


def required_by(name, found):
    if (name := canonicalize_name(name)) not in found:
        found.add(name)
        for requirement in map(Requirement, metadata.requires(name) or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                required_by(requirement.name, found)
    return found


def test_the_advice_for_a_torch_file_needs_only_the_packages_own_dependencies(tmp_path):
    own = required_by("zonoscope", set())
    absent = [
        module
        for module, packages in metadata.packages_distributions().items()
        if own.isdisjoint(map(canonicalize_name, packages)) and module.isidentifier() and module[0] != "_"
    ]
    assert "onnxscript" in absent
    assert run(sys.executable, "-c", ADVICE, json.dumps(absent), cwd=tmp_path) == ["(1, 3) (1, 3)"]
