from types import SimpleNamespace

import pytest

from tests.strategies import write_fragile
from zonoscope.engine.search.options import Tactic


@pytest.fixture(autouse=True)
def served(monkeypatch):
    """What the command hands to the server, which does not start here."""
    calls = []

    def serve(start, **keywords):
        moment = start.moment
        shown = {"trace": moment.trace, "sample": moment.sample, "unchecked": moment.unchecked}
        calls.append(SimpleNamespace(**vars(start), **shown, **keywords))

    monkeypatch.setattr("zonoscope.app.server.serving.serve", serve)
    return calls


@pytest.mark.parametrize("command", ["", "open", "--sample worked-example"])
def test_the_worked_example_is_the_default(zonoscope, served, command):
    assert zonoscope(command) == (0, "", "")
    (call,) = served
    assert call.sample == ("worked-example", None, None)
    assert (call.trace.fixes, call.tactic, call.port, call.browser) == (0, Tactic(), None, True)


def test_files_and_options_reach_the_server(zonoscope, served):
    zonoscope("net.onnx true.vnnlib --port 5011 --no-browser --strategy gradient --k 2 --beta 1 --seed 7")
    (call,) = served
    assert (call.trace.problem.name, call.trace.search.seed, call.sample) == ("net · true", 7, None)
    assert (call.tactic, call.port, call.browser) == (Tactic("gradient", 2, 1), 5011, False)


def test_a_sample_takes_a_digit_and_a_radius(zonoscope, served):
    zonoscope("--sample mnist-3x10 --digit 0 --radius 0.01")
    (call,) = served
    assert call.sample == ("mnist-3x10", 0, 0.01)
    assert "digit 0" in call.trace.problem.name


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("gone.onnx true.vnnlib", "file not found"),
        ("net.onnx", "property"),
        ("open net.onnx true.vnnlib true.vnnlib", "expected a network and a property"),
        ("net.onnx true.vnnlib --sample classifier", "cannot go with files"),
        ("--sample nothing", "worked-example"),
        ("--sample mnist-3x10 --digit 10", "digit is 10"),
        ("--radius 0.1", "no radius"),
        ("gone.zono", "file not found"),
        ("gone.zono --seed 1", "its own seed"),
        ("gone.zono lost.zono", "gone.zono: file not found"),
        ("gone.zono lost.zono --seed 2", "cannot go with files to compare"),
        ("gone.csv", "file not found"),
        ("--normalised", "goes with a network"),
        ("--course nowhere", "nowhere"),
        ("--allow-host class.example", "goes with --host"),
        ("--port 70000", "--port"),
        ("verfy net.onnx true.vnnlib", "verify"),
    ],
)
def test_bad_input_starts_no_server(zonoscope, served, command, cause):
    assert cause in zonoscope(command).refusal()
    assert not served


def test_a_trace_opens_unchecked_with_its_own_tactic(zonoscope, served):
    zonoscope("verify net.onnx true.vnnlib --strategy gradient --seed 7 --trace run.zono")
    for command in ("run.zono", "open run.zono --k 2", "net.onnx true.vnnlib"):
        zonoscope(command)
    assert [(call.trace.fixes, call.trace.search.seed, call.tactic, call.unchecked) for call in served] == [
        (4, 7, Tactic("gradient"), True),
        (4, 7, Tactic("gradient", k=2), True),
        (0, 0, Tactic(), False),
    ]


def test_traces_of_one_problem_and_results_of_batch_open_side_by_side(zonoscope, served, folder):
    for name, file, fixes in (("one", "true", 1), ("two", "true", 2), ("false", "false", 1)):
        zonoscope(
            f"verify net.onnx {file}.vnnlib --strategy gradient --max-fixes {fixes} --trace {name}.zono"
        )
    (folder / "list.csv").write_text("net.onnx,true.vnnlib,60", encoding="utf-8")
    zonoscope("batch list.csv --strategy deepz --out results.csv")
    assert "different problems" in zonoscope("one.zono false.zono").refusal()
    assert "not a result of batch" in zonoscope("list.csv").refusal()
    zonoscope("open one.zono two.zono")
    zonoscope("results.csv")
    traces, results = (call.compare for call in served)
    assert [(run.label, run.snapshot.fixes, run.unchecked) for run in traces.runs] == [
        ("one.zono", 1, True),
        ("two.zono", 2, True),
    ]
    assert [(table.rows[0].result, table.folder) for table in results.tables] == [
        ("unknown", folder / "results.traces")
    ]


def test_only_the_command_line_loads_a_users_strategy(zonoscope, served, folder):
    write_fragile(folder)
    zonoscope("verify net.onnx true.vnnlib --strategy fragile.py:Fragile --trace run.zono")
    for given in ("--k 2", "--strategy fragile.py:Fragile"):
        zonoscope(f"run.zono {given}")
    assert [call.tactic.strategy for call in served] == ["fragile.py:Fragile"] * 2
    assert [call.tactic.loaded for call in served] == [False, True]


@pytest.mark.parametrize(
    ("named", "page"),
    [
        ("", "learn"),
        ("--sample classifier", "debug"),
        ("net.onnx true.vnnlib", "debug"),
        ("--scene road", "tiler"),
    ],
)
def test_a_course_goes_with_anything_and_leads_if_it_is_alone(zonoscope, served, monkeypatch, named, page):
    monkeypatch.setattr("zonoscope.app.cli.starts.load_course", lambda folder: f"the course in {folder}")
    zonoscope(f"{named} --course week1")
    (call,) = served
    assert (call.course, call.page) == ("the course in week1", page)
