"""The guard's side: it starts the backstop, feeds it heartbeats, and replaces one that is lost."""

import json
import math
import secrets
import select
import socket
import subprocess
import sys
import time
from typing import Any

from armscout_core.errors import RunError
from guard_node.backstop.channel import BEAT_PERIOD, Channel, Heartbeat, Status
from guard_node.check.findings import Finding, judged
from guard_node.link import BACKSTOP_PREFIX, Backstop
from guard_node.weight import Weight

START_SECONDS = 30.0
SILENCE_SECONDS = 1.0  # after which it counts as frozen
# The guard's own import path, so that it runs the same code whichever way the guard was started.
_PROGRAM = "import sys; sys.path[:] = {!r}; from guard_node.backstop.node import main; main()"


class BackstopProcess(Backstop):
    """The guard's handle on its backstop's process."""

    def __init__(self, orders: dict[str, Any], weight: Weight) -> None:
        """Returns once it runs. `orders` are the arguments of its `BackstopNode`."""
        self._orders, self._weight = orders, weight
        self._family = f"{BACKSTOP_PREFIX}{secrets.token_hex(4)}_"
        self.names: list[str] = []
        self._stops = 0  # that the guard has been told of
        self._is_armed, self._next_beat = False, 0.0
        self._start(time.monotonic())
        select.select([self._channel.connection], [], [], START_SECONDS)
        self._listen(time.monotonic())
        if self._status is None:
            self.close()
            raise RunError("the backstop did not start, and the guard does not drive without it")

    @property
    def is_running(self) -> bool:
        return self._status is not None

    @property
    def reaches_driver(self) -> bool:
        return self._status is not None and self._status.reaches_driver

    def findings(self) -> list[Finding]:
        is_ready = self.reaches_driver
        seen = f"it {'can' if is_ready else 'cannot yet'} stop the arm if the guard dies"
        return [judged("backstop", is_ready, seen, "Start the driver, and ask again in a moment")]

    def beat(self, now: float, is_armed: bool) -> None:
        if now >= self._next_beat or is_armed != self._is_armed:
            self._is_armed, self._next_beat = is_armed, now + BEAT_PERIOD
            self._channel.send(Heartbeat(is_armed, self._weight.snapshot()))

    def take_stop(self, now: float) -> bool:
        self._listen(now)
        if self._status is None or self._status.stops == self._stops:
            return False
        self._stops = self._status.stops
        return True

    def take_loss(self, now: float) -> str:
        if not self._channel.is_closed and now < self._due:
            return ""
        if not self.is_running:
            raise RunError("the backstop did not start again, and the guard does not drive without it")
        loss = f"the backstop {'died' if self._channel.is_closed else 'froze'}"
        self._process.kill()  # before the socket closes, which it would take for the guard's death
        self._channel.connection.close()
        self._start(now)
        return loss

    def close(self) -> None:
        """For a guard that has sent its own stop."""
        self.beat(math.inf, is_armed=False)
        self._channel.connection.close()
        try:
            self._process.wait(SILENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self, now: float) -> None:
        self.names.append(f"{self._family}{len(self.names)}")
        ours, theirs = socket.socketpair()
        orders = json.dumps(self._orders | {"name": self.names[-1]})
        program = _PROGRAM.format(sys.path)
        with theirs:  # in a session of its own, no signal to the guard's process group reaches it
            self._process = subprocess.Popen(
                [sys.executable, "-c", program, orders, *sys.argv[1:]],
                stdin=theirs.fileno(),
                start_new_session=True,
            )
        self._channel, self._due = Channel(ours), now + START_SECONDS
        self._stops = 0
        self._status: Status | None = None

    def _listen(self, now: float) -> None:
        if fields := self._channel.receive():
            self._status, self._due = Status(*fields), now + SILENCE_SECONDS
