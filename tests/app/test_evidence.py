"""Certificates, imported runs and rounding on the Debug page."""

import gzip
import json

import pytest

from tests.app.tabs import Driver, proved
from tests.filed_problems import filed
from tests.random_problems import QUICK
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.certificates.files import check_certificate

LOG = b"""{"tool": "<b>mine</b>", "node": 0, "bound": -9}
{"node": 1, "parent": 0, "split": {"layer": 1, "index": 0, "side": "below"}, "bound": 7}
"""


@pytest.fixture
def page():
    with Driver(filed().problem, QUICK) as driver:
        yield driver


def test_a_proof_is_certified_and_a_rejection_opens_its_leaf(page):
    assert "Certify" not in page.text("verdict") and "float32 rounding" in page.text("waterfall")
    assert "Certify" in page("finish").text("verdict") and "float32" in page.text("why")
    assert "Save certificate" in page("certify").text("verdict") and "accepts" in page.notices[-1]
    name, data = DOWNLOADS["certificate"](page.store)
    assert "filed.zcert proves filed" in page.drop((name, data)).notices[-1]
    lines = gzip.decompress(data).splitlines()
    leaf = json.loads(lines[-1])["node"]
    page("select_node", 0).drop(("cut.zcert", b"\n".join(lines[:-1])))
    assert page.store.debug.state.selection.node == leaf and f"sub-problem {leaf}: " in page.notices[-1]
    assert "ertif" not in page("back").text("verdict")


def test_the_page_saves_all_that_a_check_of_its_certificate_needs(page, tmp_path):
    page("finish")("certify")
    files = [tmp_path / what for what in ("certificate", "network", "property")]
    for file in files:
        file.write_bytes(DOWNLOADS[file.name](page.store).data)
    assert check_certificate(*files).accepted


def test_a_dropped_log_shows_its_claims_beside_our_ranking(page):
    why = page.drop(("run.jsonl", LOG)).text("why")
    assert "What <b>mine</b> claims" in why and "Its bound here is −9.00" in why
    assert "Unsound. Sub-problem 1 is given the bound 7.00" in why and "leaves out 1 branch: 2" in why
    assert "made by <b>mine</b>" in page.text("decision") and "bounds after" in page.text("decision")
    assert "claims" not in page("undo").text("why")


def test_a_log_may_come_with_its_problem(tmp_path):
    with Driver(proved(), QUICK) as page:
        assert page.drop(*filed().save(tmp_path), ("run.jsonl", LOG)).snapshot.trace.claims.missing == [2]
