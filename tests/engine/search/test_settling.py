"""Abstractions that are called proved safe, against an exact MILP."""

from collections import Counter

import numpy as np
import torch

from tests import reference
from tests.random_problems import populated_leaves, random_problem, worked_example
from zonoscope.engine.diagnosis.critical import Safety, diagnose
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.search.settling import settle


def test_the_worked_example_takes_one_split_to_prove_a_1_safe():
    cache = BoundCache(worked_example())
    assert settle(cache, SubProblem(), 0, splits=0).safety(1) is Safety.LIKELY
    settled = settle(cache, SubProblem(), 0, splits=1)
    assert [settled.safety(layer) for layer in range(6)] == [Safety.PROVED] * 2 + [Safety.UNSAFE] * 4


def test_a_settled_critical_abstraction_is_the_first_whose_least_margin_is_not_positive(monkeypatch):
    monkeypatch.setattr("zonoscope.engine.diagnosis.critical._SCOUTING_STEPS", [])  # So that it misses some.
    seen = Counter()
    for seed in range(22):
        random = np.random.default_rng(seed)
        cache = BoundCache(problem := random_problem(random), Search(starts=1, steps=1))
        for sub, state, _ in list(populated_leaves(random, problem, seed % 3))[-2:]:
            before, after = diagnose(cache, sub, 0), settle(cache, sub, 0, splits=64)
            for probe in after.probes:
                least = reference.true_margins(problem, sub, relaxed=(state, probe.layer))[0]
                seen[probe.safety] += 1
                assert {Safety.PROVED: least > -1e-7, Safety.UNSAFE: least < 1e-7}.get(probe.safety, True)
            if after.critical != before.critical:
                seen["moved"] += 1
                assert cache.conditions(sub)[0].violated(after.witness.values[-1][None])
                assert torch.all(after.witness.symbols.abs() <= 1)
    assert min(seen[Safety.PROVED], seen[Safety.UNSAFE]) > 10
    assert seen["moved"] > 0
    assert seen[Safety.LIKELY] <= 2
