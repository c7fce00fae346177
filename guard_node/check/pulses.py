"""The half of the check that moves: what its two procedures share, and what they have found."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from guard_node.check import remedies
from guard_node.check.findings import Finding, first_to_fix
from guard_node.check.gravity import Weighing
from guard_node.check.inertia import Fit, Pulse, fit_inertia
from guard_node.weight import Weight

RAMP_SECONDS = 1.0  # to the task's torque limit
PUSH_SECONDS = 1.5
PULSE_ANGLE = 0.012  # rad at which a pulse ends
STILL_SECONDS = 0.2
MAX_ANGLE = 0.18  # rad from the start, at which the check is broken off
VELOCITY_TOLERANCE = 1.3
LIGHTEST, HEAVIEST = 0.45, 2.0  # times the model's inertia: half, less the measurement's error, to twice
DAMPED_SECONDS = 0.1  # a joint's inertia over its damping


class BrokenOff(Exception):
    """The arm does something that makes further pulses unsafe."""


class Pulses:
    """Runs a procedure, one joint state at a time, and keeps its measurements and findings."""

    def __init__(
        self,
        law: SafetyLaw,
        state: ArmState,
        weight: Weight,
        procedure: Callable[["Pulses"], Iterator[Array]],
    ) -> None:
        """`procedure` yields one torque (n,) for each `state`."""
        self.law, self._weight, joints = law, weight, len(law.home)
        self.start = self.state = state  # the first and the newest
        self.may_stray = True  # while it is weighed: breaking off would leave a fall uncaught
        self.findings: list[Finding] = []
        self.breakaway = np.full(joints, np.inf)  # (n,) N·m
        self.inertia = law.response.inertia.copy()  # (n,) kg·m²; the model's for a joint that does not move
        self.friction = np.full(joints, np.inf)  # (n,) N·m, while it moves
        self.corrected_law: SafetyLaw | None = None  # for the damage found, if the guard is to allow for it
        self.seconds = 0.0  # that it took to find that damage
        self.is_done = False
        self._steps = procedure(self)

    @property
    def passed(self) -> bool:
        return self.is_done and not first_to_fix(self.findings)

    @property
    def measured(self) -> dict[str, Any]:
        return {}

    def suited(self, law: SafetyLaw) -> SafetyLaw:
        """With gains for the measured inertias. Those that its margins allow for change nothing."""
        modelled = self.law.response.inertia
        is_allowed_for = (self.inertia >= LIGHTEST * modelled) & (self.inertia <= HEAVIEST * modelled)
        return law.with_inertia(np.where(is_allowed_for, modelled, self.inertia))

    def torque(self, state: ArmState) -> Array:
        """Takes each state once."""
        self.state, strayed = state, np.abs(state.position - self.start.position)
        try:
            if strayed.max() > MAX_ANGLE and not self.may_stray:
                name = self.law.arm.joint_names[int(strayed.argmax())]
                remedy = remedies.for_gravity(self.law.arm.driver)
                raise BrokenOff(f"{name} turned by over {MAX_ANGLE} rad. {remedy}")
            return next(self._steps)
        except BrokenOff as reason:
            self.break_off(str(reason))
        except StopIteration:
            self.is_done = True
        return np.zeros_like(self.law.home)

    def break_off(self, reason: str) -> None:
        if not self.is_done:
            self.findings.append(Finding("pulses", "fix", f"broken off: {reason}"))
        self.is_done = True

    def weighing(self) -> Weighing:
        """The test of gravity, from the present state."""
        return Weighing(self.law, self._weight, lambda: self.state)

    def note_rigid_arm(self) -> None:
        remedy = remedies.for_rigid_arm(self.law.arm.driver)
        self.findings.append(Finding("torque mode", "fix", f"no joint moves, so it is off. {remedy}"))

    def measure_inertia(
        self, pulses: list[Pulse], meanwhile: Callable[[], Array]
    ) -> Generator[Array, None, Fit]:
        """Of one joint. `meanwhile` gives the torques for the joint states that pass."""
        model, joint = self.law.arm.kinematics, pulses[0].joint
        fitting = fit_inertia(pulses, model)
        while True:
            try:
                next(fitting)
            except StopIteration as end:
                fit: Fit = end.value
                break
            yield meanwhile()
        # The gains are for home, where the links may be spread otherwise.
        at_home, here = (model.mass_matrix(at)[joint, joint] for at in (self.law.home, self.state.position))
        self.inertia[joint] = fit.inertia * at_home / here
        self.friction[joint] = max(np.mean(fit.resistances), 0)
        return fit

    def inertia_text(self, joint: int) -> str:
        ratio = self.inertia[joint] / self.law.response.inertia[joint]
        # Where damping sets the pace, a few ms of the command's delay pass for inertia.
        is_bound = self.law.arm.kinematics.damping[joint] * DAMPED_SECONDS > self.inertia[joint]
        value = f"{'at most ' if is_bound else ''}{self.inertia[joint]:.2g} kg·m²"
        return f"its inertia is {value}, {ratio:.2g} times the model's"


def wrong_velocity(name: str, ratio: float) -> Finding | None:
    """`ratio` is a joint's reported velocity over the one that its angles show."""
    if 1 / VELOCITY_TOLERANCE < ratio < VELOCITY_TOLERANCE:
        return None
    remedy = (
        f"Multiply velocity_scale in the profile by {1 / ratio:.2g}" if ratio > 0.1 else "Mend the driver"
    )
    return Finding(name, "fix", f"reports {ratio:.2f} times its true velocity. {remedy}")
