"""The live page's port, on this machine alone."""

import errno
import socket

from pydantic import Field

from armscout_core.config.settings import Schema
from armscout_core.errors import InputError

LOOPBACK = "127.0.0.1"


class PageConfig(Schema):
    """The parameters of `page_node`."""

    port: int = Field(0, ge=0, le=65535)
    """Where the live page is served. 0 is any free port."""


def listening_socket(port: int) -> socket.socket:
    """Port 0 gives any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is taken, perhaps by another page" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise InputError(f"port {port} {cause}. Give another --port, or 0 for any free one") from error
