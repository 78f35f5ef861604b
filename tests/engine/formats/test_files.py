import gzip

import pytest

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.files import read_bytes, read_text


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_is_read_as_people_save_it(path, pack, newline, encoding):
    path.write_bytes(pack(f"; café{newline}(assert)".encode(encoding)))
    assert read_text(path) == "; café\n(assert)"


def test_every_member_of_a_gzip_file_is_read(path):
    path.write_bytes(gzip.compress(b"one ") + gzip.compress(b"two"))
    assert read_bytes(path) == b"one two"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (gzip.compress(b"text")[:-6], "damaged or cut short"),
        (b"\x1f\x8b not gzip at all", "damaged or cut short"),
        (b"\x08\x07\x00\x00\x12", "binary"),
        (b"\xff\xfea", "not valid utf-16"),
        (b"a" * 101, "too large: 101 bytes"),
        (gzip.compress(b"a" * 101), "too large: unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(path, data, message):
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_text(path, limit=100)


def test_a_path_that_is_no_file(path):
    for wrong, message in [(path, "not found"), (path.parent, "a folder"), ("a\0b", "not a valid path")]:
        with pytest.raises(InputError, match=message):
            read_bytes(wrong)
