"""An object as a tracker reports it: poses only, so its velocity is a difference between two."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS, MalformedMessage, TrackedObject

MAX_POSES = 1000  # a decision period of any tracker
MAX_COORDINATE = 1e4  # m
JUMP, TOP_SPEED = 0.03, 0.5  # m from one pose to the next, beyond what so many m/s explain
CALM_SECONDS = 1.0  # after a jump, until the poses are trusted again


class Tracker:
    """Keeps the last poses. Stamps are in ns, on the joint states' clock."""

    def __init__(self, base_frame: str, period: float, timeout: float, *, may_jump: bool = True) -> None:
        """A simulated object `may_jump`, because it is put in its place. A real one cannot."""
        self._base_frame, self._period, self._timeout = base_frame, period * NANOSECONDS, timeout
        self._may_jump, self._distrusted_until = may_jump, 0
        self._poses: deque[tuple[int, Array, Array]] = deque(maxlen=MAX_POSES)

    def take(self, stamp: int, frame: str, position: Array, orientation: Array) -> None:
        if frame != self._base_frame:
            raise MalformedMessage(f"its frame is {frame!r}, and it must be '{self._base_frame}'")
        if not (np.abs(position) < MAX_COORDINATE).all():
            raise MalformedMessage(f"its position is {position.tolist()}")
        length = np.hypot.reduce(orientation)
        if not abs(length - 1) < 0.1:
            raise MalformedMessage("its orientation is not a unit quaternion")
        if self._poses and not self._may_jump:
            self._watch_for_jump(stamp, position)
        while self._poses and self._poses[-1][0] >= stamp:  # a repeat, or a clock that went back
            self._poses.pop()
        self._poses.append((stamp, position, orientation / length))
        while len(self._poses) > 2 and stamp - self._poses[1][0] >= self._period:
            self._poses.popleft()

    def has_reached(self, stamp: int) -> bool:
        return bool(self._poses) and self._poses[-1][0] >= stamp

    def problem(self, stamp: int) -> str:
        """Why there is no pose to go with a joint state, or empty if there is one."""
        if not self._poses:
            return "no object pose has arrived"
        age = (stamp - self._poses[-1][0]) / NANOSECONDS
        if abs(age) <= self._timeout:
            has_jumped = self._poses[-1][0] < self._distrusted_until
            return "the object pose has jumped; is the tracker following the right thing?" * has_jumped
        relation = "older" if age > 0 else "newer"
        return f"the object pose is stale: over {self._timeout:g} s {relation} than the joint state"

    def latest(self) -> TrackedObject:
        (first, before, _), (last, position, orientation) = self._poses[0], self._poses[-1]
        return TrackedObject(position, orientation, (position - before) * NANOSECONDS / max(last - first, 1))

    def _watch_for_jump(self, stamp: int, position: Array) -> None:
        last, before, _ = self._poses[-1]
        calm_at = stamp + round(CALM_SECONDS * NANOSECONDS)
        self._distrusted_until = min(self._distrusted_until, calm_at)  # the clock may have gone back
        if np.linalg.norm(position - before) > JUMP + TOP_SPEED * max(stamp - last, 0) / NANOSECONDS:
            self._distrusted_until = calm_at
