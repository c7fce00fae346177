"""The page's server answers this machine and its own page, and nothing else."""

import http.client
from contextlib import closing
from queue import SimpleQueue

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from armscout_core.errors import InputError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def commands():
    return SimpleQueue()


@pytest.fixture(scope="module")
def server(commands):
    from armscout.live.server import PageServer

    with closing(PageServer(0, commands.put)) as server:
        yield server


@pytest.fixture
def port(server):
    return int(server.address.rpartition(":")[2])


def fetched(port, path, host=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers={"Host": host} if host else {})
        return connection.getresponse()


def test_it_listens_on_loopback_alone(port):
    listening = [
        each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN
    ]
    assert [each.ip for each in listening if each.port == port] == ["127.0.0.1"]


def test_a_taken_port_is_refused(server, port):
    with pytest.raises(InputError, match=f"port {port} is taken"):
        type(server)(port, print)


def test_its_own_page_sends_commands(server, port, commands):
    with connect(f"ws://127.0.0.1:{port}/panel", origin=server.address, proxy=None) as panel:
        panel.send("stop")
        assert commands.get(timeout=60) == "stop"


@pytest.mark.parametrize("path", ["/panel", "/view/a", "/"])
@pytest.mark.parametrize("origin", ["https://example.com", "http://127.0.0.1:1", "null", None])
def test_another_site_gets_no_websocket(port, path, origin):
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(f"ws://127.0.0.1:{port}{path}", origin=origin, proxy=None),
    ):
        pass


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:9000", 200), ("example.com", 403), ("127.0.0.1.example.com", 403)]
)
def test_a_tunnel_is_served_and_a_name_that_points_here_is_not(port, host, status):
    assert fetched(port, "/", host).status == status


@pytest.mark.parametrize(("path", "ancestors"), [("/", "none"), ("/view/a", "self")])
def test_another_site_cannot_frame_it(port, path, ancestors):
    assert f"frame-ancestors '{ancestors}'" in fetched(port, path).headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/../server.py", "/index.html", "/view/a?websocket=ws://example.com"])
def test_it_serves_nothing_but_the_page(port, path):
    assert fetched(port, path).status == 404
