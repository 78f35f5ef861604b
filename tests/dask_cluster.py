"""A real Dask cluster on loopback: a scheduler and workers that are processes with a folder of their own."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import distributed

_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
_PATIENCE = 120


class DaskCluster:
    """Use it by `with`. `workers` has each worker's process by its address."""

    def __init__(self, folder):
        self._folder, self._started, self.workers = folder, [], {}

    def __enter__(self):
        file = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        deadline = time.monotonic() + _PATIENCE
        while self.scheduler.poll() is None and time.monotonic() < deadline:
            with suppress(OSError, ValueError):
                self.address = json.loads(file.read_text(encoding="utf-8"))["address"]
                self.client = distributed.Client(self.address, set_as_default=False)
                return self
            time.sleep(0.05)
        self.scheduler.kill()
        raise RuntimeError(f"the scheduler did not start: see {self._folder / 'log'}")

    def __exit__(self, *_):
        self.client.close()
        for process in self._started:
            process.kill()
            process.wait()

    def add_workers(self, count, threads=1):
        options = "--no-nanny", "--nthreads", str(threads), "--local-directory", str(self._folder)
        named = {}
        for _ in range(count):
            name = f"worker-{len(self._started)}"
            named[name] = self._start("worker", self.address, "--name", name, *options)
        self.client.wait_for_workers(len(self.workers) + count, _PATIENCE)
        for address, name in self.client.run(lambda dask_worker: dask_worker.name).items():
            if name in named:
                self.workers[address] = named[name]

    def kill(self, address):
        process = self.workers.pop(address)
        process.kill()
        process.wait()

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *_LOOPBACK]
        with (self._folder / "log").open("ab") as log:
            self._started.append(subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log))
        return self._started[-1]
