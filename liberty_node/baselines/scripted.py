"""A controller written for the Fetch tasks and `jaco-push`, to show that they can be solved."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.kinematics.differential_ik import scaled_within
from armscout_core.learning.agent import Agent
from armscout_core.tasks import fetch
from armscout_core.tasks.task import Observation, Task

FETCH_RATE = 25.0  # decisions in each s. With fewer, all that follows is as much slower.
GAIN = 15.0  # 1/s
STAND_OFF = 0.077  # m from the object's centre that the hand can pass at
PUCK_DECELERATION = 0.98  # m/s², from the scene's friction


def require_fit(task: Task, config: RunConfig) -> fetch.FetchTask:
    own = fetch.FetchTask.of(task, config.agent, "agent")
    own.require_targets(config.agent, "agent")
    return own


class ScriptedController(Agent):
    """Chooses the hand's velocity by fixed rules. Planar vectors are complex numbers."""

    def __init__(self, task: Task, config: RunConfig) -> None:
        super().__init__(task, config)
        self._definition = require_fit(task, config).definition

    def act(self, observation: Observation) -> Array:
        definition, fingers = self._definition, []
        if definition.scene is None:
            velocity = GAIN * (observation.goal - observation.achieved)
        elif definition.uses_gripper:
            velocity, finger = _pick_and_place(observation)
            fingers = [finger]
        else:
            planar = (_slide if definition.target_offset else _push)(observation)
            velocity = np.array([planar.real, planar.imag, 0])
        action = scaled_within(velocity * definition.decision_rate / FETCH_RATE / definition.hand_speed, 1)
        if definition.scene and not definition.uses_gripper:
            action[2] = -1
        return np.append(action, fingers)


def _pick_and_place(seen: Observation) -> tuple[Array, float]:
    to_object, opening = seen.state[fetch.OBJECT], seen.state[fetch.FINGERS][0]
    if np.linalg.norm(to_object) < 0.02:
        return GAIN * (to_object if opening > 0.03 else seen.goal - seen.achieved), -1.0
    hover = 0.06 * (np.linalg.norm(to_object[:2]) > 0.015 or opening < 0.03)
    return GAIN * (to_object + np.array([0, 0, hover])), 1.0


def _push(seen: Observation) -> complex:
    way, hand = _way_and_hand(seen)
    if abs(way) < 0.02:
        return 0j
    if abs(np.angle(-hand)) > 0.5:
        return _unit(way) * _get_behind(hand)
    return _unit(way) * complex(min(0.45, 5 * abs(way) + 10 * max(0, -hand.real - 0.04)), -GAIN * hand.imag)


def _slide(seen: Observation) -> complex:
    """Lines up behind the puck, and then speeds up with it while cancelling its sideways drift."""
    needed = _launch_velocity(_planar(seen.goal - seen.achieved))
    hand = -_planar(seen.state[fetch.OBJECT]) / _unit(needed)
    puck = _planar(seen.state[fetch.OBJECT_VELOCITY]) / _unit(needed)
    is_sliding = abs(puck) > 0.1
    if abs(needed) < 0.2 or (is_sliding and (puck.real > 0.97 * abs(needed) or abs(hand) > 0.06)):
        return 0j
    hand += 0.014j * np.angle(needed)  # the fingers are flat, so a slanted shot needs an offset
    if hand.real > 0 or abs(hand.imag) > (0.025 if is_sliding else 0.008):
        return _unit(needed) * _get_behind(hand)
    return _unit(needed) * complex(min(0.98 * abs(needed), max(puck.real, 0) + 0.5), -1.5 * puck.imag)


def _launch_velocity(way: complex) -> complex:
    """MuJoCo's friction cone is a pyramid, so a puck slows along each diagonal independently."""
    diagonals = np.array([way.real + way.imag, way.real - way.imag])
    first, second = np.sign(diagonals) * np.sqrt(2 * PUCK_DECELERATION * np.abs(diagonals))
    return complex(first + second, first - second) / 2


def _way_and_hand(seen: Observation) -> tuple[complex, complex]:
    """From the object to the goal; and the hand as seen from the object, with x along that way."""
    way = _planar(seen.goal - seen.achieved)
    return way, -_planar(seen.state[fetch.OBJECT]) / _unit(way)


def _get_behind(hand: complex) -> complex:
    """A velocity that circles the object until the hand is behind it."""
    waypoint = STAND_OFF * _unit(hand) * np.exp(-1j * np.clip(np.angle(-hand), -0.8, 0.8))
    return complex(GAIN * (waypoint - hand))


def _planar(vector: Array) -> complex:
    return complex(vector[0], vector[1])


def _unit(planar: complex) -> complex:
    return complex(np.exp(1j * np.angle(planar)))
