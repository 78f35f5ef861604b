"""Public benchmark files, which are kept beside the checkout and not in it."""

from pathlib import Path

import pytest

_ROOT = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(relative: str) -> Path:
    """The benchmark file or folder at `relative`. Skips the calling test where it is absent."""
    path = _ROOT / relative
    if not path.exists():
        pytest.skip(f"the benchmark data {relative} is not in {_ROOT}")
    return path
