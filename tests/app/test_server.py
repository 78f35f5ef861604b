import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httpclient import HTTPClientError

from tests.live_app import LiveApp
from tests.students import Student, run_apart


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with LiveApp(tmp_path_factory.mktemp("home")) as running:
        yield running


def status(app, path, host):
    connection = HTTPConnection("127.0.0.1", app.port, timeout=30)
    try:
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize("path", ["/", "/static/js/bokeh.min.js", "/static/extensions/panel/panel.min.js"])
def test_only_this_machines_names_are_answered(app, path):
    assert status(app, path, f"localhost:{app.port}") == 200
    assert status(app, path, f"rebound.example:{app.port}") == 403


def test_no_file_outside_the_pages_own_is_served(app):
    assert status(app, "/static/../server.py", "localhost") == 403


@pytest.mark.parametrize("headers", [{"Origin": "http://other.example"}, {"Host": "rebound.example"}])
def test_another_site_cannot_open_the_websocket(app, headers):
    async def connect():
        student = Student(app.url)
        await student.socket(await student.session(), headers)

    with pytest.raises(HTTPClientError, match="403"):
        run_apart(connect())


def test_a_port_in_use_is_bad_input():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [sys.executable, "-m", "zonoscope.app", "--no-browser", "--port", port]
        finished = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=100, check=False)
    assert finished.returncode == 2
    assert f"port {port} cannot be used" in finished.stderr


@pytest.mark.parametrize(
    "path", ["/autoload.js", "/metadata", "/components/panel.io/state/x", "/favicon.ico"]
)
def test_panels_other_routes_are_not_served(app, path):
    assert [status(app, path, host) for host in ("localhost", "rebound.example")] == [404, 403]


def test_a_session_needs_a_token_that_this_server_has_signed(app):
    async def connect():
        forged = generate_jwt_token(generate_session_id(), extra_payload={})
        return await (await Student(app.url).socket(forged)).read_message()

    assert run_apart(connect()) is None
