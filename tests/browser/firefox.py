"""A stock Firefox, driven by WebDriver BiDi. Playwright can only drive a build of its own."""

import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
import websocket

from tests.live_app import PATIENCE_MS

KEYS = {"ArrowRight": "\ue014", "Escape": "\ue00c"}
_PREFERENCES = {"network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": 1}
"""Firefox's own services get no further than this machine. Loopback is never proxied."""


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("Firefox is not installed")
    preferences = _PREFERENCES | {"network.proxy.socks5_remote_dns": True}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, encoding="utf-8"
    ) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            yield Page(
                websocket.create_connection(f"{address}/session", PATIENCE_MS / 1000, suppress_origin=True)
            )
        finally:
            process.terminate()


class Page:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self.errors, self.requests = [], []
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call(
            "session.subscribe",
            events=["log.entryAdded", "network.beforeRequestSent"],
            contexts=[self.context],
        )
        self.call(
            "browsingContext.setViewport", context=self.context, viewport={"width": 1440, "height": 900}
        )

    def call(self, method, **params):
        self._socket.send(
            json.dumps({"id": (number := next(self._numbers)), "method": method, "params": params})
        )
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message["method"] == "network.beforeRequestSent":
                self.requests.append(message["params"]["request"]["url"])
            elif message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def evaluate(self, expression):
        code = f"JSON.stringify(({expression}) ?? null)"
        outcome = self.call(
            "script.evaluate", expression=code, target={"context": self.context}, awaitPromise=False
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")
        self.settle()

    def settle(self):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while self.evaluate("document.body.dataset.busy") != "false":
            assert time.monotonic() < deadline, self.errors
            time.sleep(0.05)

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def click(self, selector):
        """In the middle of the first such element that is shown."""
        boxes = (
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => it.getBoundingClientRect())"
        )
        box = self.evaluate(f"{boxes}.find(it => it.width)")
        move = {
            "type": "pointerMove",
            "x": int(box["x"] + box["width"] / 2),
            "y": int(box["y"] + box["height"] / 2),
        }
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def press(self, key):
        self._act("key", [{"type": kind, "value": KEYS.get(key, key)} for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self.call(
            "input.performActions",
            context=self.context,
            actions=[{"type": device, "id": device, "actions": actions}],
        )
        self.settle()
