import re
import socket
from types import SimpleNamespace

import psutil
import pytest
from bokeh.util.token import get_token_payload
from tornado.httpclient import HTTPClientError

from tests.app.classroom.rooms import classroom, scenario
from tests.students import Student
from zonoscope.app.server import serving as server
from zonoscope.app.server.classroom.names import host_name, own_names
from zonoscope.engine.errors import InputError

PAGES = "/", "/static/js/bokeh.min.js", "/static/extensions/panel/panel.min.js"
UNUSED = "/autoload.js", "/metadata", "/favicon.ico", "/components/panel.io/state/x", "/liveness", "/admin"


async def statuses(student, token, headers=None):
    """Of the page, its scripts and the socket. A route of Panel's that is not needed is never served."""
    found = {(await student.fetch(path, headers)).code for path in PAGES}
    unused = {(await student.fetch(path, headers)).code for path in UNUSED}
    assert unused == ({403} if found == {403} else {404})
    try:
        (await student.socket(token, headers)).close()
    except HTTPClientError as error:
        return {*found, error.code}
    return found


@scenario
async def test_every_route_needs_the_token():
    async with classroom() as room, classroom() as other:
        screen, stranger = await room.screen(), Student(room.url)
        token = await screen.student.session()
        name, _, value = screen.student.headers["Cookie"].partition("=")
        theirs = (await other.student()).headers["Cookie"]
        altered = value[:-3] + ("1" if value[-3] == "0" else "0") + value[-2:]
        assert await statuses(stranger, token) == {403}
        for cookie in (theirs, f"{name}={theirs.partition('=')[2]}", f"{name}={altered}", f"{name}=2|1:0|x"):
            assert await statuses(stranger, token, {"Cookie": cookie}) == {403}
        for given in ("", room.policy.token[:-1], other.policy.token, "%ff%00"):
            refused = await stranger.fetch(f"/?token={given}")
            assert (refused.code, refused.headers.get("Set-Cookie")) == (403, None)
        assert b"link that your teacher gave you" in refused.body
        both = {"Cookie": f"{theirs}; {name}={value}"}  # Two classes on one machine.
        assert await statuses(screen.student, token, both) == {200}
        assert (await Student(other.url).fetch("/", headers=both)).code == 200


@scenario
async def test_a_foreign_host_or_origin_is_refused_even_with_the_token():
    async with classroom() as room:
        screen = await room.screen()
        token = await screen.student.session()
        for headers in (
            {"Host": f"rebound.example:{room.port}"},
            {"Host": "rebound.example", "Origin": "http://rebound.example"},
            {"Origin": "http://other.example"},
            {"Origin": f"http://127.0.0.1:{room.port + 1}"},
            {"Origin": "null"},
            {"Origin": "http://["},
        ):
            assert await statuses(screen.student, token, headers) == {403}
            assert (await Student(room.url).fetch(room.url, headers=headers)).code == 403
        proxied = {"Host": "class.test", "Origin": "https://class.test"}
        assert await statuses(screen.student, token, proxied) == {200}


@scenario
async def test_the_token_stays_with_the_page_and_a_second_visit_keeps_the_visitor():
    async with classroom() as room:
        first = await Student(room.url).fetch(room.url)
        assert first.headers["Referrer-Policy"] == "same-origin"
        assert "HttpOnly" in first.headers["Set-Cookie"]
        assert room.policy.token not in first.headers["Set-Cookie"] + first.body.decode()
        student = await room.student()
        payload = get_token_payload(await student.session())
        payload |= get_token_payload(re.search(r'"token":"([^"]+)"', first.body.decode())[1])
        assert not any(
            secret in str(payload) for secret in (room.policy.token, student.headers["Cookie"][-20:])
        )
        assert "Set-Cookie" not in (await (await room.student()).fetch(room.url)).headers


@pytest.fixture
def laptop(monkeypatch):
    """Made-up interfaces. Nothing listens on them, and nothing is sent."""
    interfaces = {
        "lo": ["127.0.0.1", "::1"],
        "docker0": ["172.17.0.1"],
        "eth0": ["198.51.100.9"],
        "wlan0": ["fe80::1%wlan0", "192.0.2.7", "2001:db8::7"],
    }
    addresses = {
        name: [
            SimpleNamespace(family=socket.AF_INET6 if ":" in it else socket.AF_INET, address=it) for it in own
        ]
        for name, own in interfaces.items()
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"eth0": SimpleNamespace(isup=False)})
    monkeypatch.setattr(socket, "gethostname", lambda: "Desk")


@pytest.mark.parametrize(
    ("host", "bound", "names"),
    [
        ("0.0.0.0", "0.0.0.0", "192.0.2.7 172.17.0.1 127.0.0.1 proxy.test desk desk.local localhost"),
        ("::", "::", "[2001:db8::7] [::1] [fe80::1] proxy.test desk desk.local localhost"),
        ("192.0.2.7", "192.0.2.7", "192.0.2.7 proxy.test"),
        ("[2001:DB8:0::7]", "2001:db8::7", "[2001:db8::7] proxy.test"),
        ("Desk.School.test", "192.0.2.7", "desk.school.test 192.0.2.7 proxy.test"),
    ],
)
def test_the_names_that_are_answered_with_the_printed_one_first(laptop, host, bound, names):
    assert own_names(host_name(host, "--host"), [bound], ["proxy.test"]) == names.split()


@pytest.mark.parametrize("text", ["", "http://desk", "desk:8000", "*", "desk/class"])
def test_a_host_is_only_a_name_or_an_address(text):
    with pytest.raises(InputError, match="expected a name or an IP address"):
        host_name(text, "--host")


def test_another_machines_address_is_bad_input(monkeypatch):
    def refuse(port, address):
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(server, "bind_sockets", refuse)
    with pytest.raises(InputError, match="not an address of this machine"):
        server.serve(None, host="elsewhere.test")
