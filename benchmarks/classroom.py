"""A class on one server: 30 tabs step through the lessons while one more runs ACAS Xu.

    python -m benchmarks.classroom DATA [--tabs 30] [--pause 10] [--lessons 5]

`open --host 127.0.0.1` runs in a process of its own. Each tab is a visitor with its own cookie, who speaks
Bokeh's protocol. In each step of each lesson it turns to the step, tries the task and answers any choice
on offer, pausing for half to one and a half times `--pause` seconds before each. Students come in three
kinds, who drag, click and answer differently.

First one tab warms the server up and closes. Then each kind works alone, which gives the baseline and what it
must be shown. In the class, every card and verdict has to read just so. Last, each student opens a problem
under a name of its own, and must find no other's name in its page, its kept work or its saved trace.
"""

import argparse
import asyncio
import html
import json
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from tests.live_app import LiveApp
from tests.students import Screen, Student
from zonoscope.app.quotas.limits import MEGABYTE, Limits
from zonoscope.engine.formats.vnnlib import write_vnnlib
from zonoscope.engine.traces import read_trace
from zonoscope.sample_models.catalogue import SAMPLES

KINDS = 3
ACAS = "ACASXU_run2a_3_3_batch_2000.onnx", "prop_2.vnnlib"
MOVES_A_DRAG = 5
BREATH = 0.2
"""The pause of a tab that works alone. With none, the limit on its requests would slow the baseline."""


@dataclass
class Record:
    """Seconds from a request to its first answer and to the end of all work on it, by kind of request."""

    answered: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    settled: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)

    async def time(self, screen: Screen, kind: str, *request: Any) -> None:
        started = time.monotonic()
        screen.send(*request)
        await screen.answer()
        self.answered[kind].append(time.monotonic() - started)
        await screen.settle()
        self.settled[kind].append(time.monotonic() - started)


def offered(markup: str, name: str) -> list[list[Any]]:
    """The requests of that name that a click would send."""
    requests = (json.loads(html.unescape(text)) for text in re.findall(r'data-click="([^"]*)"', markup))
    return [request for request in requests if request[0] == name]


def card(screen: Screen) -> str:
    return str(screen.html[f"{screen.status['page']}-guide"])


async def try_the_task(screen: Screen, kind: int, record: Record) -> None:
    page = screen.status["page"]
    handles = re.findall(r'data-drag="([^"]*)" data-at="([^"]*)"', screen.html["learn"]) * (page == "learn")
    if buttons := offered(card(screen), "move_in_lesson"):
        await record.time(screen, f"task on {page}", *buttons[-1 - kind % len(buttons)])
    elif handles:
        request, (x, y) = (json.loads(html.unescape(text)) for text in handles[kind % len(handles)])
        for move in range(1, MOVES_A_DRAG + 1):
            await record.time(screen, "drag", *request, x + 0.05 * move * (kind + 1), y - 0.05 * move)
    elif page == "debug":
        await record.time(screen, "task on debug", "step")
    elif page == "tiler":
        await record.time(screen, "task on tiler", "set_probe", "noise", 0.1 * (kind + 1))


async def take_lessons(screen: Screen, kind: int, lessons: int, pause: float, record: Record) -> list[str]:
    """What the tab showed at the end of each step."""
    shown, dice = [], random.Random(screen.key)

    async def think() -> None:
        await asyncio.sleep(pause * dice.uniform(0.5, 1.5))

    await screen("show_page", "learn")
    for start in offered(screen.html["learn"], "start_lesson")[:lessons]:
        index, steps = 0, 1
        while index < steps:
            await think()
            await record.time(screen, "turn to a step", *(("turn_step", index) if index else start))
            steps = 1 + max(request[1] for request in offered(card(screen), "turn_step"))
            await think()
            await try_the_task(screen, kind, record)
            if choices := offered(card(screen), "answer_question"):
                await think()
                await record.time(screen, "answer", *choices[kind % len(choices)])
            words = screen.text(f"{screen.status['page']}-guide")
            verdict = screen.text("verdict") if screen.status["page"] == "debug" else ""
            shown.append(f"{screen.status['address']}: {words} {verdict}")
            index += 1
    return shown


async def hand_in(screen: Screen, name: str, record: Record) -> None:
    problem = SAMPLES[0].problem()
    assert problem.network.original is not None
    await screen("show_page", "debug")
    await screen.drop(
        {f"{name}.onnx": problem.network.original.onnx, "p.vnnlib": write_vnnlib(problem.property).encode()}
    )
    await screen("step")
    await screen("show_open")
    saved = read_trace(await screen.download("trace")).trace.problem.name
    names = set(re.findall(r"student-\d+|ACASXU", " ".join([saved, *screen.html.values()])))
    if names != {name} or name not in saved:
        record.faults.append(f"{name} was shown {names}, and saved {saved}")


