"""What a report keeps of a result that is too large for it."""

import base64
import gzip
import json
import re

import pytest

from tests.tilings import finish
from zonoscope.app.export.paths import keep
from zonoscope.app.export.tiler_report import tiler_report
from zonoscope.app.tiler.state import TilerState
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.tiler.plan import Plan
from zonoscope.sample_models.catalogue import SAMPLES
from zonoscope.sample_models.scenes import SCENES, shipped_network


@pytest.fixture
def snapshot():
    """Node k < 31 has the children 2k + 1 and 2k + 2, and 62 has 63 and 64. The worst leaf is 40."""
    trace = ProofTree(SAMPLES[0].problem())
    trace.examine_root(Outcome((-9.0,), 1.0))
    for node in (*range(31), 62):
        first = len(trace.bound)
        children = [
            Outcome((-2.0 if child in (1, 4, 9, 19, 40) else -1.0,), 1.0) for child in (first, first + 1)
        ]
        trace.divide(node, Split(0, 0, 0.0), Tactic().author(), 0, 0.0, children)
    return TreeSnapshot.latest(trace)


def test_the_paths_to_the_worst_the_deepest_and_a_bookmark_come_before_other_nodes(snapshot):
    snapshot.trace.bookmarks = {8: "look", 999: "undone"}
    kept = keep(snapshot, 15)
    assert kept.landmarks == [(40, "worst open", ""), (8, "bookmark", "look"), (63, "deepest", "")]
    assert set(kept.nodes) == {0, 1, 4, 9, 19, 40} | {3, 8} | {2, 6, 14, 30, 62, 63} | {5}
    assert kept.gaps == 0
    assert keep(snapshot, 100).nodes == list(range(65))


def test_a_path_that_does_not_fit_loses_its_middle(snapshot):
    kept = keep(snapshot, 4)
    assert (kept.nodes, kept.gaps) == ([0, 19, 40, 63], 8)


def test_a_map_of_too_many_tiles_keeps_the_worst_and_says_so():
    scene = SCENES["road"]
    tiling = finish(scene, shipped_network(scene), Plan((10.0, 20.0)))
    text = tiler_report(TilerState.of("road", None, tiling), limit=30).decode()
    sheets = json.loads(gzip.decompress(base64.b64decode(re.search('gzip">([^<]*)', text)[1])))["sheets"]
    assert " of 48 tiles, the worst in each part" in text
    for output, sheet in enumerate(sheets):
        worst, seen = (values[:, output].argmax() for values in (tiling.bound, tiling.sampled))
        assert len(sheet["cards"]) <= 15
        assert sheet["boxes"][sheet["worst"]] == [*tiling.low[worst], *tiling.high[worst]]
        assert [*tiling.low[seen], *tiling.high[seen]] in sheet["boxes"]
