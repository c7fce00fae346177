"""What the guard and its backstop tell each other, over a local socket that closes when either dies."""

import json
import socket
from contextlib import suppress
from typing import Any, NamedTuple

BEAT_PERIOD = 0.01  # s between the guard's heartbeats
BEAT_TIMEOUT = 0.06  # s without one, after which the stop must still arrive within 100 ms
STATUS_PERIOD = 0.1  # s between the backstop's


class Heartbeat(NamedTuple):
    """The guard's sign of life to its backstop."""

    is_armed: bool  # whether the driver may have a torque on that only the guard would end
    weight: dict[str, Any]  # as from `Weight.snapshot`


class Status(NamedTuple):
    """The backstop's sign of life to its guard."""

    reaches_driver: bool
    stops: int  # that it has sent, and left again because the guard came back


class Channel:
    """One end of the socket. Each message is a line of JSON that replaces the last. It never blocks."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.is_closed = connection, False
        self._unfinished = b""
        connection.setblocking(False)

    def send(self, message: Heartbeat | Status) -> None:
        with suppress(BlockingIOError, ConnectionError):  # the other side is frozen, or dead
            self.connection.send(json.dumps(message).encode() + b"\n")

    def receive(self) -> list[Any] | None:
        """The newest message's fields, if any has come."""
        received = self._unfinished
        try:
            while part := self.connection.recv(2**16):
                received += part
            self.is_closed = True
        except BlockingIOError:
            pass
        except ConnectionError:
            self.is_closed = True
        *lines, self._unfinished = received.split(b"\n")
        return json.loads(lines[-1]) if lines else None
