"""What passes between a recovering controller and its cell, besides joint states and torques."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn, get_args

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing, Signal
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import NANOSECONDS, ArmState, HandReading, MalformedMessage
from armscout_core.robot.sensor_model import SensorModel

OLDEST_VIEW = 2.0  # s between a tracker's stamp and the joint states', beyond which the clocks differ
LOST_TRACKER = 3.0  # s without a view, after which the reward serves instead
FARTHEST_HAND = 100.0  # m from its frame's origin; beyond it a reading is in other units


class PracticeLink:
    """The hand signal's readings and the practice goal, with the gripper's closure and the guard's speed."""

    def __init__(self, arm: Arm, publish_goal: Callable[[int, Array], None], *, lockstep: bool) -> None:
        """`publish_goal` takes a stamp and a practice goal."""
        self._arm, self._publish_goal, self._lockstep = arm, publish_goal, lockstep
        self._readings: dict[Sensing, deque[HandReading]] = {
            each: deque(maxlen=10) for each in get_args(Signal)
        }
        self._heard: dict[Sensing, int] = {}  # the stamp of the joint state with each one's last reading
        self._goal: Array | None = None
        self._now: int | None = None  # the last joint state's stamp
        self._first_stamp: int | None = None  # of the first joint state
        self.marker_frame: str | None = None  # that of the first sound pose of a marker
        self.camera: SensorModel | None = None  # while the controller works by a model that it trusts
        self.has_placed_goals = False  # by that camera
        self.wants_spot_check = False  # from a request until the check has been made
        self.refusal = ""  # why the last message was of no use, if it was not
        self.pulse_seconds = 0.0  # that the guard's pulses have taken of the first practice
        self.speed_share = 1.0  # of each joint's top speed, that the guard allows
        self.closure: float | None = None  # of the gripper, from 0 for open to 1, once it has been heard

    def take_reward(self, stamp: int, buttons: Sequence[int]) -> None:
        """A switch or a script may stamp it with any clock or none, so in real time its arrival counts."""
        if not buttons or buttons[0] not in (0, 1):
            self._refuse("buttons[0] of at_goal must be 0 or 1")
        self._accept("reward", HandReading(stamp * self._lockstep, np.array([float(buttons[0]), 0.0, 0.0])))

    def take_view(self, stamp: int, frame: str, hand: Array) -> None:
        """Without a stamp, its arrival counts."""
        if not self._is_base(frame):
            advice = "For a pose in a camera's frame, use sensing:=marker"
            self._refuse(f"tracked_hand is in the frame {frame!r}, not in '{self._arm.base_frame}'. {advice}")
        self._require_sound("tracked_hand", stamp, hand)
        self._accept("tracker", HandReading(stamp, hand))

    def take_marker(self, stamp: int, frame: str, marker: Array) -> None:
        """Its position in any one frame. Without a stamp, its arrival counts."""
        if not marker.any() or np.isnan(marker).any():  # which is too common to complain of
            self.refusal = "marker_pose is zero or NaN, as from a hidden marker"
            return
        self._require_sound("marker_pose", stamp, marker)
        if self.marker_frame not in (None, frame):
            self._refuse(f"marker_pose is in the frame {frame!r}, but was in {self.marker_frame!r} before")
        self.marker_frame = frame
        self._accept("marker", HandReading(stamp, marker, self._is_base(frame)))

    def from_camera(self, goal: HandPose) -> HandPose:
        """In the base frame, for a goal in the frame of the hand signal."""
        if self.camera is None:
            raise InputError(
                "it is in the camera's frame, whose pose is not known until the controller is ready"
            )
        self.has_placed_goals = True
        turned = goal.normalised().from_frame(self.camera_pose())
        return replace(turned, position=self.camera.to_base(goal.position))

    def camera_pose(self) -> HandPose:
        """In the base frame."""
        assert self.camera
        return HandPose.of_matrix(self.camera.pose[:3, 3], self.camera.pose[:3, :3])

    def newest_readings(self, state: ArmState) -> dict[Sensing, HandReading]:
        """Since the last call. In lock-step one from this very moment waits, since it may be overtaken."""
        self._now, newest = state.stamp, {}
        if self._first_stamp is None:
            self._first_stamp = state.stamp
        for sensing, readings in self._readings.items():
            while readings and not (self._lockstep and readings[0].stamp >= state.stamp):
                reading = readings.popleft()
                # A controller that had joined later would not have heard one from the first moment.
                if not self._lockstep or reading.stamp > self._first_stamp:
                    newest[sensing] = replace(reading, stamp=reading.stamp or state.stamp)
                    self._heard[sensing] = state.stamp
        return newest

    def best_signal(self, state: ArmState) -> Sensing | None:
        """The tracker while it is there, or else whichever was heard last. None if neither has been."""
        heard = self._heard
        if "tracker" in heard and state.seconds_since(heard["tracker"]) < LOST_TRACKER:
            return "tracker"
        return max(heard, key=heard.__getitem__, default=None)

    def note_gap(self) -> None:
        """Joint states have gone by unseen."""
        self._now = None
        if not self._lockstep:
            for readings in self._readings.values():
                readings.clear()

    def show_goal(self, stamp: int, goal: Array) -> None:
        if self._goal is None or not np.array_equal(goal, self._goal):
            self._goal = goal
            self._publish_goal(stamp, goal)

    def _accept(self, sensing: Sensing, reading: HandReading) -> None:
        self.refusal = ""
        self._readings[sensing].append(reading)

    def _is_base(self, frame: str) -> bool:
        return frame in (self._arm.base_frame, self._arm.profile.base_frame)

    def _require_sound(self, topic: str, stamp: int, point: Array) -> None:
        if not np.isfinite(point).all():
            self._refuse(f"{topic} is not finite")
        if np.abs(point).max() > FARTHEST_HAND:
            self._refuse(f"{topic} is over {FARTHEST_HAND:g} m from its frame's origin; give it in metres")
        if stamp and self._now is not None and abs(self._now - stamp) > OLDEST_VIEW * NANOSECONDS:
            self._refuse(f"{topic} is stamped by another clock than the joint states")

    def _refuse(self, reason: str) -> NoReturn:
        self.refusal = reason
        raise MalformedMessage(reason)
