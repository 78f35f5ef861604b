"""Traces that 3df25a7 wrote of files which are read in another way today."""

from pathlib import Path

import pytest

from zonoscope.engine import Verdict, check, load_trace
from zonoscope.engine.ops import ReLU
from zonoscope.engine.traces import read_trace, trace_bytes

FOLDER = Path(__file__).with_name("format-2-readings")


@pytest.mark.parametrize(
    ("name", "roots", "fixes", "split_layers", "critical"),
    [
        ("float16", 1, 3, {6}, 7),  # Two clippings and a rounding now come before its ReLU.
        ("sigmoid", 1, 3, {1}, 2),
        ("softmax", 1, 3, {1}, 2),
        ("flags", 128, 0, set(), None),
    ],
)
def test_the_tree_opens_whole_and_is_proved_again(name, roots, fixes, split_layers, critical):
    trace = load_trace(FOLDER / f"{name}.zono").trace
    neurons = [neuron for number in range(trace.fixes) for neuron in trace.decision(number).fix.neurons]
    assert (trace.roots, trace.fixes, trace.critical) == (roots, fixes, critical)
    assert {neuron.layer for neuron in neurons} == split_layers
    assert all(trace.problem.network.activations[layer] == ReLU() for layer in split_layers)
    checked = check(trace)
    assert checked.verdict is Verdict.UNSAT
    assert checked.stood is (name != "float16")  # Its recorded bounds do not allow for rounding.
    assert read_trace(trace_bytes(trace)).trace.columns().targets.tolist() == list(map(list, neurons))


def test_bisections_below_the_split_of_an_input_that_a_relu_reads_still_check():
    saved = read_trace(trace_bytes(load_trace(FOLDER / "rectified-input.zono").trace))
    checked = check(saved.trace)
    assert (checked.verdict, checked.stood, checked.fixes) == (Verdict.UNSAT, True, 5)


def test_a_tightening_under_splits_of_a_small_network_with_a_tanh_still_checks():
    checked = check(load_trace(FOLDER / "tanh-and-splits.zono").trace)
    assert (checked.verdict, checked.stood) == (Verdict.UNSAT, True)


def test_a_counterexample_at_the_float_next_to_a_decimal_still_stands():
    checked = check(load_trace(FOLDER / "corner.zono").trace)
    assert (checked.verdict, checked.stood) == (Verdict.SAT, True)


def test_a_proof_that_overlooked_underflow_is_rejected():
    checked = check(load_trace(FOLDER / "underflow.zono").trace)
    assert (checked.verdict, checked.stood) == (Verdict.SAT, False)
