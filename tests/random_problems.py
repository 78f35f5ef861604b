"""Small problems on ReLU networks, written out or drawn from a seed, and random trees of fixes on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from hypothesis import Phase, given, settings, strategies
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor

from tests import reference
from zonoscope import sample_models
from zonoscope.engine.domains.abstractions import Abstractions
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.domains.forms import Array
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.graph.network import Network, Neuron, Node, assemble
from zonoscope.engine.ops import Activation, Concatenate, Dense, Linear, ReLU, Scale, Select, Sum
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Fix, Split, Tighten
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.search.options import AUTO, Options
from zonoscope.engine.search.verify import verify
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Condition, Property, Region

QUICK = Search(steps=30, step_size=0.06)
"""A search for witnesses that travels as far as the default one, in fewer steps."""


def for_seeds(count: int) -> Callable[[Callable[[int], None]], Callable[[], None]]:
    """Run a test on so many seeds. A failing one is not shrunk, as a smaller seed is no simpler."""
    drawn = given(strategies.integers(0, 2**32 - 1))
    return lambda test: settings(max_examples=count, phases=[Phase.generate])(drawn(test))


def worked_example() -> Problem:
    folder = Path(sample_models.__file__).parent / "data"
    return load_problem(folder / "worked_example.onnx", folder / "worked_example.vnnlib")


def tensor(values: ArrayLike) -> Tensor:
    return torch.from_numpy(np.asarray(values).astype(np.float64))


def dense(weight: ArrayLike, bias: ArrayLike | None = None) -> Dense:
    return Dense(tensor(weight), bias=None if bias is None else tensor(bias))


def chain(*operations: Dense | Activation) -> Network:
    """The operations one after the other. The first is dense."""
    nodes: list[Node] = []
    for number, operation in enumerate(operations):
        shape = (len(operation.weight),) if isinstance(operation, Dense) else nodes[-1].shape
        nodes.append(Node(f"node {number}", operation, (number,), shape))
    return assemble((operations[0].weight.shape[1],), nodes)


def condition(rows: ArrayLike, offsets: ArrayLike, strict: bool = False) -> Condition:
    return Condition(tensor(rows), tensor(offsets), torch.full((len(tensor(offsets)),), strict))


def on_box(network: Network, lower: ArrayLike, upper: ArrayLike, *conditions: Condition) -> Problem:
    return Problem(network, Property((Region(tensor(lower), tensor(upper), conditions),)))


def random_network(random: Generator, layers: int = 3, width: int = 4, skips: bool | None = None) -> Network:
    """Up to `layers` ReLU layers of up to `width` neurons. One in four has small integers, hence ties."""
    integers = random.random() < 0.25
    skips = random.random() < 0.5 if skips is None else skips
    sizes, nodes = [int(random.integers(1, 4))], []

    def numbers(*shape: int) -> Tensor:
        return tensor(random.integers(-2, 3, shape) if integers else random.normal(size=shape))

    def add(operation: Linear | Activation, size: int, *inputs: int) -> int:
        nodes.append(Node(f"node {len(nodes)}", operation, inputs, (size,)))
        sizes.append(size)
        return len(nodes)

    def affine(source: int, size: int) -> int:
        return add(Dense(numbers(size, sizes[source]), bias=numbers(size) / 2), size, source)

    last = 0
    for _ in range(random.integers(max(layers - 1, 1), layers + 1)):
        size, older = int(random.integers(2, width + 1)), int(random.integers(len(sizes)))
        last = add(ReLU(), size, affine(last, size))
        match random.integers(4) if skips else None:
            case 0:
                last = add(Sum(2), size, last, affine(older, size))
            case 1:
                last = add(Concatenate((size, sizes[older])), size + sizes[older], last, older)
            case 2:
                picks = Select(torch.from_numpy(random.integers(sizes[older], size=size)), sizes[older])
                branch = add(ReLU(), size, add(picks, size, older))
                last = add(Sum(2), size, add(Scale(numbers(size)), size, branch), last)
    last = affine(last, int(random.integers(1, 4)))
    if random.random() < 0.1:
        last = add(Sum(bias=tensor(random.normal(size=sizes[last]))), sizes[last], last)
        add(ReLU(), sizes[last], last)
    return assemble((sizes[0],), nodes)


def random_problem(random: Generator, network: Network | None = None, boxes: int = 2) -> Problem:
    """Up to `boxes` boxes, some with pinned inputs, each with one or two ANDs that come close to failing."""
    network = network or random_network(random)
    inputs, outputs = network.size(0), network.size(network.depth)
    regions = []
    for _ in range(random.integers(1, boxes + 1)):
        centre = random.integers(-2, 3, inputs) / 4
        radius = random.choice([0, 0.3, 1, 1.5], inputs, p=[0.15, 0.15, 0.4, 0.3])
        reached = reference.run(network, samples(random, centre - radius, centre + radius))[-1]
        conditions = []
        for _ in range(random.integers(1, 3)):
            rows = random.normal(size=(random.choice([1, 1, 2, 3]), outputs))
            values = reached @ rows.T
            largest = (values - values.mean(axis=0)).max(axis=1)
            room = (np.ptp(largest) + 0.1) * random.choice([-0.002, 0.004, 0.01, 0.03, 0.1])
            conditions.append(condition(rows, room - values.mean(axis=0) - largest.min()))
        regions.append(Region(tensor(centre - radius), tensor(centre + radius), tuple(conditions)))
    return Problem(network, Property(tuple(regions)))


def on_a_narrow_box(random: Generator, distance: float = 1) -> Problem:
    """A box that is at most some dozens of floats wide, or lies around 0 if `distance` is 0."""
    network = random_network(random)
    centre = random.normal(size=network.size(0)) * distance
    radius = random.choice([0, 1e-16, 1e-14], len(centre))
    goal = condition(random.normal(size=(2, network.size(network.depth))), random.normal(size=2))
    return on_box(network, centre - radius, centre + radius, goal)


def with_offsets_that_cancel(random: Generator, least_bits: int) -> Problem:
    """The box is moved far from 0, and the first biases move it back, to within their rounding."""
    problem = random_problem(random, random_network(random, skips=False), boxes=1)
    network, region = problem.network, problem.property.regions[0]
    shift = tensor(random.normal(size=network.size(0)) * 2.0 ** random.integers(least_bits, 52))
    first = network.nodes[0].operation
    first = replace(network.nodes[0], operation=Dense(first.weight, bias=first.bias - first.weight @ shift))
    network = replace(network, nodes=(first, *network.nodes[1:]))
    return on_box(network, region.lower + shift, region.upper + shift, *region.conditions)


def with_wild_weights(random: Generator, problem: Problem) -> Problem:
    """Each weight and bias times a power of ten of its own."""
    spread = random.choice([8, 40, 250])

    def wild(values: Tensor) -> Tensor:
        return values * tensor(10.0 ** random.integers(-spread, spread, values.shape))

    nodes = (
        replace(node, operation=Dense(wild(node.operation.weight), bias=wild(node.operation.bias)))
        if isinstance(node.operation, Dense)
        else node
        for node in problem.network.nodes
    )
    return Problem(replace(problem.network, nodes=tuple(nodes)), problem.property)


def shifted(problem: Problem, by: float) -> Problem:
    """The problem with every margin raised `by` so much."""
    regions = (
        replace(region, conditions=tuple(replace(c, offsets=c.offsets + by) for c in region.conditions))
        for region in problem.property.regions
    )
    return Problem(problem.network, Property(tuple(regions)))


def samples(random: Generator, lower: Array, upper: Array, count: int = 200) -> Array:
    """Inputs [count, inputs] in a box, many of them on its faces and corners."""
    shares = random.uniform(-0.3, 1.3, (count, len(lower))).clip(0, 1)
    return (lower * (1 - shares) + upper * shares).clip(lower, upper)


def random_fix(random: Generator, state: Abstractions) -> Fix | None:
    """A split of one or two neurons of any layers, or a bisection off the middle."""
    neurons = [
        Neuron(layer, position)
        for layer in state.relaxations
        for position in state.splittable(layer).tolist()
    ]
    if neurons and random.random() < 0.8:
        picks = random.permutation(len(neurons))[: random.choice([1, 1, 2])]
        return Fix.of([Split.at_best(state, neurons[k].layer, [neurons[k].position])[0] for k in picks])
    if not len(state.free):
        return None
    position, share = int(random.choice(state.free.numpy())), random.uniform(0.2, 0.8)
    lower, upper = float(state.lower[position]), float(state.upper[position])
    at = lower * (1 - share) + upper * share
    return Split(0, position, at) if lower < at < upper else None


def random_leaves(random: Generator, problem: Problem, fixes: int = 5) -> dict[SubProblem, Abstractions]:
    """The leaves, empty ones included, of a tree of random fixes on the last box. It tends to be deep."""
    root = SubProblem(len(problem.property.regions) - 1)
    leaves = {root: DEEPZ.propagate(problem, root)}
    for _ in range(fixes):
        recent = [sub for sub, state in leaves.items() if not state.empty][-2:]
        sub = recent[random.integers(len(recent))]
        if fix := random_fix(random, leaves[sub]):
            fix.check(leaves.pop(sub))
            for branch in random.permutation(fix.branches).tolist():
                leaves[fix.apply(sub, branch)] = DEEPZ.propagate(problem, fix.apply(sub, branch))
    return leaves


Populated = tuple[SubProblem, Abstractions, Sequence[Array]]


def populated(
    random: Generator, problem: Problem, leaves: dict[SubProblem, Abstractions]
) -> Iterator[Populated]:
    """Those leaves that hold some sampled executions, each with the layers of the executions."""
    for sub, state in leaves.items():
        layers = reference.run(problem.network, samples(random, *reference.box(problem, sub)))
        if (inside := reference.belongs(problem, sub, layers)).any():
            assert not state.empty
            yield sub, state, [layer[inside] for layer in layers]


def populated_leaves(random: Generator, problem: Problem, fixes: int = 5) -> Iterator[Populated]:
    return populated(random, problem, random_leaves(random, problem, fixes))


class Tree(NamedTuple):
    problem: Problem
    leaves: dict[SubProblem, Abstractions]
    populated: list[Populated]


@cache
def random_tree(seed: int) -> Tree:
    """Growing a tree takes longer than most checks of it, so tests share these. They must not change them."""
    random = np.random.default_rng(seed)
    leaves = random_leaves(random, problem := random_problem(random), 6)
    return Tree(problem, leaves, list(populated(random, problem, leaves)))


def with_many_inputs(random: Generator, problem: Problem, inputs: int = 40) -> Problem:
    """The first box as the image of a box of many inputs, which bisection would get nowhere with."""
    network, region = problem.network, problem.property.regions[0]
    lower, upper = region.lower.numpy(), region.upper.numpy()
    mixing = random.normal(size=(len(lower), inputs))
    mixing *= ((upper - lower) / 2 / np.abs(mixing).sum(axis=1))[:, None]
    first = Node("mixing", dense(mixing, (lower + upper) / 2), (0,), (len(lower),))
    rest = (replace(node, inputs=tuple(source + 1 for source in node.inputs)) for node in network.nodes)
    return on_box(assemble((inputs,), [first, *rest]), -np.ones(inputs), np.ones(inputs), *region.conditions)


def tightened_subproblems(random: Generator, cache: BoundCache, fixes: int = 5) -> list[SubProblem]:
    """The tightened nodes of a random tree of all three kinds of fix on the last box."""
    leaves, made = [SubProblem(len(cache.problem.property.regions) - 1)], []
    for number in range(fixes):
        sub = leaves.pop(-min(len(leaves), int(random.integers(1, 3))))
        tighten = random.random() < (0.25 if sub.tightenings else 0.7) or (number == 2 and not made)
        fix = None if tighten else random_fix(random, cache.abstractions(sub))
        fix = fix or Tighten()
        branches = [fix.apply(sub, branch) for branch in random.permutation(fix.branches).tolist()]
        made += [branch for branch in branches if branch.tightenings]
        leaves += [branch for branch in branches if not cache.abstractions(branch).empty]
    return made


def laborious(inputs: int, activation: Activation | None = None, widths=None, room: float = 0.02) -> Problem:
    """A property that takes many fixes. A real input has the margin `room`, and none has 0.0005 less."""
    return shifted(
        _barely_false(inputs, activation or ReLU(), widths or ((24, 24) if inputs < 9 else (24,))), room
    )


@cache
def _barely_false(inputs: int, activation: Activation, widths: tuple[int, ...]) -> Problem:
    random, steps = np.random.default_rng(1), []
    for before, after in pairwise([inputs, *widths]):
        steps += (
            dense(random.normal(size=(after, before)) / before**0.5, random.normal(size=after) / 4),
            activation,
        )
    network = chain(*steps, dense(random.normal(size=(2, widths[-1]))))
    goals = condition([[1, 0]], [0]), condition([[-1, 1], [0, -1]], [3, 3])
    problem = shifted(on_box(network, -np.ones(inputs), np.ones(inputs), *goals), -1000)
    least = 0.0
    while found := verify(shifted(problem, 0.0005 - least), Options(AUTO)).counterexample:
        least = float(
            problem.property.regions[0].conditions[found.condition].margin(tensor(found.outputs[None]))
        )
    return shifted(problem, -least)
