"""Every network of the public benchmarks, and of the cases made to be misread."""

import csv

import pytest

from tests.onnx_models import assert_agrees
from tests.shared_data import shared
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import load_network, load_problem


def test_every_competition_network_loads():
    paths = sorted(shared("vnncomp2021").glob("*/*.onnx"))
    assert paths
    for path in paths:
        assert_agrees(load_network(path), spread=0.5)


def test_every_input_case_loads_or_gives_its_error():
    folder = shared("input-cases")
    cases = list(csv.DictReader((folder / "cases.csv").read_text(encoding="utf-8").splitlines()))
    assert cases
    for case in cases:
        paths = folder / case["network"], folder / case["property"]
        if case["expected"].startswith("error:"):
            with pytest.raises(InputError, match=": .*" + case["expected"].removeprefix("error:")):
                load_problem(*paths)
        else:
            assert load_problem(*paths).network.depth > 1
            assert_agrees(load_network(paths[0]))
