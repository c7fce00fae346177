"""What makes an arm differ from its model in the ways that a diagnosis names."""

from collections.abc import Sequence

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND
from armscout_core.kinematics.corrections import FrameCorrector, turns_about
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.tasks.parts.fault_model import FaultModel

from ..physics import Physics
from .part import NO_MASS, POINT_MASS, Part

PAYLOAD = "armscout/payload"


class FaultInjector(Part):
    """Strikes each fault when it is due. The plant's joint angles are then the encoders'."""

    def __init__(self, fault_model: FaultModel, faults: Sequence[Fault], frames: Array | None = None) -> None:
        """`frames` are the frame corrections of the healthy arm, which its faults come on top of."""
        self._arm, self._links, self._home = fault_model.arm, fault_model.links, fault_model.law.home
        self.struck: list[Fault] = []  # as they now are
        self.frame_corrections = self._links.no_corrections() if frames is None else frames
        self._given, self._coming = list(faults), sorted(faults, key=lambda fault: fault.at)
        self._bias = np.zeros_like(self._home)  # N·m
        self._play = np.zeros_like(self._home)  # rad either way, between each encoder and its link
        self._elapsed, self._seconds = 0, 0.0  # ns that the plant has stepped; and s by the faults' clock

    def build(self, spec: mujoco.MjSpec) -> None:
        """A weight in the hand, which gravity compensation does not know."""
        place = self._arm.kinematics.model.site(HAND).pos
        spec.site(HAND).parent.add_body(name=PAYLOAD, pos=place, **POINT_MASS)

    def attach(self, physics: Physics) -> None:
        super().attach(physics)
        self._corrector = FrameCorrector(physics.model, self._links)
        self._refresh()
        self.strike_due(0.0)

    def reset(self) -> None:
        self._link_angles = self.physics.start.copy()
        self.physics.data.qfrc_applied[self.physics.driven] = self._bias

    def after_period(self) -> None:
        self._elapsed += self._arm.period_ns
        self.strike_due(self._elapsed / NANOSECONDS)

    def after_match(self) -> None:
        """The faults come on top of the matched dynamics."""
        overwritten = [fault for fault in self.struck if fault.kind in ("gain", "friction")]
        self.struck = [fault for fault in self.struck if fault not in overwritten]
        for fault in overwritten:
            self.strike(fault)

    def link_angles(self, encoders: Array) -> Array:
        """(n,) rad. Ask on every control period, because backlash depends on the way that the joints took."""
        self._link_angles = np.minimum(
            np.maximum(self._link_angles, encoders - self._play), encoders + self._play
        )
        return np.asarray(self._link_angles)

    def misalign(self, frame_corrections: Array) -> None:
        """Adds frame corrections of any kind, as `armscout_core.kinematics.corrections` describes them."""
        self.frame_corrections = self.frame_corrections @ frame_corrections
        self._refresh()

    def add(self, faults: Sequence[Fault]) -> None:
        """Those that are new strike in mid-run, with their times counted from now."""
        new = [each for each in faults if each not in self._given]
        self._given += new
        self._coming += [each.model_copy(update={"at": self._seconds + each.at + 1e-9}) for each in new]
        self._coming.sort(key=lambda fault: fault.at)

    def strike_due(self, seconds: float) -> None:
        """`seconds` count from the simulation's start."""
        self._seconds = seconds
        while self._coming and self._coming[0].at <= seconds:
            self.strike(self._coming.pop(0))

    def skip(self, seconds: float) -> None:
        """As if so much time had passed."""
        self._elapsed += round(seconds * NANOSECONDS)
        self.strike_due(self._seconds + seconds)

    def strike(self, fault: Fault) -> None:
        """`fault.joint` is a number."""
        physics, model, links, size = self.physics, self.physics.model, self._links, fault.size
        joint = int(fault.joint or 1) - 1
        hinge = physics.driven[joint]
        if fault.kind == "seized":  # in mid-run it stays where it is
            physics.start[joint] = physics.data.qpos[hinge] if fault.at else self._home[joint] + size
            physics.seized.add(joint)
            size = physics.start[joint] - self._home[joint] if fault.at else size
        elif fault.kind == "gain":
            model.actuator_gainprm[joint, 0] = size
        elif fault.kind == "friction":
            physics.friction[joint] = size * physics.modelled_friction[joint]
            model.dof_damping[hinge] = size * physics.modelled_damping[joint]
        elif fault.kind == "torque_bias":
            physics.data.qfrc_applied[hinge] = self._bias[joint] = size
        elif fault.kind == "payload":
            model.body(PAYLOAD).mass = max(size, NO_MASS)
        elif fault.kind == "backlash":
            self._play[joint] = size / 2
        elif fault.kind == "encoder_offset":
            offsets = size * np.eye(len(physics.driven))[joint]
            self.frame_corrections[:-1] = self.frame_corrections[:-1] @ links.offset_corrections(offsets)
            model.jnt_range[physics.hinges] -= (physics.coupling @ offsets)[:, None]
        else:
            axis = links.frames[joint] @ fault.axis if fault.axis else links.across[joint, 0]
            bend = turns_about(size * axis / np.linalg.norm(axis), links.middles[joint])
            self.frame_corrections[hinge + 1] = bend @ self.frame_corrections[hinge + 1]
        self.struck.append(fault.model_copy(update={"size": float(size), "at": 0.0}))
        self._refresh()

    def _refresh(self) -> None:
        self._corrector.apply(self.frame_corrections)
        self.physics.refresh()
