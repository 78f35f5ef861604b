from tests.random_problems import worked_example
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.views.debug.tree import Folds, rows


def grown(next_node):
    trace = ProofTree(worked_example())
    for number in range(2000):
        trace.divide(next_node(number), Split(0, 0, 0), Tactic().author(), 0, 0, [Outcome((-1.0,), 1.0)] * 2)
    return TreeSnapshot.latest(trace)


def test_the_rows_stay_few_and_hold_the_selected_node_in_a_wide_tree_and_a_deep_one():
    for snapshot in (grown(lambda number: number), grown(lambda number: 2 * number)):
        for selected in (0, 1234, snapshot.size - 1):
            listed = [row.node for row in rows(snapshot, selected)]
            assert selected in listed
            assert len(listed) == len(set(listed)) < 100


def test_a_closed_subtree_of_a_large_tree_stays_folded_until_it_is_opened():
    trace = ProofTree(worked_example())
    trace.divide(0, Split(0, 0, 0), Tactic().author(), 0, 0, [Outcome((-1.0,), 1.0)] * 2)
    for number in range(40):
        children = [Outcome((1.0,), 1.0), Outcome((1.0 if number == 39 else -1.0,), 1.0)]
        trace.divide(2 + 2 * number, Split(0, 0, 0), Tactic().author(), 0, 0, children)
    snapshot = TreeSnapshot.latest(trace)
    assert rows(snapshot, 1) == [(0, 0, False), (1, 1, False), (2, 1, True)]
    assert rows(snapshot, 1, Folds().setting(2, folded=False))[2:] == [
        (2, 1, False),
        (3, 2, False),
        (4, 2, True),
    ]
