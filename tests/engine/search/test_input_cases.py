"""Small problems that are built so that misreading a file flips the verdict."""

import csv
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.shared_data import shared
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify

# The time limit only turns a hang into a failure.
TIMEOUT = 60


def surprises(folder: Path, cases: list[dict[str, str]], tactic: Tactic) -> Iterator[str]:
    for case in cases:
        paths, expected = (folder / case["network"], folder / case["property"]), case["expected"]
        # A run that need not settle its case may go on for hundreds of fixes that show nothing more.
        options = Options(tactic, max_fixes=32 if expected.endswith("-or-unknown") else None, timeout=TIMEOUT)
        try:
            found = verify(load_problem(*paths), options).verdict.value
            as_expected = found in expected.split("-or-")
        except InputError as error:
            found = str(error).replace(paths[0].name, "").replace(paths[1].name, "")
            as_expected = expected.startswith("error:") and expected[6:].lower() in found.lower()
        if not as_expected:
            yield f"{case['name']}: expected {expected}, found {found}"


@pytest.mark.parametrize("strategy", ["auto", "gradient"])
def test_every_case_gives_its_expected_result(strategy):
    folder = shared("input-cases")
    with (folder / "cases.csv").open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    assert len(cases) >= 79
    assert list(surprises(folder, cases, Tactic(strategy))) == []


@pytest.mark.parametrize("name", ["model-cases", "real-exports"])
def test_every_kind_of_model_gets_its_verdict(name):
    with (shared(name) / "cases.csv").open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    assert len(cases) >= 60
    assert list(surprises(shared(name), cases, Tactic("auto"))) == []
