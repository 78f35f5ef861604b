"""The engine against the plain forward DeepZ that its speed is compared with."""

import pytest

from benchmarks.diagnosis import forward_deepz, measure
from tests.random_problems import worked_example
from tests.shared_data import shared
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.instances import read_instances
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.proofs.bound_cache import BoundCache


def test_both_sides_of_the_comparison_solve_the_worked_example():
    _, bounds, diagnosis = measure(worked_example())
    assert bounds == pytest.approx((-1.9375, -1.9375))
    assert diagnosis.critical == 2


@pytest.mark.parametrize("folder", ["cifar10_resnet", "eran", "mnistfc", "oval21"])
def test_backward_passes_give_the_bounds_of_forward_deepz(folder):
    instance = read_instances(shared(f"vnncomp2021/{folder}/instances.csv"))[0]
    problem = load_problem(instance.network_path, instance.property_path)
    bounds = [bound.value for bound in BoundCache(problem).bounds(SubProblem())]
    assert bounds == pytest.approx(forward_deepz(problem), abs=1e-5)
