"""Snapshots of a running graph, from its joint states and events."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from armscout.simulator import sim
from armscout.viewing.shapes import TRAIL_POINTS, Snapshot, best_hand
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask


class Watcher:
    """Keeps what a graph's events have said, and makes a snapshot of each joint state."""

    def __init__(self, task: ArmTask, true_arm: sim.Plant | None = None) -> None:
        """A `true_arm` has a simulated arm's true faults. Without one it shows those that were diagnosed."""
        self.true_arm, self._found = true_arm, Diagnosis()
        self.estimated_hand: Array | None = None
        self.closure: float | None = None
        self.button: Array | None = None  # (3,) m, a simulated one, which is shown as the goal
        self.reward_topic = task.reward_topic  # if it has one, the controller takes no goals
        self._first_stamp: int | None = None
        self._task, self._locked, self._caption = task, task.damage.locked, "starting"
        self._stop = ""  # why the guard passes nothing on
        self._goal: Array | None = None
        self._trail: deque[Array] = deque(maxlen=TRAIL_POINTS)

    def take_event(self, name: str, message: str, values: Mapping[str, Any]) -> None:
        if name == "run":  # it may have found seized joints
            self._locked = [int(number) - 1 for number in values["config"]["locked"]]
            self.reward_topic = values["config"].get("reward_topic") or self._task.reward_topic
        elif name == "episode_start":
            practice = self._task.practice
            is_practice = practice and practice.includes(values["phase"])  # which has no one goal
            self._goal = None if is_practice or not values["goal"] else np.array(values["goal"])
            self._trail.clear()
        elif name == "diagnosis":
            self._found = Diagnosis(faults=values["diagnosis"] or [])
        elif name == "guard":
            self._stop = "" if values["enabled"] else message
        if name.startswith(("episode_", "goal_", "ready", "seized")):
            self._caption = message

    def take_reading(self, goal: Array) -> None:
        """Of a goal that a stream moves."""
        self._goal = goal

    def snapshot(self, state: ArmState) -> Snapshot:
        seen = Snapshot(
            state,
            self._goal if self.button is None else self.button,
            np.empty((0, 3)),
            self._locked,
            self._stop or self._caption,
            estimated_hand=self.estimated_hand if self._task.practice else None,
            faults=self._found.faults,
            closure=self.closure,
        )
        if (true_arm := self.true_arm) and true_arm.injector:
            self._first_stamp = self._first_stamp or state.stamp
            true_arm.injector.strike_due(state.seconds_since(self._first_stamp))
            seen = replace(
                seen,
                true_hand=true_arm.hand_at(state.position),
                frame_corrections=true_arm.frame_corrections,
                faults=true_arm.faults,
            )
        hand = best_hand(self._task, seen)
        if (
            not self._trail
            or np.linalg.norm(hand - self._trail[-1]) > 0.05 * self._task.definition.goal_radius
        ):
            self._trail.append(hand)
        return replace(seen, trail=np.array(self._trail))
