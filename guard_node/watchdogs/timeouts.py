"""Whether the joint states and the requests come in time. Times are seconds on a steady clock."""

from dataclasses import dataclass

from armscout_core.arrays import Array
from armscout_core.robot.arm import Arm
from guard_node.states import Mode, Verdict
from guard_node.watchdogs.joint_states import StateWatchdog
from guard_node.watchdogs.punctuality import Punctuality

NO_REQUEST = "no request yet"


@dataclass(frozen=True)
class Request:
    """A controller's answer to one joint state."""

    stamp: int  # ns, of that state
    setpoint: Array  # (n,) torques or velocities
    received: float


class Timeouts:
    """Says which messages are stale, and for how long. It tells the guard's own lateness from theirs."""

    def __init__(self, arm: Arm, states: StateWatchdog, punctuality: Punctuality) -> None:
        self._safety, self._states, self._punctuality = arm.profile.safety, states, punctuality
        self.request: Request | None = None  # the last good one
        self._lapsed_since: float | None = None

    def reset(self) -> None:
        self.request, self._lapsed_since = None, None

    def lapse(self, now: float) -> Verdict | None:
        """What stale messages call for, for as long as they are stale. It also times them."""
        if stale := self.stale_state(now):
            lapse = Verdict(Mode.HALTED, stale)
        elif self.request is not None and (late := self.stale_request(now)):
            lapse = Verdict(Mode.HOLDING, late)
        else:
            self._lapsed_since = None
            return None
        if self._lapsed_since is None and self._states.latest is not None:
            self._lapsed_since = now
        return lapse

    def has_lapsed_too_long(self, now: float) -> bool:
        return self._lapsed_since is not None and now - self._lapsed_since > self._safety.latch_after

    def stale_state(self, now: float) -> str:
        """Empty while the last joint state is fresh."""
        stale = self._states.staleness(now)
        return stale and self._with_own_pause(stale, now)

    def stale_request(self, now: float) -> str:
        """Empty while the last request is fresh, and answers a fresh joint state."""
        request, state, timeout = self.request, self._states.latest, self._safety.request_timeout
        if request is None or state is None:
            return NO_REQUEST
        if now - request.received > timeout or abs(state.seconds_since(request.stamp)) > timeout:
            reason = f"stale request: none answers a joint state of the last {timeout:g} s"
            return self._with_own_pause(reason, now)
        return ""

    def _with_own_pause(self, reason: str, now: float) -> str:
        pause = self._punctuality.recent_pause(now, within=self._safety.state_timeout)
        return f"{pause}, and then: {reason}" if pause else reason
