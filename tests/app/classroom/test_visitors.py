import asyncio
import gc
import gzip
import io
import threading
import weakref
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest
from PIL import Image

from tests.app.classroom.rooms import classroom, eventually, scenario
from tests.onnx_models import build, model
from tests.random_problems import QUICK, worked_example
from tests.scenes import Simulator, linear_network
from tests.students import Refused, Screen
from zonoscope.app.pages.tiler import atlas
from zonoscope.app.pages.tiler.state import TilerStart
from zonoscope.app.quotas.turns import give_way, rest
from zonoscope.app.session import actions
from zonoscope.app.session.worker import Order
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine import load_strategy
from zonoscope.engine.formats.vnnlib import write_vnnlib
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.traces import read_trace, trace_bytes


def endless(check_cancelled):
    while True:
        check_cancelled()


async def fixes(screen):
    return read_trace(await screen.download("trace")).trace.fixes


@scenario
async def test_no_visitor_reaches_anothers_tab_or_kept_work(monkeypatch, tmp_path):
    monkeypatch.setenv("ZONOSCOPE_HOME", str(tmp_path))
    async with classroom(closed_seconds=0) as room:
        first = await (await room.screen())("step")
        work = room.tab(first).debug.state.moment.work
        second = await (await room.student()).open(first.key, again=True)
        assert second.key != first.key
        assert await fixes(second) == 0
        await first.close()
        await eventually(lambda: room.tab(first) is None)

        assert (await second.student.open()).text("offer") == ""
        assert "Recent work" not in (await second("show_open")).text("dialog")
        assert (await second("restore", work)).errors == ["that work is no longer kept"]
        again = await first.student.open()
        assert "Unsaved work was kept" in again.text("offer")
        assert [await fixes(await again("restore", work)), await fixes(second)] == [1, 0]
    assert not list(tmp_path.iterdir())  # The teacher's own work is neither shown nor pushed out.


@scenario
async def test_a_students_ticks_outlast_the_tab_and_are_nobody_elses():
    async with classroom(closed_seconds=0) as room:
        first = await (await room.screen())("start_lesson", "2-relu")
        await first("move_in_lesson", "lower", -1)
        await first.close()
        await eventually(lambda: room.tab(first) is None)
        for screen, ticked in ((await first.student.open(), True), (await room.screen(), False)):
            assert ("✓ Done" in (await screen("start_lesson", "2-relu", 1)).text("learn-guide")) == ticked


@scenario
async def test_a_reload_or_a_dropped_link_finds_the_same_tab():
    async with classroom(tabs=1) as room:
        first = await (await room.screen())("step")
        await first.close()
        reloaded = await first.student.open(first.key)
        back = await first.student.open(first.key, again=True)  # The server has noticed no drop.
        await reloaded.until(lambda: False)
        assert (reloaded.key, back.key, await fixes(back)) == (first.key, first.key, 1)
        assert await fixes(await back("undo")) == 0


@scenario
async def test_a_closed_tab_frees_its_threads_memory_and_files_and_a_dropped_one_waits():
    async with classroom(closed_seconds=0) as room:
        dropped, before = await room.screen(), set(threading.enumerate())
        closed = await (await room.screen())("step")
        await closed.upload("a.txt", b"1")
        tab = room.tab(closed)
        tab.debug.worker.order(Order(endless, "Checking"))
        tab.compare._runner.start(endless)
        file, held = (
            tab.uploads.path("a.txt"),
            [weakref.ref(it) for it in (tab, tab.debug.state.cache.store)],
        )
        assert file.exists()
        del tab
        await dropped.close(None)
        await closed.close()
        await eventually(
            lambda: not any("zonoscope" in it.name for it in set(threading.enumerate()) - before)
        )
        gc.collect()
        assert ([ref() for ref in held], file.exists()) == ([None, None], False)
        assert room.tab(dropped) is not None


@scenario
async def test_tabs_are_limited_and_a_waiting_one_makes_room():
    async with classroom(tabs=1, class_tabs=2) as room:
        first, second = await room.screen(), await room.screen()
        assert "the most. Close one" in (await first.student.open()).refusal
        assert "is full" in (await room.screen()).refusal
        await second.close(None)
        await eventually(lambda: any(it._expiries for it in room.policy._visitors.values()))
        assert "Not proved" in (await room.screen()).text("verdict")


