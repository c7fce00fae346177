"""Relearning an arm that differs from its model: first practice, and then targets with no feedback at all."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from gymnasium.spaces import Box

from armscout_core.arrays import Array
from armscout_core.config.definitions import RecoverDefinition
from armscout_core.config.run_config import Sensing
from armscout_core.errors import InputError
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.parts.actions import JointTorques
from armscout_core.tasks.parts.fault_model import FaultModel
from armscout_core.tasks.parts.goal_test import GoalTest, LastStepTest
from armscout_core.tasks.parts.practice import Practice
from armscout_core.tasks.task import Observation

MAX_DRAWS = 10_000
ROUNDING = 1e-9  # m
JACO_GOAL_RADIUS = 0.05  # m


@dataclass(frozen=True)
class Senses:
    """The state that an agent observes on this task. Nothing else about the true arm reaches it."""

    position: Array  # (n,) rad
    velocity: Array  # (n,) rad/s
    applied: Array  # (n,) N·m that the motors were last told, after the safety law; NaN if not known
    seconds: float  # since the episode began
    has_reading: bool  # whether `reading` is new since the last observation
    reading_age: float  # s from the reading's stamp to the joint state's
    reading: Array  # (3,): the tracked hand in m; or 1 or 0 for `at_goal`, and then two zeros

    def as_vector(self) -> Array:
        times = [self.seconds, self.has_reading, self.reading_age]
        return np.concatenate([self.position, self.velocity, self.applied, times, self.reading])

    @classmethod
    def of(cls, vector: Array) -> "Senses":
        count = (len(vector) - 6) // 3
        position, velocity, applied = vector[: 3 * count].reshape(3, count)
        seconds, has_reading, age = vector[-6:-3].tolist()
        return cls(position, velocity, applied, seconds, bool(has_reading), age, vector[-3:])


class RecoverTask(ArmTask):
    """A task in which an arm with undeclared faults practises, and then reaches targets.

    An action is each joint's torque as a share of its limit, and then the practice goal (3,) in m.
    `achieved` is where the nominal model has the hand. In practice the episode's goal is zero.
    """

    description = "a recover task"
    definition: RecoverDefinition
    practice: Practice
    fault_model: FaultModel
    home_tolerance = 0.02

    def __init__(self, cell: Workcell) -> None:
        definition = cast(RecoverDefinition, cell.definition)
        count, safety = len(cell.law.home), cell.arm.profile.safety
        states = Box(-np.inf, np.inf, (3 * count + 6,), np.float64)
        low, high = np.append(-np.ones(count), safety.box_low), np.append(np.ones(count), safety.box_high)
        torques = JointTorques(cell.law, list(range(count)), columns=slice(-3))
        super().__init__(
            cell, states, Box(low, high, dtype=np.float64), torques, LastStepTest(definition.tolerance)
        )
        self.goal_space = Box(np.array(safety.box_low), np.array(safety.box_high), dtype=np.float64)
        self.practice, self.fault_model = Practice(GoalTest(definition.goal_radius)), FaultModel(cell)
        self.links = self.fault_model.links

    def observe(self, state: ArmState, goal: Array, began: int | None = None) -> Observation:
        """`began` is the stamp of the episode's first state."""
        heard = state.hand_reading
        senses = Senses(
            state.position,
            state.velocity,
            np.full_like(state.position, np.nan) if state.applied is None else state.applied,
            seconds=0.0 if began is None else state.seconds_since(began),
            has_reading=heard is not None,
            reading_age=state.seconds_since(heard.stamp) if heard else 0.0,
            reading=heard.values if heard else np.zeros(3),
        )
        return Observation(senses.as_vector(), self.arm.kinematics.hand(state.position), goal)

    def practice_goal(self, action: Array) -> Array:
        return np.asarray(action[-3:], dtype=float)

    def is_rewarded(self, observation: Observation, sensing: Sensing) -> bool:
        return sensing == "reward" and bool(Senses.of(observation.state).reading[0])

    def draw_configuration(self, rng: np.random.Generator) -> Array:
        """Joint angles within the share of each range that targets come from."""
        share, limits = self.definition.target_travel, self.law.range
        low, high = (self.home + share * (end - self.home) for end in (limits.lower, limits.upper))
        return np.where(self.law.is_free, rng.uniform(low, high), self.home)

    def is_fair_target(self, target: Array, start: Array) -> bool:
        """Far enough from the hand's `start`, from the base's axis and from the table."""
        definition = self.definition
        height = target[2] - self.arm.profile.safety.table_height
        return bool(
            np.linalg.norm(target - start) >= definition.min_target_distance
            and np.hypot(*target[:2]) >= definition.min_base_distance
            and height >= definition.min_target_height
        )

    def draw_target(self, rng: np.random.Generator) -> Array:
        """By the model. A simulation scores on the true arm's targets instead."""
        for _ in range(MAX_DRAWS):
            target = self.arm.kinematics.hand(self.draw_configuration(rng))
            if self.is_fair_target(target, self.start):
                return target
        raise InputError(f"the free joints of {self.arm.profile.name} cannot reach a valid target", "locked")

    def require_reachable(self, goal: Array) -> None:
        """Only the agent knows where this arm can reach."""
        profile, (low, high) = self.arm.profile, self.working_box()
        lowest = profile.safety.table_height + self.definition.least_height
        if goal[2] < lowest - ROUNDING and low[2] <= lowest:
            least = f"{100 * self.definition.least_height:.3g} cm"
            raise InputError(f"it is in collision: a goal must lie at least {least} above the table")
        for axis in np.flatnonzero((goal < low) | (goal > high)):
            room = f"{max(low[axis], lowest if axis == 2 else -np.inf):.3g} to {high[axis]:.3g} m"
            raise InputError(f"it is outside the box: with its clearance, {'xyz'[axis]} goes from {room}")
        for name, box in profile.obstacles.items():
            if ((box.low <= goal) & (goal <= box.high)).all():
                raise InputError(f"it is in collision: it lies inside the obstacle {name!r}")

    @property
    def scale(self) -> float:
        """The arm's size beside the Jaco's, for which calibration and motion state their lengths."""
        return self.definition.goal_radius / JACO_GOAL_RADIUS

    def nominal_model(self, *, healthy: bool = False) -> CalibratedModel:
        """The arm as its profile describes it. A `healthy` one has no joint locked."""
        return CalibratedModel.nominal(self.arm.kinematics, self.links, self.law.is_free | healthy)

    def working_box(self) -> tuple[Array, Array]:
        """The lowest and the highest corner (3,) for the true hand and watched bodies, after practice.

        The table is no wall of it, but a thing that the arm must not touch.
        """
        safety = self.arm.profile.safety
        low, high = np.add(safety.box_low, safety.clearance), np.subtract(safety.box_high, safety.clearance)
        if safety.box_low[2] <= safety.table_height:
            low[2] = -np.inf
        return low - ROUNDING, high + ROUNDING
