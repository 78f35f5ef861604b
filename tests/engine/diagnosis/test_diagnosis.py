"""Witnesses and counterexamples, run again by plain numpy code."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tests import reference
from tests.random_problems import (
    QUICK,
    chain,
    condition,
    dense,
    on_box,
    populated_leaves,
    random_problem,
    random_tree,
    shifted,
    worked_example,
)
from zonoscope.engine.diagnosis import critical
from zonoscope.engine.diagnosis.critical import Diagnosis, Safety, diagnose
from zonoscope.engine.diagnosis.influence import interval_gradients
from zonoscope.engine.domains.abstractions import Abstractions
from zonoscope.engine.domains.forms import Array
from zonoscope.engine.domains.subproblem import Side, SubProblem
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.ops import ReLU
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.counterexample import confirm
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.search.attacks import attack
from zonoscope.engine.specs.problem import Problem
from zonoscope.sample_models.catalogue import find_sample


def replay(state: Abstractions, diagnosis: Diagnosis) -> list[Array]:
    """The witness's layers: inside DeepZ's parallelograms before the critical abstraction, then exact."""
    symbols = diagnosis.witness.symbols.numpy()
    assert np.abs(symbols).max(initial=0) <= 1

    def relu(layer: int, x: Array) -> Array:
        y, relaxation = np.maximum(x, 0), state.relaxations[layer]
        if layer < diagnosis.critical:
            for k, noise in zip(relaxation.relaxed.tolist(), symbols[relaxation.symbols], strict=True):
                lower, upper = float(relaxation.lower[k]), float(relaxation.upper[k])
                y[0, k] = upper / (upper - lower) * (x[0, k] - lower * (1 + noise) / 2)
        return y

    return reference.walk(state.network, diagnosis.witness.values[0].numpy()[None], relu)


def test_witnesses_meet_every_split_and_violate_the_condition():
    seen = Counter()
    for seed in range(26):
        random = np.random.default_rng(seed)
        cache = BoundCache(problem := random_problem(random), QUICK)
        for sub, state, _ in list(populated_leaves(random, problem, seed % 4))[-3:]:
            for number, goal in enumerate(cache.conditions(sub)):
                diagnosis = diagnose(cache, sub, number)
                assert bool(diagnosis.probes) == (cache.bounds(sub)[number].value <= 0)
                unsafe = [probe.layer for probe in diagnosis.probes if probe.safety is Safety.UNSAFE]
                assert diagnosis.critical == min(unsafe, default=None)
                if diagnosis.witness is None:
                    continue
                layers = replay(state, diagnosis)
                assert_allclose(np.hstack(layers)[0], torch.cat(diagnosis.witness.values), atol=1e-8)
                assert reference.belongs(problem, sub, layers, tolerance=1e-8)[0]
                assert reference.margins(goal, layers[-1])[0] <= 1e-8
                assert (diagnosis.counterexample is not None) == (diagnosis.critical == 0)
                seen[diagnosis.critical > 0, bool(sub.splits)] += 1
    assert len(seen) == 4, "real and spurious witnesses should occur, with and without splits"
    assert min(seen.values()) >= 3


def test_a_witness_is_found_inside_twelve_splits():
    random = np.random.default_rng(0)
    weight = random.normal(size=(24, 30))
    network = chain(dense(weight), ReLU(), dense(np.ones((1, 24))))
    problem = on_box(network, -np.ones(30), np.ones(30), condition([[1]], [1]))
    sub = SubProblem(splits=tuple(Side(Neuron(1, k), 0.0, k % 2 == 0) for k in range(12)))
    cache = BoundCache(problem)
    diagnosis = diagnose(cache, sub, 0)
    assert diagnosis.critical == 2
    assert reference.belongs(problem, sub, replay(cache.abstractions(sub), diagnosis), 1e-9)[0]


def test_a_proved_condition_is_not_probed():
    diagnosis = diagnose(BoundCache(shifted(worked_example(), 2)), SubProblem(), 0)
    assert (diagnosis.probes, diagnosis.critical, diagnosis.safety(5)) == ((), None, Safety.PROVED)


@pytest.mark.parametrize("seed", range(14))
def test_margins_that_were_seen_are_real(seed):
    problem, _, populated = random_tree(seed)
    cache = BoundCache(problem, QUICK)
    for sub, _, _ in populated[-1:]:
        true = np.array(reference.true_margins(problem, sub))
        assert (attack(cache, sub).margins >= true - 1e-4).all()
        assert (cache.try_minimisers(sub).margins >= true - 1e-4).all()


@pytest.mark.parametrize("seed", range(14))
def test_influences_bound_the_gradients_of_executions(seed):
    problem, _, populated = random_tree(seed)
    for _, state, layers in populated:
        row = problem.property.regions[0].conditions[0].rows[0]
        smooth = np.all([(layers[k] != 0).all(axis=1) for k in state.relaxations], axis=0)
        inputs = torch.tensor(layers[0][smooth], requires_grad=True)
        (gradients,) = torch.autograd.grad((problem.network(inputs) @ row).sum(), inputs)
        assert (gradients.abs() <= interval_gradients(state, row)[0] + 1e-9).all()


def test_a_counterexample_is_a_number_of_the_files_type_inside_the_box():
    problem = on_box(worked_example().network, [0.1, 0.1], [0.3, 0.3], condition([[1, 0]], [-1]))
    found = confirm(problem, 0, 0, np.array([0.3, -5]))
    assert found.inputs.tolist() == found.inputs.astype(np.float32).tolist()
    assert found.inputs == pytest.approx([0.3, 0.1])
    assert ((found.inputs >= 0.1) & (found.inputs <= 0.3)).all()
    assert found.outputs.tolist() == problem.network.original(found.inputs).tolist()


def test_both_original_files_must_confirm_a_counterexample():
    true = worked_example()
    misread_network = replace(chain(dense([[0, 0], [0, 0]], [0, 1])), original=true.network.original)
    unstated = replace(true.property, statement=None)
    misread_property = replace(shifted(true, -100).property, statement=true.property.statement)
    assert confirm(shifted(true, -100), 0, 0, np.zeros(2)) is not None
    assert confirm(Problem(misread_network, unstated), 0, 0, np.zeros(2)) is None
    assert confirm(Problem(true.network, misread_property), 0, 0, np.zeros(2)) is None


def test_the_closer_search_of_a_deep_network_goes_back_to_the_inputs(monkeypatch):
    """The pendulum's rate can end at −2.55. Scouts that cannot move leave that to the closer search."""
    monkeypatch.setattr(critical, "_SCOUTING_STEPS", [])
    network = find_sample("pendulum").problem().network
    problem = on_box(network, [0.6, -0.5], [1.2, 0.5], condition([[0, 1]], [2.5]))
    found = diagnose(BoundCache(problem, Search(starts=2, steps=20, step_size=0.2)), SubProblem(), 0)
    assert (len(found.probes), found.critical) == (13, 0)
    assert network.original(found.witness.values[0].numpy())[1] < -2.5
