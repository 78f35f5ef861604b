"""Clients that speak Bokeh's protocol to a real server, as the page does. The benchmarks use them too."""

import asyncio
import base64
import html
import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect

GOODBYE = 1001
PATIENCE = 120


def run_apart(coroutine):
    """In a thread of its own, as Playwright may have left an event loop running in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


class Student:
    """One browser, with its cookie."""

    def __init__(self, url):
        self.url, self.headers = url, {}

    async def enter(self):
        answer = await self.fetch(self.url)
        self.headers["Cookie"] = answer.headers["Set-Cookie"].partition(";")[0]
        return self

    async def fetch(self, path, headers=None):
        request = HTTPRequest(
            urljoin(self.url, path),
            headers=self.headers | (headers or {}),
            connect_timeout=PATIENCE,
            request_timeout=PATIENCE,
        )
        return await AsyncHTTPClient().fetch(request, raise_error=False)

    async def session(self):
        """The token of a new one."""
        return re.search(r'"token":"([^"]+)"', (await self.fetch("/")).body.decode())[1]

    async def socket(self, token, headers=None):
        url = urljoin(self.url, "ws").replace("http", "ws", 1)
        request = HTTPRequest(url, headers=self.headers | (headers or {}), request_timeout=PATIENCE)
        socket = await websocket_connect(request, max_message_size=1 << 28, subprotocols=["bokeh", token])
        socket.protocol.set_nodelay(True)  # As a browser does.
        return socket

    async def open(self, key="", again=False):
        return await Screen(self, await self.socket(await self.session()), key, again).settle()


class Refused(Exception):
    pass


def encoded(value):
    if isinstance(value, dict):
        return {"type": "map", "entries": [[key, encoded(each)] for key, each in value.items()]}
    return list(map(encoded, value)) if isinstance(value, list | tuple) else value


def decoded(value, buffers):
    if isinstance(value, list):
        return [decoded(each, buffers) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "map":
        return {key: decoded(each, buffers) for key, each in value.get("entries", ())}
    return buffers[value["data"]["id"]] if value.get("type") == "bytes" else value


class Screen:
    """What one tab shows."""

    def __init__(self, student, socket, key, again):
        self.student, self.socket = student, socket
        self.status, self.html, self.errors, self.refusal = {}, {}, [], None
        self.closed, self._sent, self._arrival = False, 0, asyncio.Event()
        self._numbers, self._answers = itertools.count(), {}
        self._listening = asyncio.create_task(self._listen(key, again))

    async def _read(self):
        async def fragment():
            if (found := await self.socket.read_message()) is None:
                raise WebSocketClosedError
            return found

        header, _, content = [json.loads(await fragment()) for _ in range(3)]
        count = header.get("num_buffers", 0)
        return content, {json.loads(await fragment())["id"]: await fragment() for _ in range(count)}

    def write(self, kind, content):
        for fragment in ({"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(fragment))

    def _event(self, name, **values):
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": list(values.items())}}
        self.write(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )

    def _message(self, *data):
        self._event("data_event", model={"id": self.root}, data=encoded(data))

    async def _listen(self, key, again):
        try:
            await self._read()
            self.write("PULL-DOC-REQ", {})
            self.root = (await self._read())[0]["doc"]["roots"][0]["id"]
            self._event("document_ready")
            self._message("hello", key, again)
            while True:
                content, buffers = await self._read()
                for event in content.get("events", ()):
                    self._apply(event, buffers)
                self._arrival.set()
        except WebSocketClosedError:
            self.closed = True
            self._arrival.set()

    def _apply(self, event, buffers):
        if (name := event.get("attr", "")).startswith("part_"):
            self.html[name.removeprefix("part_").replace("_", "-")] = event["new"]
        elif name == "status":
            self.status = decoded(event["new"], buffers)
            if self.socket.protocol and not self.socket.protocol.is_closing():
                self._message("painted")
        elif event["kind"] == "MessageSent":
            message = decoded(event["msg_data"]["values"], buffers)["data"]
            self.refusal, self._answers[message.get("number")] = message.get("refusal"), message
            if (notice := message.get("notice")) and notice["error"]:
                self.errors.append(notice["text"])

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not (self.closed or self.refusal or (self.status and condition())):
                self._arrival.clear()
                await self._arrival.wait()
        return self

    def send(self, *action):
        self._sent += 1
        self._message(*action)

    async def answer(self):
        return await self.until(lambda: self.status["handled"] >= self._sent)

    async def settle(self):
        return await self.until(lambda: self.status["handled"] >= self._sent and not self.status["busy"])

    async def __call__(self, *action):
        self.send(*action)
        return await self.settle()

    async def ask(self, name, *given):
        self._message(name, number := next(self._numbers), *given)
        await self.until(lambda: number in self._answers)
        if "value" not in (answer := self._answers.pop(number, {"error": "the connection is lost"})):
            raise Refused(answer["error"])
        return answer["value"]

    async def upload(self, name, data):
        step = await self.ask("upload", name, len(data))
        for start in range(0, len(data) or 1, step):
            await self.ask("chunk", base64.b64encode(data[start : start + step]).decode())

    async def drop(self, files):
        for name, data in files.items():
            await self.upload(name, data)
        return await self("take_files", *files)

    async def download(self, what):
        return (await self.ask("download", what))["data"]

    async def close(self, code=GOODBYE):
        """With no code, the server takes the link for broken."""
        self.socket.close(code)
        await self._listening

    @property
    def key(self):
        return self.status["key"]

    def text(self, part):
        return html.unescape(re.sub(r"<[^>]*>", "", self.html.get(part, "")))