async def attend(
    url: str, number: int, lessons: int, pause: float, record: Record
) -> tuple[Screen, list[str]]:
    await asyncio.sleep(pause * random.Random(number).uniform(0, 3))
    screen = await (await Student(url).enter()).open()
    shown = await take_lessons(screen, number % KINDS, lessons, pause, record)
    await hand_in(screen, f"student-{number}", record)
    record.faults += screen.errors + ["a connection was lost"] * screen.closed
    return screen, shown


async def run_acas(screen: Screen, over: asyncio.Event) -> tuple[int, int]:
    """A minute of `surgeon`, then `auto`, and again. Returns how many runs began, and how many verified."""
    runs = verified = 0
    while not over.is_set() and not screen.closed:
        screen.send("finish" if runs % 2 else "run")
        runs += 1
        ending = [asyncio.ensure_future(it) for it in (screen.settle(), over.wait())]
        await asyncio.wait(ending, timeout=None if runs % 2 == 0 else 60, return_when=asyncio.FIRST_COMPLETED)
        for waiting in ending:
            waiting.cancel()
        if "Verified" in screen.text("verdict"):
            verified += 1
            screen.send("take_files", *ACAS)
            await screen.until(lambda: "Not proved" in screen.text("verdict"))
    return runs, verified


async def after_closing(screens: list[Screen], server: psutil.Process) -> tuple[int, int]:
    """The server's memory and threads."""
    await asyncio.gather(*(screen.close() for screen in screens))
    await asyncio.sleep(Limits().closed_seconds + 12)
    return server.memory_info().rss, server.num_threads()


async def measure(app: LiveApp, data: Path, tabs: int, lessons: int, pause: float) -> list[str]:
    server, alone, together, peak = psutil.Process(app.pid), Record(), Record(), 0

    async def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, server.memory_info().rss)
            await asyncio.sleep(0.2)

    async def open_acas() -> Screen:
        screen = await (await Student(app.url).enter()).open()
        return await screen.drop({name: (data / "acasxu" / name).read_bytes() for name in ACAS})

    warm, _ = await attend(app.url, 0, lessons, 0, Record())
    start = await after_closing([warm, await (await open_acas())("finish")], server)
    singles = [await attend(app.url, kind, lessons, BREATH, alone) for kind in range(KINDS)]
    await asyncio.gather(*(screen.close() for screen, _ in singles))

    researcher, over, watching = await open_acas(), asyncio.Event(), asyncio.create_task(watch())
    running = asyncio.create_task(run_acas(researcher, over))
    began, used = time.monotonic(), sum(server.cpu_times()[:2])
    students = await asyncio.gather(*(attend(app.url, k, lessons, pause, together) for k in range(tabs)))
    seconds, used = time.monotonic() - began, sum(server.cpu_times()[:2]) - used
    over.set()
    runs, verified = await running
    lost = researcher.closed
    end = await after_closing([researcher, *(screen for screen, _ in students)], server)
    watching.cancel()

    faults = alone.faults + together.faults + researcher.errors + ["ACAS Xu lost its tab"] * lost
    for number, (_, shown) in enumerate(students):
        pairs = zip(shown, singles[number % KINDS][1], strict=True)
        faults += [f"student {number} saw {seen!r}, not {due!r}" for seen, due in pairs if seen != due]
    print(f"{tabs} tabs took {len(singles[0][1])} steps each in {seconds:.0f} s, with {len(faults)} faults.")
    print(f"The server computed for {used:.0f} s. ACAS Xu had {runs} runs and {verified} proofs.\n")
    print("Milliseconds, as the median and the 95th percentile:\n")
    print("| Request | Count | First answer, alone | in class | All worked out, alone | in class |")
    print("|---|---|---|---|---|---|")
    for kind in alone.answered:
        columns = alone.answered, together.answered, alone.settled, together.settled
        cells = ["{:,.0f} / {:,.0f}".format(*1000 * np.percentile(it[kind], [50, 95])) for it in columns]
        print(f"| {kind} | {len(together.answered[kind])} | {' | '.join(cells)} |")
    print(
        f"\nMemory: {start[0] // MEGABYTE} MB at the start, {peak // MEGABYTE} MB at the peak and "
        f"{end[0] // MEGABYTE} MB after they closed. Threads: {start[1]} at the start and {end[1]} after."
    )
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of VNN-COMP 2021's benchmarks")
    parser.add_argument("--tabs", type=int, default=30)
    parser.add_argument("--lessons", type=int, default=5)
    parser.add_argument("--pause", type=float, default=10, help="mean seconds between a student's actions")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, LiveApp(home, "--host", "127.0.0.1") as app:
        faults = asyncio.run(measure(app, given.data, given.tabs, given.lessons, given.pause))
    sys.exit("\n".join(faults[:20]) or None)


if __name__ == "__main__":
    main()
