"""A node's joint states as `scout` takes them."""

from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.routine import RoutineSetup
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import NANOSECONDS, ArmState, nearest_turn
from emuq_node.scout.controller import ScoutController


class StateFeed:
    """Adds the hand signal to each state, and takes off whole turns and the time before the motion began."""

    def __init__(self, scout: ScoutController, setup: RoutineSetup) -> None:
        assert setup.agenda.practice_link
        self._scout, self._context, self.link = scout, setup.context, setup.agenda.practice_link
        self._task, self._sensing = setup.run.arm_task, setup.run.config.sensing
        self._began = 0  # the stamp at which the present motion began
        self.turns = np.zeros_like(self._task.home)  # (n,) rad

    @property
    def seconds(self) -> float:
        return self._context.state.seconds_since(self._began)

    @property
    def position(self) -> Array:
        return np.asarray(self._context.state.position - self.turns)

    def begin(self, seconds_ago: float = 0.0) -> None:
        """After joint states that scout has not seen."""
        self._began = self._context.state.stamp - round(seconds_ago * NANOSECONDS)
        self.link.note_gap()

    def count_turns(self) -> None:
        """Those that each continuous joint now stands from home."""
        position = self._context.state.position
        is_continuous = np.array([joint.range is None for joint in self._task.arm.profile.joints])
        self.turns = is_continuous * (position - nearest_turn(position, self._task.home))

    def read(self) -> ArmState:
        """A practice hears the signal that its setting names, and all else the best that there is."""
        state, sensing = self._context.state, self._sensing
        readings = self.link.newest_readings(state)
        if not self._scout.practice:
            sensing = self.link.best_signal(state) or sensing
            self._scout.listen_to(sensing)
        reading = readings.get(sensing)
        return replace(
            state,
            stamp=state.stamp - self._began,
            position=self.position,
            applied=state.applied
            if state.applied is None or not self._task.arm.is_servoed
            else state.applied - self.turns,
            hand_reading=reading and replace(reading, stamp=reading.stamp - self._began),
        )

    def step(self, state: ArmState) -> JointCommand:
        """Scout's command for a state from `read`. It shows the practice goal."""
        command = self._scout.step(state)
        self.link.show_goal(self._context.state.stamp, self._scout.sensor.goal)
        return command

    def is_rewarded(self, state: ArmState) -> bool:
        reading = state.hand_reading
        return bool(self._scout.practice and self._sensing == "reward" and reading and reading.values[0])
