"""The seven domains of the EMU-Q paper's table 1. docs/reference/tasks.md says where its code differs."""

from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from armscout_core.arrays import Array


class Verdict(NamedTuple):
    """What one step has come to."""

    reached: bool
    failed: bool = False
    classic_reward: float = -1.0  # of a step that does not reach the goal


class GoalOnly(gymnasium.Env[Array, Array]):
    """Gymnasium's simulator with actions in [-1, 1]. An episode ends at the goal (1) or a failure (-1)."""

    simulator_id: ClassVar[str]
    bounds: ClassVar[tuple[tuple[float, float], ...]]  # of each observation, which is clipped to them
    action_size: ClassVar[int] = 1

    def __init__(self, classic: bool = False) -> None:
        self.simulator: Any = gymnasium.make(self.simulator_id, disable_env_checker=True).unwrapped
        self._low, self._high = np.array(self.bounds, dtype=float).T
        self.observation_space = Box(self._low, self._high, dtype=np.float64)
        self.action_space = Box(-1.0, 1.0, (self.action_size,), np.float64)
        self._classic = classic

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        return self.start(seed).clip(self._low, self._high), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        seen, reward, ended, _, _ = self.drive(np.clip(action, -1, 1))
        verdict = self.judge(seen, float(reward), bool(ended))
        reached, failed = bool(verdict.reached and not verdict.failed), bool(verdict.failed)
        reward = (0.0 if reached else verdict.classic_reward) if self._classic else reached - failed
        seen = seen.clip(self._low, self._high)
        return seen, float(reward), reached or failed, False, {"is_success": reached}

    def start(self, seed: int | None) -> Array:
        return np.asarray(self.simulator.reset(seed=seed)[0])

    def drive(self, action: Array) -> Any:
        return self.simulator.step(action)

    def judge(self, seen: Array, reward: float, ended: bool) -> Verdict:
        """From what the simulator gave. By default its own ending is the goal."""
        return Verdict(ended)


class SinglePendulum(GoalOnly):
    """Swinging a pendulum upright."""

    simulator_id = "Pendulum-v1"
    bounds = ((-1, 1), (-1, 1), (-8, 8))

    def drive(self, action: Array) -> Any:
        return self.simulator.step(action * self.simulator.max_torque)

    def judge(self, seen: Array, reward: float, ended: bool) -> Verdict:
        return Verdict(abs(np.arctan2(seen[1], seen[0])) < 0.05, classic_reward=reward)


class MountainCarHard(GoalOnly):
    """Driving up a hill, with the engine and the flag of the discrete MountainCar-v0."""

    simulator_id = "MountainCarContinuous-v0"
    bounds = ((-1.2, 0.6), (-0.07, 0.07))

    def __init__(self, classic: bool = False) -> None:
        super().__init__(classic)
        self.simulator.power, self.simulator.goal_position = 0.001, 0.5


class DoublePendulum(GoalOnly):
    """Swinging an acrobot's tip above its pivot."""

    simulator_id = "Acrobot-v1"
    bounds = (*[(-1, 1)] * 4, (-4 * np.pi, 4 * np.pi), (-9 * np.pi, 9 * np.pi))

    def drive(self, action: Array) -> Any:
        self.simulator.AVAIL_TORQUE = action
        return self.simulator.step(0)


class CartpoleSwingUp(GoalOnly):
    """Swinging up a pole that hangs from a cart."""

    simulator_id = "CartPole-v1"
    bounds = ((-3.4, 3.4), (-8, 8), (0, 2 * np.pi), (-10, 10))

    def start(self, seed: int | None) -> Array:
        self.simulator.x_threshold, self.simulator.theta_threshold_radians = 3.0, np.inf
        self.simulator.state = super().start(seed) + np.array([0, 0, np.pi, 0])
        return np.asarray(self.simulator.state)

    def drive(self, action: Array) -> Any:
        self.simulator.force_mag = 10 * action[0]  # N
        return self.simulator.step(1)

    def judge(self, seen: Array, reward: float, ended: bool) -> Verdict:
        return Verdict(np.cos(seen[2]) > 0.8, ended, -100 if ended else np.cos(seen[2]) - 1)


class LunarLander(GoalOnly):
    """Landing at the centre of a pad."""

    simulator_id = "LunarLanderContinuous-v3"
    bounds = ((-1.2, 1.2), (-0.2, 1.6), (-3.3, 2), (-2.8, 0.8), (-3.4, 2.5), (-4, 9), (0, 1), (0, 1))
    action_size = 2

    def judge(self, seen: Array, reward: float, ended: bool) -> Verdict:
        return Verdict(np.abs(seen[:2]).max() < 0.05, ended, -100 if ended else -1)


class Reacher(GoalOnly):
    """Bringing a planar arm's tip to a target."""

    simulator_id = "Reacher-v5"
    bounds = (*[(-1, 1)] * 4, *[(-0.2, 0.2)] * 2, (-90, 90), (-35, 35), *[(-0.41, 0.41)] * 2)
    action_size = 2

    def judge(self, seen: Array, reward: float, ended: bool) -> Verdict:
        distance = float(np.linalg.norm(seen[-2:]))  # m
        return Verdict(distance < 0.015, classic_reward=-distance)


class Hopper(GoalOnly):
    """Jumping high on one leg."""

    simulator_id = "Hopper-v5"
    bounds = ((0.6, 1.4), (-0.25, 0.25), (-1.5, 0.1), (-1.5, 0.1), (-0.9, 0.9), *[(-10, 10)] * 6)
    action_size = 3

    def judge(self, seen: Array, reward: float, ended: bool) -> Verdict:
        height, fell = seen[0], abs(seen[1]) > 0.2 or seen[0] < 0.7
        return Verdict(height > 1.3, fell and height <= 1.3, -1000 if fell else -1)
