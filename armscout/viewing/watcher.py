"""Snapshots of a running graph, from its joint states and events."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from armscout.viewing.shapes import TRAIL_POINTS, Snapshot
from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask


class Watcher:
    def __init__(self, task: ArmTask) -> None:
        self._task, self._locked, self._caption = task, task.damage.locked, "starting"
        self._stop = ""  # why the guard passes nothing on
        self._goal: Array | None = None
        self._trail: deque[Array] = deque(maxlen=TRAIL_POINTS)

    def take_event(self, name: str, message: str, values: Mapping[str, Any]) -> None:
        if name == "run":  # it may have found seized joints
            self._locked = [int(number) - 1 for number in values["config"]["locked"]]
        elif name == "episode_start":
            is_practice = self._task.has_practice and values["phase"] == "training"  # which has no one goal
            self._goal = None if is_practice else np.array(values["goal"])
            self._trail.clear()
        elif name == "guard":
            self._stop = "" if values["enabled"] else message
        if name.startswith(("episode_", "goal_", "ready", "seized")):
            self._caption = message

    def snapshot(self, state: ArmState) -> Snapshot:
        hand = self._task.arm.kinematics.hand(state.position)
        if (
            not self._trail
            or np.linalg.norm(hand - self._trail[-1]) > 0.05 * self._task.definition.goal_radius
        ):
            self._trail.append(hand)
        return Snapshot(state, self._goal, np.array(self._trail), self._locked, self._stop or self._caption)