@scenario
async def test_an_endless_job_holds_up_nobody_and_is_stopped_at_its_limit():
    async with classroom(orders=3, message_bytes=1000) as room:
        busy = await room.screen()
        worker = room.tab(busy).debug.worker
        worker.order(Order(endless, "Checking"))
        assert await fixes(await (await room.screen())("step")) == 1
        for _ in range(3):
            busy.send("undo")
        await busy.until(lambda: busy.errors)
        assert (worker.activity, busy.errors) == (
            "Checking",
            ["3 of your requests are still waiting: let them finish"],
        )
        worker._share.limits = replace(worker._share.limits, job_seconds=0.01)
        await busy.until(lambda: len(busy.errors) > 1)
        assert "has stopped: a job on this classroom server may compute for 0.01 s" in busy.errors[1]
        assert "takes 1,000 characters" in (await busy("follow_link", "x" * 1000)).errors[-1]


@scenario
async def test_a_visitor_saves_one_file_at_a_time_and_it_ends_with_its_request(monkeypatch):
    began, ended = threading.Event(), threading.Event()

    def slow(tab):
        began.set()
        try:
            endless(give_way)
        finally:
            ended.set()

    monkeypatch.setitem(DOWNLOADS, "tiling", slow)
    async with classroom() as room:
        screen, other = await room.screen(), await room.screen()
        request = asyncio.create_task(screen.download("tiling"))
        await eventually(began.is_set)
        with pytest.raises(Refused, match="still being made"):
            await screen.download("trace")
        assert await fixes(other) == 0
        request.cancel()
        await screen.close()
        await eventually(ended.is_set)


def zipped(size):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zonoscope-trace.json", bytes(size))
    return stream.getvalue()


@scenario
async def test_uploads_are_limited_as_they_are_sent_and_unpacked():
    Image.new("L", (20, 20)).save(image := io.BytesIO(), "PNG")
    async with classroom(file_bytes=1000, upload_bytes=1500, files=3, pixels=399) as room:
        screen = await room.screen()
        twin = await screen.student.open()

        async def refusal(name, data, at=screen):
            try:
                return await at.upload(name, data)
            except Refused as refused:
                return str(refused)

        assert "this classroom server takes" in await refusal("big.txt", bytes(1001))
        assert "unpacked, it passes the limit" in await refusal("a.gz", gzip.compress(bytes(1001)))
        assert "it unpacks to" in await refusal("a.zono", zipped(1001))
        assert "it unpacks to" in await refusal("a.zono.gz", gzip.compress(zipped(1001)))
        assert "has 400 pixels" in await refusal("a.png", image.getvalue())
        assert [await refusal("a.txt", bytes(1000)) for _ in range(2)] == [None, None]
        assert "close a tab" in await refusal("b.txt", bytes(501), twin)
        assert [await refusal(name, b"1", twin) for name in "bc"] == [None, None]
        assert "keeps 3 files" in await refusal("d", b"1")
        assert await refusal("b.txt", bytes(1000), await room.screen()) is None


@scenario
async def test_a_small_file_of_a_large_problem_is_refused():
    wide = model("y = Concat<axis=1>(x, x, x)", x=(1, 40))
    trace = trace_bytes(ProofTree(worked_example(), replace(QUICK, starts=33)))
    rows = "".join(f"(and (<= Y_0 {-k}))" for k in range(60))
    boxes = "".join(f"(declare-const X_{k} Real)(assert (<= 0 X_{k} 1))" for k in range(2))
    many = f"{boxes}(declare-const Y_0 Real)(declare-const Y_1 Real)(assert (or {rows}))".encode()
    async with classroom(values=100, numbers=100, typed=6) as room:
        screen = await (await room.screen())("edit_property")
        assert "takes 6 characters" in (await screen("edit_draft", {"conditions": "y0 > y1"})).text("dialog")
        assert "values in its layers" in (await screen.drop({"wide.onnx": wide})).text("dialog")
        assert "has 33 starts" in (await screen.drop({"a.zono": trace})).text("dialog")
        await screen.drop({"small.onnx": worked_example().network.original.onnx, "many.vnnlib": many})
        assert "the property has 124 numbers" in screen.text("dialog")
        assert "has 33 starts" in (await screen.drop({"a.zono": trace, "b.zono": trace})).errors[-1]


@scenario
async def test_no_file_of_the_servers_is_read_or_named(tmp_path, monkeypatch):
    secret = tmp_path / "secret.bin"
    secret.write_bytes(np.ones(4, np.float32).tobytes())
    monkeypatch.chdir(tmp_path)

    def naming(location):
        network = build("y = Add(x, w)", w=np.zeros(4, np.float32))
        (tensor,) = network.graph.initializer
        for field in ("raw_data", "float_data"):
            tensor.ClearField(field)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=location)
        return network.SerializeToString()

    def fail(tab):
        raise OSError(f"{secret} is locked")

    monkeypatch.setitem(actions.ACTIONS, "fail", fail)
    async with classroom() as room:
        screen = await room.screen()
        for location, cause in (
            (str(secret), "outside the model's folder"),
            ("../" * 20 + str(secret.relative_to(secret.anchor)), "outside the model's folder"),
            (secret.name, "is missing"),
            ("x" * 300, "the side file"),
        ):
            await screen.drop({"net.onnx": naming(location)})
            assert cause in screen.text("dialog")
            assert "zonoscope-class" not in screen.html["dialog"]
        for name in (str(secret), f"../../../../{secret.name}"):
            assert "did not arrive" in (await screen("take_files", name)).text("dialog")
        assert (await screen.student.fetch("/static/%2e%2e/server.py")).code == 403
        assert "secret" not in (await screen("fail")).errors[-1]
        assert "OSError" in screen.errors[-1]


