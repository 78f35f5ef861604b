"""The commands on other processes. Each takes seconds to start, so the tests share two Dask workers."""

import csv
import shutil
import socket
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import onnx
import psutil
import pytest

from tests import classifiers, scenes
from tests.dask_cluster import DaskCluster
from tests.onnx_models import model
from tests.tilings import assert_same
from zonoscope.app.cli import journal, shared_search
from zonoscope.engine import load_trace, save_network
from zonoscope.engine.errors import Interrupted
from zonoscope.engine.search.auto import boxes
from zonoscope.engine.search.auto import run as auto_run
from zonoscope.engine.tiler import result_file
from zonoscope.engine.tiler.storage import load_tiling
from zonoscope.engine.workers import Supply, Task, cluster, local, open_pool, pool
from zonoscope.engine.workers.code import Code

ROWS = (
    "net.onnx,true.vnnlib",
    "split.onnx,false.vnnlib",
    "gone.onnx,true.vnnlib",
    "true.vnnlib,true.vnnlib",
    "split.onnx,true.vnnlib",
    "net.onnx,true.vnnlib,1e-9",
    *["net.onnx,false.vnnlib", "net.onnx,true.vnnlib"] * 3,
)
RESULTS = ["unsat", "sat", "error", "error", "unsat", "timeout", *["sat", "unsat"] * 3]
BATCH = "batch list.csv --strategy gradient --steps 20 --traces --out"
TRUE, FALSE = 114.6, 114.4
TILE = "tile own_scene.py:Own --network bars.onnx --gap 0.004 --out"


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("elsewhere")) as running:
        running.add_workers(2, threads=2)
        yield running


