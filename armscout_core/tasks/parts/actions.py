"""From an agent's actions to commands for the joints."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.tasks.drive import Drive, ZeroOrderHold


class ActionMapping(ABC):
    """What an action means for the arm, and how the arm gets to where an episode starts."""

    spares_any_joint = False  # whether a policy can go on without one, since a strong servo picks the joints

    def __init__(self, law: SafetyLaw) -> None:
        self.law = law
        self.model = law.arm.kinematics  # the one that it acts through
        self.home = law.home  # (n,) rad, where an episode starts
        self.start = self.model.hand(self.home)  # (3,) m, the hand there
        self.clear = law.home  # (n,) rad, where the arm waits while the scene is reset
        self.updates_per_step = 1  # of the request, each from a new joint state

    @abstractmethod
    def command(self, action: Array, state: ArmState) -> JointCommand:
        """For the first decision of an episode."""

    def new_drive(self) -> Drive:
        return ZeroOrderHold(self.command)

    def hold(self, configuration: Array, state: ArmState) -> JointCommand:
        """Moves the free joints to these angles, and holds them there."""
        return self.law.hold(configuration, state)

    def can_start_from(self, configuration: Array) -> bool:
        """Whether a policy can set off for a goal from these joint angles."""
        return True

    @property
    def problem(self) -> str | None:
        """Why the arm must not go on, if its requests have shown a reason."""
        return None

    def act_through(self, calibrated: CalibratedModel) -> None:
        """Takes it in place of the nominal model."""
        raise InputError("this task's actions go through no model of the arm")

    def absorbs(self, key: str, stored: Any, value: Any) -> bool:
        """Whether actions keep their meaning when this entry of a task's identity changes."""
        return False

    def settings(self) -> dict[str, Any]:
        """What changes how the arm answers, but not what an action means."""
        return {}


class JointTorques(ActionMapping):
    """Actions whose `columns` are the torques of `joints`, as shares of their limits."""

    def __init__(self, law: SafetyLaw, joints: list[int], columns: slice = slice(None)) -> None:
        super().__init__(law)
        self._joints, self._columns = joints, columns

    def command(self, action: Array, state: ArmState) -> JointCommand:
        request = np.zeros(len(self.home))
        request[self._joints] = np.clip(action, -1, 1)[self._columns] * self.law.torque.most[self._joints]
        return JointCommand(effort=request)

    def action_of(self, request: Array) -> Array:
        """The inverse of `command`, from its effort."""
        return np.clip(request[self._joints] / self.law.torque.most[self._joints], -1, 1)
