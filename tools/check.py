"""Run the project's checks: lint, formatting, types, the direction of imports, the manual, and the tests.

Use the Python in which the package is installed with its `dev` extra. Every check runs even if an earlier
one fails, and the exit status is 1 if any did. Several runs at once do not disturb each other.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONFIG = ROOT / "pyproject.toml"
SOURCE_FOLDERS = ("engine", "views", "app", "sample_models")
MYPY_CACHES = ROOT / ".mypy_cache" / "idle"


def run_module(*arguments: str) -> bool:
    """Whether `python -m ARGUMENTS` succeeds in the checkout."""
    return subprocess.run([sys.executable, "-m", *arguments], cwd=ROOT, check=False).returncode == 0


def run_on_package(*arguments: str) -> bool:
    """Whether `python ARGUMENTS` succeeds next to a copy of the source, laid out as it is once installed.

    Static tools cannot follow setuptools' `package-dir` table, so they need a real folder `zonoscope/`.
    Paths into that folder are printed as paths into the checkout.
    """
    with tempfile.TemporaryDirectory(prefix="zonoscope-check-") as folder:
        package = Path(folder, "zonoscope")
        for name in SOURCE_FOLDERS:
            shutil.copytree(ROOT / name, package / name, ignore=shutil.ignore_patterns("__pycache__"))
        (package / "__init__.py").touch()
        finished = subprocess.run(
            [sys.executable, "-X", "utf8", *arguments],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    print(re.sub(r"^zonoscope[/\\]", "", finished.stdout.strip(), flags=re.MULTILINE))
    return finished.returncode == 0


@contextmanager
def private_mypy_cache() -> Iterator[Path]:
    """A cache folder that no other run is using: an idle one, claimed by renaming it, or else a new one."""
    MYPY_CACHES.mkdir(parents=True, exist_ok=True)
    claimed = MYPY_CACHES.parent / uuid.uuid4().hex
    for idle in MYPY_CACHES.iterdir():
        with suppress(OSError):
            idle.rename(claimed)
            break
    claimed.mkdir(exist_ok=True)
    try:
        yield claimed
    finally:
        claimed.rename(MYPY_CACHES / claimed.name)


def check_types() -> bool:
    with private_mypy_cache() as cache:
        options = "--strict", f"--config-file={CONFIG}", f"--cache-dir={cache}"
        return run_on_package("-m", "mypy", *options, "--package", "zonoscope")


def check_imports() -> bool:
    lint_imports = "from importlinter.cli import lint_imports_command; lint_imports_command()"
    return run_on_package("-c", lint_imports, "--no-logo", "--no-cache", str(CONFIG))


def check_manual() -> bool:
    """A broken link or a missing name fails the build."""
    with tempfile.TemporaryDirectory(prefix="zonoscope-site-") as folder:
        return run_module("mkdocs", "build", "--site-dir", folder)


def run_tests() -> bool:
    """Where Python writes no bytecode, each process that a test starts would compile the source again."""
    run_module("compileall", "-q", *SOURCE_FOLDERS)
    return run_module("pytest", "--numprocesses=2", "--dist=loadfile")


STATIC_CHECKS: dict[str, Callable[[], bool]] = {
    "lint": lambda: run_module("ruff", "check", "--output-format=concise"),
    "format": lambda: run_module("ruff", "format", "--check", "--output-format=concise"),
    "types": check_types,
    "imports": check_imports,
    "manual": check_manual,
}
CHECKS = STATIC_CHECKS | {"tests": run_tests}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--static", action="store_true", help="run every check but the tests")
    choice.add_argument("--only", choices=CHECKS, help="run one check")
    options = parser.parse_args()

    failed = []
    for name in [options.only] if options.only else STATIC_CHECKS if options.static else CHECKS:
        print(f"== {name}", flush=True)
        if not CHECKS[name]():
            failed.append(name)
    print(f"== failed: {', '.join(failed)}" if failed else "== passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