@pytest.fixture(autouse=True)
def files(folder, monkeypatch):
    """A network with a side file, and a scene that imports the module beside it."""
    model = onnx.load(folder / "net.onnx")
    onnx.save(model, folder / "split.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    assert (folder / "weights").exists()
    (folder / "list.csv").write_text("\n".join(ROWS), encoding="utf-8")
    (folder / "bars.onnx").write_bytes(scenes.linear_network(np.eye(2)).original.onnx)
    shutil.copy(scenes.__file__, folder / "own_parts.py")
    (folder / "own_scene.py").write_text("from own_parts import Bars as Own", encoding="utf-8")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("own_parts", None)


@pytest.fixture
def submitted(monkeypatch):
    """Give it a function, to be told of each call that is sent to a worker: its address and its arguments."""

    def listen(listener):
        def submit(member, function, *arguments):
            future = send(member, function, *arguments)
            with turn:
                listener(member._address, function, *arguments)
            return future

        send, turn = cluster._Member._submit, threading.Lock()
        monkeypatch.setattr(cluster._Member, "_submit", submit)

    return listen


@pytest.fixture
def killing(dask, submitted):
    """The first worker to be given a third task has finished one at least, and dies with one in hand."""
    tasks, killed = Counter(), []

    def kill(address, function, *_):
        tasks[address] += function is not Supply
        if tasks[address] == 3 and not killed:
            killed.append(address)
            dask.kill(address)

    submitted(kill)
    return killed


def table(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


def assert_as_local(zonoscope):
    assert zonoscope(f"{BATCH} here.csv").status == 0
    assert table("there.csv") == table("here.csv")
    assert [row["result"] for row in table("there.csv")] == RESULTS
    numbers = [number for number, result in enumerate(RESULTS, start=1) if result != "error"]
    assert sorted(int(file.stem) for file in Path("there.traces").iterdir()) == numbers
    for number in numbers:
        here, there = (load_trace(f"{stem}.traces/{number}.zono").trace for stem in ("here", "there"))
        assert (there.problem.name, there.fixes) == (here.problem.name, here.fixes)


def test_tile_on_a_cluster_that_cannot_see_the_files(zonoscope, dask, submitted):
    assert zonoscope(f"{TILE} here.nc").status == 0
    submitted(lambda *_: [file.unlink() for file in Path().glob("own_*.py")])
    assert zonoscope(f"{TILE} there.nc --scheduler {dask.address}").status == 0
    assert not Path("own_scene.py").exists()
    assert_same(load_tiling("there.nc"), load_tiling("here.nc"))


@pytest.fixture
def laborious(monkeypatch):
    """Give it a threshold for Y_0. The run is shared from its first branches on."""
    monkeypatch.setattr(shared_search, "SECONDS_ALONE", 0)
    layers = "g = Gemm(x, w, b); r = Relu(g); h = Gemm(r, v); q = Relu(h); y = Gemm(q, u)"
    Path("hard.onnx").write_bytes(model(layers, (1, 5), w=(5, 30), b=(30,), v=(30, 30), u=(30, 1)))

    def command(threshold):
        declared = "".join(f"(declare-const X_{k} Real)(assert (<= -1 X_{k} 1))" for k in range(5))
        text = f"(declare-const Y_0 Real){declared}(assert (>= Y_0 {threshold}))"
        Path("hard.vnnlib").write_text(text, encoding="utf-8")
        return "verify hard.onnx hard.vnnlib --json --trace hard.zono"

    return command


def test_verify_shares_one_search_among_the_workers(zonoscope, dask, submitted, laborious):
    used = set()
    submitted(lambda address, *_: used.add(address))
    here = zonoscope(command := laborious(TRUE)).json()
    there = zonoscope(f"{command} --scheduler {dask.address}").json()
    assert (there["result"], here["result"], used) == ("unsat", "unsat", set(dask.workers))
    assert zonoscope("check hard.zono --json").json()["fixes"] == there["fixes"] > 60
    assert zonoscope(f"{command} --scheduler {dask.address} --max-fixes 51").json()["fixes"] == 51
    assert "strategy auto" in zonoscope(f"{command} --scheduler {dask.address} --strategy surgeon").refusal()


def test_a_workers_counterexample_comes_back(zonoscope, dask, laborious, monkeypatch):
    for name in ("sample", "attack_node"):
        monkeypatch.setattr(auto_run, name, lambda *_: None)
    monkeypatch.setattr(boxes, "try_inputs", lambda _, __, inputs: (np.ones((len(inputs), 1)), None))
    assert zonoscope(f"{laborious(FALSE)} --scheduler {dask.address}").json()["result"] == "sat"
    assert load_trace("hard.zono").trace.refutation.node > 1
    assert zonoscope("check hard.zono --json").json()["result"] == "sat"


@pytest.fixture
def suspend(dask, monkeypatch):
    """Give it a worker's address. Its process stays connected, and says nothing until the test ends."""
    monkeypatch.setattr(pool, "_PATIENCE", 2.0)
    stopped = []
    yield lambda address: stopped.append(psutil.Process(dask.workers[address].pid)) or stopped[-1].suspend()
    for process in stopped:
        process.resume()


def test_batch_on_a_cluster_with_a_worker_that_stops_answering(zonoscope, dask, suspend, submitted):
    first, _ = dask.workers
    stopping = {first}
    submitted(lambda address, *_: address in stopping and suspend(stopping.pop()))
    ran = zonoscope(f"{BATCH} there.csv --scheduler {dask.address}")
    assert ran.status == 0 and f"the worker at {first} has not answered for 2 s" in ran.err
    assert_as_local(zonoscope)


def test_tile_ends_and_keeps_its_file_if_no_worker_answers(zonoscope, dask, suspend, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_ANSWER", 1.0)
    monkeypatch.setattr(pool, "_PATIENCE", 1.0)
    for address in dask.workers:
        suspend(address)
    ran = zonoscope(f"{TILE} there.nc --scheduler {dask.address}")
    assert ran.status == 2 and ran.err.endswith("has stopped answering\n")
    assert not load_tiling("there.nc").complete


def test_batch_on_a_cluster_that_loses_a_worker(zonoscope, dask, killing):
    assert zonoscope(f"{BATCH} there.csv --scheduler {dask.address}").status == 0
    assert killing
    assert_as_local(zonoscope)


def test_batch_resumes_on_a_cluster_and_sends_each_file_once(zonoscope, dask, submitted, monkeypatch):
    def add(self, number, key, finished):
        record(self, number, key, finished)
        if finished.row.result != "error" and next(recorded) == 2:
            raise KeyboardInterrupt

    command, record, recorded = f"{BATCH} there.csv --scheduler {dask.address}", journal.Journal.add, count(1)
    monkeypatch.setattr(journal.Journal, "add", add)
    assert zonoscope(command).status == 130
    calls = []
    submitted(lambda *call: calls.append(call))
    assert "resuming: 2 of the 12 rows" in zonoscope(command).err
    supplies = [call for call in calls if call[1] is Supply]
    assert len(set(supplies)) == len(supplies) and len(calls) - len(supplies) == 9
    assert_as_local(zonoscope)


def test_tile_resumes_on_a_cluster(zonoscope, dask, monkeypatch):
    def interrupt(_, tiling):
        if tiling.done:
            raise KeyboardInterrupt

    command = f"{TILE} there.nc --scheduler {dask.address}"
    with monkeypatch.context() as patch:
        patch.setattr(result_file.ResultFile, "keep", interrupt)
        assert zonoscope(command).status == 130
    assert load_tiling("there.nc").done and not load_tiling("there.nc").complete
    assert zonoscope(command).status == zonoscope(f"{TILE} here.nc").status == 0
    assert_same(load_tiling("there.nc"), load_tiling("here.nc"))


def test_a_worker_drops_work_that_nobody_waits_for(dask, folder):
    source = (
        "import time, torch\n"
        "def wait(_, file, checkpoint):\n"
        "    file.write_text(str(torch.get_num_threads()))\n"
        "    try:\n"
        "        while True:\n"
        "            checkpoint()\n"
        "            time.sleep(0.01)\n"
        "    finally:\n"
        "        file.rename(file.with_name('ended'))\n"
    )
    code = Code("endless:wait", (("modules/endless.py", source.encode()),))
    code.install()
    import endless

    def until_started():
        if (folder / "started").exists():
            raise Interrupted

    with closing(open_pool(1, dask.address)) as workers, pytest.raises(Interrupted):
        install = Supply.of(Code.install, code)
        next(workers.run([Task(endless.wait, (install,), folder / "started")], until_started))
    deadline = time.monotonic() + 60
    while not (folder / "ended").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert (folder / "ended").read_text(encoding="utf-8") == "1"


def test_batch_and_tile_on_a_local_process_that_replaces_a_dead_and_a_stuck_one(zonoscope, monkeypatch):
    """There is one at a time, and it serves both commands. Two in turn fail at their first row."""

    def call(process, *request):
        called.append(process)
        if len(called) == 1:
            process.end()
        elif len(called) == 2:
            psutil.Process(process._process.pid).suspend()
            monkeypatch.setattr(pool, "_PATIENCE", 0.2)
        return send(process, *request)

    def dismiss(process):
        monkeypatch.setattr(pool, "_PATIENCE", patience)
        give_up(process)

    called, send, give_up, patience = [], local._Process.call, local._Process.dismiss, pool._PATIENCE
    monkeypatch.setattr(local._Process, "dismiss", dismiss)
    monkeypatch.setattr(local._Process, "call", call)
    with closing(local.Processes(1)) as crew:
        lent = SimpleNamespace(workers=crew.workers, close=Mock())
        monkeypatch.setattr(pool, "Processes", lambda jobs: lent)
        ran = zonoscope(f"{BATCH} there.csv --jobs 2")
        assert ran.status == 0 and f"{called[1].name} has not answered" in ran.err
        rows = len(called)
        assert zonoscope(f"{TILE} there.nc --jobs 2")[::2] == (0, "")
    assert len(set(called)) == 3 and len(called) > rows and lent.close.call_count == 2
    assert_as_local(zonoscope)
    assert zonoscope(f"{TILE} here.nc").status == 0
    assert_same(load_tiling("there.nc"), load_tiling("here.nc"))


@pytest.mark.parametrize("command", [f"{BATCH} kept.csv", "tile road"])
def test_no_cluster_is_bad_input_and_loses_nothing(zonoscope, monkeypatch, command):
    Path("kept.csv").write_bytes(earlier := b"network,property,result,seconds,fixes,message\nn,p,sat,1,0,")
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        command += f" --scheduler tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "no Dask scheduler can be reached at tcp://127.0.0.1" in zonoscope(command).refusal()
        assert "one of them" in zonoscope(f"{command} --jobs 2").refusal()
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install distributed" in zonoscope(command).refusal()
    assert Path("kept.csv").read_bytes() == earlier


def test_evaluate_on_a_cluster_finds_what_it_finds_here(zonoscope, dask):
    save_network(classifiers.network(), "a.onnx")
    np.savez("set.npz", *classifiers.examples())
    command = "evaluate a.onnx set.npz --radius 0.1,0.25 --strategy deepz,gradient --max-fixes 2 --json"
    here, there = zonoscope(command).json(), zonoscope(f"{command} --scheduler {dask.address}").json()
    assert here["results"] == there["results"] and here["results"][0] != here["results"][1]
