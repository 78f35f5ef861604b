"""The Debug page on networks with products, blocks and poles, and on properties of more than a box."""

import re
from dataclasses import replace

import numpy as np
import onnx
import pytest

from tests.app.tabs import Driver
from tests.onnx_models import build, model
from tests.random_problems import QUICK
from zonoscope.engine.formats.load import pose
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.forms.agreement import Agreement
from zonoscope.engine.forms.ranges import ranges_problem
from zonoscope.engine.forms.robustness import Robustness
from zonoscope.sample_models.catalogue import find_sample
from zonoscope.views.claim import claim, requirement
from zonoscope.views.debug.waterfall import BLOCK, OTHER_LAYERS, bars
from zonoscope.views.names import Names


def test_a_folded_time_step_shows_what_lies_inside_and_opens():
    with Driver(find_sample("pendulum").problem(), QUICK) as page:
        folded = page("select_neuron", 13, 1).html["graph"]
        assert re.findall(r'class="block transformer([^"]*)"', folded) == ["", " cause selected", ""]
        assert re.search("▸ time step 2[✓~]✕criticalroot cause", page.text("graph"))
        assert page.text("detail").startswith("x₁₄,₀ = x₁₃,₁\u00a0·\u00a0x₁₃,₀. A plane replaces it")
        assert page.plots["projection"]["names"] == page.plots["activation"]["names"] == ["x₁₃,₁", "x₁₃,₀"]
        assert re.search(r"relaxations: products.\d+%, ReLU.\d+%, Cos.\d+%, Sin.\d+%", page.text("waterfall"))

        opened = page("toggle_block").html["graph"]
        assert "▾ time step 2" in opened and opened.count('class="node"') == folded.count('class="node"') + 7
        assert page("toggle_block", 8).html["graph"] == folded
        assert "1 split" in page("apply").text("graph")


def test_a_better_candidate_is_pointed_out_and_a_step_of_a_softmax_says_so():
    with Driver(find_sample("transformer").problem(), QUICK) as page:
        page("select_neuron", 9, 15)
        assert "x₅,₃ instead would close both branches" in page.text("decision")
        assert "instead" not in page("select_neuron", 5, 3).text("decision")
        assert "It is one step of the softmax." in page.text("detail")


def test_a_deep_waterfall_is_short_and_each_row_is_the_sum_of_its_parts():
    body = "; ".join(f"h{k + 1} = {('Sin', 'Tanh')[k % 2]}(h{k})" for k in range(38)).replace("h0", "x")
    network = read_onnx(model(f"{body}; a = Softmax(h38); y = Mul(a, a)", x=(1, 2)))
    with Driver(ranges_problem(network, [(-2, 2)] * 2, "y0 < 9", "deep"), QUICK) as page:
        scene = page.store.gather()
    (block,) = scene.names.blocks
    unfolded = replace(scene, unfolded=frozenset({(OTHER_LAYERS,), (BLOCK, block.steps.start)}))
    assert len(network.activations) > 40 and len(list(bars(scene, scene.state, scene.bound))) == 8
    *rows, total = bars(unfolded, scene.state, scene.bound)
    assert len(rows) > 40
    assert sum(row.amount for row in rows if not row.label.startswith("▾")) == pytest.approx(total.amount)


def test_a_pole_is_said_in_a_sentence_and_drawn():
    network = read_onnx(model("a = Add(x, c); r = Reciprocal(a); t = Mul(r, x); y = Sin(t)", x=(1, 1), c=1.0))
    with Driver(ranges_problem(network, [(-2, 1)], "y0 < 1.5", "pole"), QUICK) as page:
        sentence = "The range of x₁,₀, −1 … 2, reaches 0, where the Reciprocal is infinite."
        assert sentence in page.text("why") and sentence in page.text("detail")
        assert page.html["graph"].count('class="sketch"') == 2, "the layers before the pole have outlines"
        assert np.isfinite(page.plots["activation"]["frame"]).all()
        assert "x₃,₀ has no finite range" in page("select_neuron", 3, 0).text("detail")


def test_constraints_on_inputs_read_as_conditions_on_the_inputs():
    text = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0", "Y_1"))
    text += "".join(f"(assert (<= X_{k} 1))(assert (>= X_{k} 0))" for k in (0, 1))
    text += "(assert (<= (+ X_0 X_1) 1.5))(assert (<= Y_0 Y_1))"
    problem = pose(read_onnx(model("y = Relu(x)", x=(1, 2))), read_vnnlib(text))
    names, (region,) = Names.of(problem), problem.property.regions
    assert claim(names, problem.property) == "y₀ > y₁, for every x in [0, 1]² where x₀ + x₁ ≤ 1.5"
    assert requirement(names, region.conditions[0]) == "y₀ > y₁ if x₀ + x₁ ≤ 1.5"


def test_two_networks_are_two_blocks_with_outputs_of_their_own():
    body = "a = MatMul(x, {}); b = Relu(a); c = MatMul(b, w); y = Relu(c)"
    networks = [read_onnx(model(body.format(first), x=(1, 2), v=(2, 2), w=(2, 2))) for first in "vw"]
    names = Names.of(problem := Agreement(((-1, 1),) * 2, 0.5, 0).problem(networks, "two"))
    assert sorted(map(names.block, names.blocks)) == ["network f", "network g"]
    assert requirement(names, problem.property.regions[0].conditions[0]) == "g.y₀ ≥ f.y₀ − 0.5"
    assert names.remarks == []


def test_each_of_two_networks_reads_the_input_and_feeds_the_end():
    body = "a = MatMul(x, {}); b = Relu(a); c = MatMul(b, w); d = Relu(c); y = MatMul(d, v)"
    networks = [read_onnx(model(body.format(first), x=(1, 2), v=(2, 2), w=(2, 2))) for first in "vw"]
    graph = Agreement(((-1, 1),) * 2, 0.5, 0).problem(networks, "two").network.step_graph
    assert (sorted(graph.predecessors(5)), sorted(graph.predecessors(9))) == ([0], [4, 8])


def test_a_ball_keeps_its_image_and_class_names_and_a_label_its_own_name():
    labelled = build("s = MatMul(x, w); y = ArgMax <axis = 1> (s)", x=(1, 64), w=(64, 2))
    labelled.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.INT64
    network = read_onnx(labelled.SerializeToString())
    form = Robustness((0.5,) * 64, 0.1, 1, class_names=("cat", "dog"), norm=2)
    problem = form.problem(network, "ball")
    names, conditions = Names.of(problem), problem.property.regions[0].conditions
    assert names.image and claim(names, problem.property).startswith("dog wins, for every image within L2")
    assert re.fullmatch(r"dog [>≥] cat if ‖x − c‖² ≤ 0.01", requirement(names, conditions[0]))
    assert names.given.output(0) == "label"
    assert names.remarks == ["The property's own terms add the Square on a₁ to the graph."]