@scenario
async def test_each_tab_has_its_own_object_of_a_users_strategy(tmp_path):
    (file := tmp_path / "counting.py").write_text(
        "from zonoscope.engine import Strategy\n"
        "class Counting(Strategy):\n"
        "    calls = 0\n"
        "    def score(self, node):\n"
        "        self.calls += 1\n"
        "        return [0] * len(node.fixes)\n",
        encoding="utf-8",
    )
    async with classroom({"tactic": Tactic(load_strategy(f"{file}:Counting"))}) as room:
        first = await room.screen()
        screens = await first("step"), await first.student.open(first.key), await room.screen()
        objects = [room.tab(screen).debug.state.tactic.own.code.load() for screen in screens]
        assert len(set(map(id, objects))) == 3
        assert objects[0].calls > objects[2].calls


@scenario
async def test_a_class_computes_each_map_once_and_another_tab_takes_over(monkeypatch):
    scene, network, run_tiles = Simulator(), linear_network([[1, 0]]), atlas.run_tiles
    finished, held, go = [], threading.Event(), threading.Event()

    def counted(scene, network, plan, resume, check_cancelled):
        for tiling in run_tiles(scene, network, plan, resume, check_cancelled):
            yield tiling
            while plan.cell == (0.1, 0.1) and not go.is_set():
                held.set()
                rest(0.01)
                check_cancelled()
        finished.append(tiling.plan.cell)

    monkeypatch.setattr(atlas, "run_tiles", counted)
    monkeypatch.setattr(Simulator, "suggested_cell", (0.25, 0.25))
    async with classroom({"tiler": TilerStart(scene, network)}, tiles=1000) as room:
        first, second = [await (await room.screen())("show_page", "tiler") for _ in range(2)]
        assert len(finished) == len(set(finished)) == 4
        first.send("run_tiles", form := {"cell0": 0.1, "cell1": 0.1})
        await eventually(held.is_set)
        second.send("run_tiles", form)
        await eventually(lambda: room.tab(second).tiler().state.live)
        await first("stop")
        go.set()
        stopped, whole = (room.tab(it).tiler().state.tiling for it in (first, await second.settle()))
        *_, alone = run_tiles(scene, network, whole.plan)
        assert (stopped.complete, whole.complete, len(finished)) == (False, True, 5)
        assert np.array_equal(whole.column("sampled"), alone.column("sampled"))
        assert "up to 1,000 tiles" in (await first("run_tiles", {"cell0": 0.01, "cell1": 0.1})).errors[-1]


@scenario
async def test_undo_lets_go_of_earlier_uploads():
    weights = np.ones((2, 2), np.float32)
    network = build("y = MatMul(x, w)", x=(1, 2), w=weights)
    network.doc_string = "-" * 100_000
    files = {
        "a.onnx": network.SerializeToString(),
        "a.vnnlib": write_vnnlib(worked_example().property).encode(),
    }
    async with classroom(undo_bytes=250_000) as room:
        screen, opened = await room.screen(), []
        bench = room.tab(screen).debug
        for _ in range(5):
            await screen.drop(files)
            opened.append(weakref.ref(bench.state.moment.trace.problem.network))
        gc.collect()
        assert [network() is not None for network in opened] == [False, False, True, True, True]
        await screen("undo")
        assert bench.state.moment.trace.problem.network is opened[3]()


@scenario
async def test_a_page_cannot_change_its_document_or_share_its_session():
    async with classroom() as room:
        student = await room.student()
        screen = await Screen(
            student, await student.socket(token := await student.session()), "", False
        ).settle()
        stray = {"type": "object", "name": "Div", "id": "stray"}
        screen.write("PATCH-DOC", {"events": [{"kind": "RootAdded", "model": stray}]})
        assert await fixes(await screen("step")) == 1
        assert not any(session.document.get_model_by_id("stray") for session in room.site.get_sessions("/"))
        assert (await Screen(student, await student.socket(token), "", False).settle()).closed
        assert await fixes(await screen("undo")) == 0
