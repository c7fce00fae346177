"""A joint's inertia from the check's pulses.

A pulse starts a joint from rest and turns it one way only. Its momentum is then the integral of the torque
less a constant resistance, and never negative. The resistance and the command's delay are found on a grid,
and the inertia by least squares on the angles and the velocities.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.joints import ArmState

STEP = 0.004  # s
DELAYS = np.arange(0, 0.08, STEP)  # s from a joint state's stamp until the torque that answers it acts
EXCESSES = np.geomspace(0.01, 1.5, 120)  # the greatest torque less the resistance, over the ramp's height
LEAD_SECONDS = 0.3  # before the first motion, from which a pulse is fitted
FIRST_MOTION = 0.002  # rad
VELOCITY_WEIGHT = 0.05  # s: an angle's noise over a velocity's


@dataclass(frozen=True)
class Pulse:
    """The record of one push on one joint. Values count in the direction of the push."""

    joint: int
    direction: float
    states: list[ArmState]
    torques: list[float]  # N·m that answered each state but the last, in that direction

    @property
    def times(self) -> Array:
        return np.array([state.seconds_since(self.states[0].stamp) for state in self.states])

    @property
    def angles(self) -> Array:
        """rad from the start."""
        angles = self.direction * np.array([state.position[self.joint] for state in self.states])
        return np.asarray(angles - angles[0])

    @property
    def velocities(self) -> Array:
        return np.array([self.direction * state.velocity[self.joint] for state in self.states])


class Fit(NamedTuple):
    """What a joint's pulses say of its dynamics."""

    inertia: float  # kg·m², as the commanded torque meets it: a weak motor makes it larger
    resistances: list[float]  # N·m against each pulse: friction, and any load


def fit_inertia(pulses: Sequence[Pulse], model: Kinematics) -> Generator[None, None, Fit]:
    """For one joint's pulses. It yields every few ms, so that the guard keeps time."""
    tables = []
    for pulse in pulses:
        tables.append((yield from _fit_each_delay(pulse, model)))
    errors, inertias, resistances = np.moveaxis(np.array(tables), -1, 0)  # each (pulses, delays)
    best = errors.sum(axis=0).argmin()
    return Fit(float(np.exp(np.log(inertias[:, best]).mean())), resistances[:, best].tolist())


def _fit_each_delay(pulse: Pulse, model: Kinematics) -> Generator[None, None, list[tuple[float, ...]]]:
    """For each of DELAYS: the least squared error, with its inertia and its resistance."""
    times, angles, torques = pulse.times, pulse.angles, np.array(pulse.torques)
    moved = times[np.abs(angles) > FIRST_MOTION][0]
    kept = times >= times[times < moved][-1] - LEAD_SECONDS
    grid = np.arange(times[kept][0], times[-1] + STEP, STEP)
    seen = np.minimum(np.round((times[kept] - grid[0]) / STEP).astype(int), len(grid) - 1)
    measured = np.concatenate([angles[kept] - angles[kept].mean(), VELOCITY_WEIGHT * pulse.velocities[kept]])
    resistances = torques.max() - EXCESSES * np.ptp(torques)
    # N·m·s that go into damping, and into the other joints' motion. The model's links give that coupling.
    coupling = model.mass_matrix(pulse.states[0].position)[pulse.joint] * pulse.direction
    coupling[pulse.joint] = 0
    spent = model.damping[pulse.joint] * angles + [coupling @ state.velocity for state in pulse.states]
    losses = np.interp(grid, times, spent) + np.outer(resistances, grid)
    impulses = np.concatenate([[0], np.cumsum(torques * np.diff(times))])
    table: list[tuple[float, ...]] = []
    for index, delay in enumerate(DELAYS):
        net = np.interp(grid - delay, times, impulses) + torques[0] * np.minimum(grid - delay, 0) - losses
        momenta = net - np.minimum.accumulate(net, axis=1)
        turns = (STEP * (np.cumsum(momenta, axis=1) - momenta / 2))[:, seen]
        shapes = np.hstack([turns - turns.mean(axis=1, keepdims=True), VELOCITY_WEIGHT * momenta[:, seen]])
        mobilities = np.maximum(shapes @ measured / ((shapes**2).sum(axis=1) + 1e-30), 1e-9)
        errors = ((mobilities[:, None] * shapes - measured) ** 2).sum(axis=1)
        best = errors.argmin()
        table.append((errors[best], 1 / mobilities[best], resistances[best]))
        if index % 10 == 9:
            yield
    return table
