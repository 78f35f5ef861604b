"""Hooks of mkdocs. They add the files outside `docs/` that the manual links to."""

import shutil
import sys
import tempfile
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]
_SOURCE = tempfile.TemporaryDirectory(prefix="zonoscope-api-")


def on_startup(**_: object) -> None:
    """mkdocstrings cannot follow setuptools' `package-dir`, so it reads a copy laid out as installed."""
    package = Path(_SOURCE.name, "zonoscope")
    shutil.copytree(ROOT / "engine", package / "engine", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    sys.path.insert(0, _SOURCE.name)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    examples = [path for path in (ROOT / "examples").iterdir() if path.is_file()]
    sources = {path.relative_to(ROOT).as_posix(): path for path in (ROOT / "CHANGELOG.md", *examples)}
    for name, path in (sources | {"icon.svg": ROOT / "app/components/static/icon.svg"}).items():
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return markdown.replace("../examples/", "examples/").replace("../CHANGELOG.md", "CHANGELOG.md")
