"""Named joint values from a message, checked and put in the profile's order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile
from armscout_core.robot.command import UNMEASURED, ServoResponse

NANOSECONDS = 1_000_000_000
IMPLAUSIBLE_SPEED = 10  # times a joint's top speed: other units, or garbage
IMPLAUSIBLE_OVERRUN = 0.5  # rad beyond a joint's mechanical range
TURN = 2 * np.pi
IN_DEGREES = "which looks like degrees"
LONGEST_STEP = 1.0  # rad between two states, beyond which the way that a joint took is unknown


class MalformedMessage(ValueError):
    """A message that must not be acted on."""


@dataclass(frozen=True)
class TrackedObject:
    """An object's pose and velocity in the base frame, as a tracker gives them."""

    position: Array  # (..., 3) m
    orientation: Array  # (..., 4) a unit quaternion, w first
    velocity: Array  # (..., 3) m/s, the mean over the last decision period

    def forward_and_up(self) -> tuple[Array, Array]:
        """Its x and z axes."""
        w, x, y, z = np.moveaxis(self.orientation, -1, 0)
        forward = [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)]
        up = [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)]
        return np.stack(forward, axis=-1), np.stack(up, axis=-1)


@dataclass(frozen=True)
class HandReading:
    """What a cell says of the true hand."""

    stamp: int  # ns, on the joint states' clock
    values: Array  # (3,): its position in m; or 1 or 0 for whether it is at the goal, and then two zeros
    is_in_base: bool = True  # or else in a camera's own frame, whose pose nobody has stated


@dataclass(frozen=True)
class ArmState:
    """The joints at one moment, with whatever else the cell has said by then."""

    stamp: int  # ns
    position: Array  # (n,) rad
    velocity: Array  # (n,) rad/s
    tracked: TrackedObject | None = None  # in a task with an object
    effort: Array | None = None  # (n,) N·m as a driver measured it; NaN where it did not
    # (n,) that the guard sent just before this state: N·m, or the rad that an arm with servos was told
    applied: Array | None = None
    hand_reading: HandReading | None = None  # if one has come since the last state
    response: ServoResponse = UNMEASURED  # of an arm with servos, as the guard has told the controller
    turns: Array | float = 0.0  # (n,) rad in whole turns, that the driver reported beyond `position`

    @property
    def seconds(self) -> float:
        return self.stamp / NANOSECONDS

    def seconds_since(self, stamp: int) -> float:
        return (self.stamp - stamp) / NANOSECONDS


def nearest_turn(angles: Array, reference: Array) -> Array:
    return np.asarray(angles - TURN * np.round((angles - reference) / TURN))


class JointReader:
    """Checks named joint values, and puts them in the profile's order.

    Drivers wrap angles as they like, so a reported turn counts only where a range leaves a choice.
    """

    def __init__(self, profile: RobotProfile) -> None:
        self.names = profile.joint_names
        self._top_speed = profile.per_joint("max_speed")
        self._lower, self._upper = np.array([j.range or (-np.inf, np.inf) for j in profile.joints]).T
        # Far from a home beyond ±π, a driver that wraps would read just as one that counts turns.
        span = self._upper - self._lower
        self._counts_turns = np.isfinite(span) & (span > TURN) & (np.abs(profile.per_joint("home")) <= np.pi)
        # Home, moved just so far that the half turn on either side of it covers what it can of the range.
        middle = np.array([np.mean(j.range) if j.range else j.home for j in profile.joints])
        self._centre = np.clip(
            profile.per_joint("home"),
            np.minimum(self._lower + np.pi - IMPLAUSIBLE_OVERRUN / 2, middle),
            np.maximum(self._upper - np.pi + IMPLAUSIBLE_OVERRUN / 2, middle),
        )

    def values(self, names: Sequence[str], values: Sequence[float], field: str) -> Array:
        """One field of a message, (n,) in the profile's order."""
        if len(values) != len(names):
            raise MalformedMessage(f"it has {len(names)} names but {len(values)} {field} values")
        for name in self.names:
            if names.count(name) != 1:
                raise MalformedMessage(f"it {'repeats' if name in names else 'lacks'} {name}")
        ordered = np.array([values[names.index(name)] for name in self.names], dtype=float)
        self._require(np.isfinite(ordered), field, ordered)
        return ordered

    def state(self, stamp: int, angles: Array, speeds: Array, last: Array | None = None) -> ArmState:
        """From values (n,) in the profile's order. The angles go on from the `last` state's."""
        self._require(np.abs(angles) < 1e6, "position", angles)
        position = self.wrapped(angles)
        if last is not None:
            onward = nearest_turn(angles, last)
            position = np.where(np.abs(onward - last) < LONGEST_STEP, onward, position)
        overrun = np.maximum(self._lower - position, position - self._upper)
        self._require(overrun < IMPLAUSIBLE_OVERRUN, "position", angles)
        self._require(np.abs(speeds) < IMPLAUSIBLE_SPEED * self._top_speed, "velocity", speeds)
        return ArmState(stamp, position, speeds)

    def require_radians(self, angles: Array) -> None:
        """A driver may be a whole turn out, but hardly two."""
        overrun, in_radians = np.maximum(self._lower - angles, angles - self._upper), np.radians(angles)
        if overrun.max() > 1.5 * TURN and (np.abs(in_radians) <= TURN).all():
            joint = int(overrun.argmax())
            raise MalformedMessage(f"{self.names[joint]} is at {angles[joint]:.4g}, {IN_DEGREES}")

    def wrapped(self, angles: Array) -> Array:
        """The same angles (..., n) in the turn nearest home, or as they are in a range of over one turn."""
        overrun = np.maximum(self._lower - angles, angles - self._upper)
        is_meant = self._counts_turns & (overrun < IMPLAUSIBLE_OVERRUN)
        return np.where(is_meant, angles, nearest_turn(angles, self._centre))

    def continuous(self, angles: Array) -> Array:
        """The angles (N, n) of a recording, as `state` would give them one after the other."""
        position = self.wrapped(angles)
        for angle in position.T:  # a joint at a time, since a recording may be long
            steps = np.diff(angle, prepend=angle[:1])
            crossings = np.round(steps / TURN)
            is_new_start = np.abs(steps - TURN * crossings) >= LONGEST_STEP
            last_start = np.maximum.accumulate(is_new_start * np.arange(len(angle)))
            turns = np.cumsum(crossings)
            angle -= TURN * (turns - turns[last_start])
        return position

    def _require(self, valid: Array, field: str, values: Array) -> None:
        if not valid.all():
            joint = int(np.argmin(valid))
            raise MalformedMessage(f"the {field} of {self.names[joint]} is {values[joint]:g}")
