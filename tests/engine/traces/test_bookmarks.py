import pytest

from tests.engine.traces.examples import assert_same, two_boxes, unzipped, worked_by, zipped
from zonoscope.engine.errors import InputError
from zonoscope.engine.traces import read_trace, trace_bytes


@pytest.fixture(scope="module")
def unmarked():
    return worked_by(two_boxes(), ["bisect", "bisect"])


def test_they_are_saved_and_a_prefix_keeps_those_of_its_nodes(unmarked):
    trace = unmarked.prefix(2)
    trace.bookmark(5, "<b>größer</b>")
    trace.bookmark(1, "")
    assert_same(trace, read_trace(trace_bytes(trace)).trace)
    assert trace.prefix(1).bookmarks == {1: ""}
    assert "bookmarks.json" not in unzipped(trace_bytes(unmarked))


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ([{"node": 6, "note": ""}], "expected 0 to 5"),
        ([{"node": 0, "note": 7}], "expected text"),
        ([{"node": 0, "note": "x" * 501}], "the limit is 500"),
        ([{"node": 0, "note": ""}] * 2, "two bookmarks"),
    ],
)
def test_damaged_ones_are_named(unmarked, listed, cause):
    with pytest.raises(InputError, match=f"damaged.*{cause}"):
        read_trace(zipped(unzipped(trace_bytes(unmarked)) | {"bookmarks.json": {"bookmarks": listed}}))
