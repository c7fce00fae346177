"""The page's one web server, on this machine alone. It answers no other web site.

viser takes a websocket from any site, and has no setting against that. So its server is started with our
socket, our files and our check of each request.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from armscout.graphs.ports import LOOPBACK, listening_socket
from armscout_core.errors import RunError

Handler = Callable[[ServerConnection], Awaitable[None]]
LONGEST_MESSAGE = 2**16  # bytes from a browser
# Any port, for a tunnel's sake. Another name is a site that has pointed its own at this machine.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
# Without a query, through which viser's page would take scripts from any server that a link names.
_VIEW_PATH, _PANEL_PATH = re.compile(r"/view/[0-9a-z]{1,32}"), "/panel"
_OWN_FILES = {"/": "page.html", "/page.css": "page.css", "/page.js": "page.js"}
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_PAGE_POLICY = "default-src 'self' ws://{host}; img-src data:; frame-ancestors 'none'"
_VIEW_POLICY = "default-src 'unsafe-inline' 'unsafe-eval' blob: data: ws://{host}; frame-ancestors 'self'"
_ONLY_THE_PICTURE = (
    b"<style>body * {visibility: hidden !important} canvas {visibility: visible !important}</style>"
)
_VIEW_NAME = ContextVar[str]("view")  # of the 3D view that a task serves, as its tab has chosen it


class _UnsharedServer(viser.ViserServer):
    """viser would let a tab publish the page on the internet, through a relay."""

    def request_share_url(self, verbose: bool = True) -> None:
        """Does nothing."""


class PageServer:
    """Serves the page and its 3D view, sends every tab the same state, and passes their commands on."""

    def __init__(self, port: int, on_command: Callable[[str | bytes], None]) -> None:
        """`on_command` runs on the server's thread."""
        self._socket, self._on_command = listening_socket(port), on_command
        self.address = f"http://{LOOPBACK}:{self._socket.getsockname()[1]}"
        self._files = {
            path: (files(__package__) / "static" / name).read_bytes() for path, name in _OWN_FILES.items()
        }
        self._view = (files(viser) / "client" / "build" / "index.html").read_bytes() + _ONLY_THE_PICTURE
        self._state, self._panels = "", set[asyncio.Event]()
        self._views: dict[viser.ClientHandle, str] = {}  # with their names
        with patch("websockets.asyncio.server.serve", side_effect=self._serve) as replaced:
            self.viser = _UnsharedServer(LOOPBACK, self._socket.getsockname()[1], verbose=False)
        if not replaced.called:
            self.close()
            raise RunError(f"the page cannot keep other web sites out of viser {viser.__version__}")
        self.viser.gui.configure_theme(show_logo=False, show_share_button=False)
        self.viser.on_client_connect(self._add_view)
        self.viser.on_client_disconnect(self._drop_view)

    @property
    def views(self) -> list[viser.ClientHandle]:
        """The 3D views that are ready for a scene."""
        return list(self._views)

    @property
    def has_panels(self) -> bool:
        return bool(self._panels)

    def publish(self, state: dict[str, Any]) -> None:
        """A tab that is slow skips states, so none pile up."""
        self._state = json.dumps(state | {"views": list(self._views.values())})
        for has_news in list(self._panels):
            self.viser.get_event_loop().call_soon_threadsafe(has_news.set)

    def close(self) -> None:
        self.viser.stop()
        self._socket.close()

    def _serve(self, view_handler: Handler, *_address: object, **options: Any) -> serve:
        options |= {"sock": self._socket, "process_request": self._answer, "max_size": LONGEST_MESSAGE}
        return serve(partial(self._route, view_handler), **options)

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets a websocket in."""
        hosts, is_view = request.headers.get_all("Host"), _VIEW_PATH.fullmatch(request.path)
        if len(hosts) != 1 or not _OWN_HOST.fullmatch(host := hosts[0]):
            return connection.respond(
                HTTPStatus.FORBIDDEN, "Open this page as localhost, or through a tunnel.\n"
            )
        if "Upgrade" in request.headers:
            is_known = is_view or request.path == _PANEL_PATH
            is_ours = is_known and request.headers.get_all("Origin") == [f"http://{host}"]
            return (
                None if is_ours else connection.respond(HTTPStatus.FORBIDDEN, "Only the page may connect.\n")
            )
        if is_view:
            return _file(self._view, "html", _VIEW_POLICY.format(host=host))
        if name := _OWN_FILES.get(request.path):
            return _file(self._files[request.path], name.partition(".")[2], _PAGE_POLICY.format(host=host))
        return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")

    async def _route(self, view_handler: Handler, connection: ServerConnection) -> None:
        assert connection.request
        if connection.request.path == _PANEL_PATH:
            return await self._serve_panel(connection)
        _VIEW_NAME.set(connection.request.path.rpartition("/")[2])
        await view_handler(connection)

    async def _add_view(self, view: viser.ClientHandle) -> None:
        self._views[view] = _VIEW_NAME.get()

    async def _drop_view(self, view: viser.ClientHandle) -> None:
        self._views.pop(view, None)

    async def _serve_panel(self, connection: ServerConnection) -> None:
        has_news = asyncio.Event()
        self._panels.add(has_news)
        sending = asyncio.create_task(self._send_states(connection, has_news))
        try:
            async for command in connection:
                self._on_command(command)
        except ConnectionClosed:
            pass
        finally:
            self._panels.remove(has_news)
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)

    async def _send_states(self, connection: ServerConnection, has_news: asyncio.Event) -> None:
        while await has_news.wait():
            has_news.clear()
            await connection.send(self._state)


def _file(body: bytes, kind: str, policy: str) -> Response:
    headers = {
        "Content-Type": f"{_TYPES[kind]}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
        "Connection": "close",
    }
    return Response(HTTPStatus.OK, "OK", Headers(headers), body)
