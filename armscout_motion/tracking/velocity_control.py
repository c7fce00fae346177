"""The velocities that make an arm with servos of its own follow a motion."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_motion.tracking.follower import MotionFollower
from armscout_motion.tracking.motions import Setpoint

PHASE_LAG, MOST_GAIN = 0.4, 5.0  # rad that the delay costs the loop at its gain; and 1/s
DEAD_BAND = 0.0008  # rad of error that are left alone: half a hobby servo's step
CROSSING_SPEED, CROSSED_SHARE = 0.25, 0.75  # rad/s across a servo's play, and how much of it at that speed
TURNING = 0.004  # rad/s that are asked, from which a joint has changed its way


class VelocityController(MotionFollower):
    """The motion's velocity, and a correction for where the joints should be by now, given their delay.

    The guard integrates that correction, so no sag is left. Known sag and play are made up for at once.
    """

    def stay(self, configuration: Array) -> None:
        super().stay(configuration)
        self._past: deque[tuple[float, Array]] = deque()
        self._sag: Array | None = None
        self._lead: Array | None = None  # (n,) rad across the play, from its middle

    def _command(self, state: ArmState, setpoint: Setpoint, elapsed: float) -> JointCommand:
        position, velocity, _ = setpoint
        self.lag = lag = (self._earlier(state, position) - state.position) * self.model.is_movable
        gain = min(PHASE_LAG / state.response.delay, MOST_GAIN)
        wanted = velocity + gain * lag * (np.abs(lag) > DEAD_BAND)
        has_gaps = self._arm.command_interface == "position" and state.applied is not None
        if has_gaps and self.model.servos and elapsed > 0:
            wanted += self._make_up(state, position, wanted, elapsed) / elapsed
        wanted *= self.model.is_movable
        return JointCommand(velocity=wanted, effort=np.zeros_like(wanted))

    def _earlier(self, state: ArmState, position: Array) -> Array:
        """The reference of one delay ago."""
        past, then = self._past, state.seconds - state.response.delay
        past.append((state.seconds, position))
        while len(past) > 2 and past[1][0] <= then:
            past.popleft()
        (first, before), (second, after) = past[0], past[min(1, len(past) - 1)]
        return np.asarray(
            before + np.clip((then - first) / max(second - first, 1e-9), 0, 1) * (after - before)
        )

    def _make_up(self, state: ArmState, position: Array, wanted: Array, elapsed: float) -> Array:
        """rad (n,) by which the command must move beyond the joints, for the sag and across the play."""
        servos, chain = self.model.servos, self.model.chain
        assert servos and state.applied is not None
        reach, sag = CROSSED_SHARE * servos.play / 2, servos.sag(chain, position[None])[0]
        if self._lead is None or self._sag is None:
            self._lead, self._sag = np.clip(state.applied - state.position - sag, -reach, reach), sag
        most = CROSSING_SPEED * elapsed * (np.abs(wanted) > TURNING)
        crossing = np.clip(np.sign(wanted) * reach - self._lead, -most, most)
        self._lead, self._sag, sagged = self._lead + crossing, sag, sag - self._sag
        return np.asarray(crossing + sagged)
