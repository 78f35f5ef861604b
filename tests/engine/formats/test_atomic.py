import errno
import os

import pytest

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.atomic import write_atomically


def test_a_file_is_replaced_and_keeps_its_permissions(tmp_path):
    path = tmp_path / "run.zono"
    write_atomically(path, b"old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode, list(tmp_path.iterdir())) == (b"new", mode, [path])


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "run.zono"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.parametrize("name", ["nowhere/run.zono", ".", "a\0b"])
def test_a_bad_path_is_bad_input(tmp_path, name):
    with pytest.raises(InputError, match="cannot be written"):
        write_atomically(tmp_path / name, b"new")
