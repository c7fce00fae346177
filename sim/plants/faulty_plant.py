"""An arm that is not its model. It alone knows how, and where its hand really is."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.dynamics_file import ArmDynamics
from armscout_core.description.model import HAND
from armscout_core.description.scenery import add_obstacles, add_table
from armscout_core.errors import InputError
from armscout_core.kinematics.corrections import FrameCorrector, turns_about
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.tasks.recover import MAX_DRAWS, RecoverTask

from .reach_plant import ReachPlant

ARM_STREAM = 6  # beside the streams of a run's episodes
ANGLE_NOISE, SPEED_NOISE = 0.0002, 0.004  # standard deviations in rad and rad/s
ROTORS, FRICTIONS = (0.7, 1.4), (0.8, 1.2)  # times the model's, on an arm with no fault
PAYLOAD = "armscout/payload"
NO_MASS = 1e-9  # kg


class FaultyPlant(ReachPlant):
    """Its joint angles are the encoders'. Unless it is matched, torques act one control period late."""

    task: RecoverTask

    def __init__(
        self, task: RecoverTask, start_stamp: int = 0, faults: Sequence[Fault] = (), seed: int = 0
    ) -> None:
        self._start_angles, self._bias = task.home.copy(), np.zeros_like(task.home)
        self._rng = rng = np.random.default_rng([seed, ARM_STREAM])
        super().__init__(task, start_stamp)
        model, count = self.model, len(task.home)
        self._model_friction, self._model_damping = self.friction.copy(), model.dof_damping[self._driven]
        self.rotors *= rng.uniform(*ROTORS, count)
        self.friction *= rng.uniform(*FRICTIONS, count)
        self._scratch = mujoco.MjData(model)
        self._corrector, self._slips = FrameCorrector(model, task.links), task.links.no_corrections()
        self._play = np.zeros(count)  # rad either way, between each encoder and its link
        self._seized: set[int] = set()  # by a fault
        self._is_matched = False
        self._jammed: Collection[int] = ()  # by `seize`
        self._first_stamp, self._seconds = start_stamp, 0.0
        self.faults: list[Fault] = []  # those that have struck, as they now are
        self._given = list(faults)
        self._coming = sorted(faults, key=lambda fault: fault.at)
        self._refresh()
        self.strike_due(0.0)
        self.reset()

    def reset(self, noise: np.random.Generator | None = None) -> None:
        """A seized joint stays where it is stuck. `noise` replaces the source of the sensors' noise."""
        super().reset()
        self._links = self._start_angles.copy()
        self.data.qpos[self._hinges] = self._linkage.angles(self._links)
        self.data.qfrc_applied[self._driven] = self._bias
        self._late_torque = np.zeros_like(self._bias)
        self._rng = noise or self._rng
        self._reading: ArmState | None = None

    def state(self) -> ArmState:
        """With noise, which is drawn once for each moment."""
        if self._reading is None:
            true = self.exact_state()
            noise = self._rng.standard_normal((2, len(true.position)))
            position = true.position + ANGLE_NOISE * noise[0]
            self._reading = replace(true, position=position, velocity=true.velocity + SPEED_NOISE * noise[1])
        return self._reading

    def step(self, torque: Array) -> None:
        if not self._is_matched:
            torque, self._late_torque = self._late_torque, np.array(torque)
        super().step(torque)
        self._reading = None
        self.strike_due((self._stamp - self._first_stamp) / NANOSECONDS)

    def match(self, dynamics: ArmDynamics) -> None:
        """In place of its random spread. Its faults come on top."""
        super().match(dynamics)
        self._is_matched = True
        self._model_friction, self._model_damping = self.friction.copy(), self.model.dof_damping[self._driven]
        overwritten = [fault for fault in self.faults if fault.kind in ("gain", "friction")]
        self.faults = [fault for fault in self.faults if fault not in overwritten]
        for fault in overwritten:
            self.strike(fault)

    def seize(self, joints: Collection[int]) -> None:
        """Joints that a fault has jammed stay so."""
        self._jammed = joints
        super().seize({*joints, *self._seized})

    @property
    def frame_corrections(self) -> Array:
        return self._slips.copy()

    def true_hand(self) -> Array:
        """(3,) m. Ask on every control period, because backlash depends on the way that the joints took."""
        encoders = self.data.qpos[self._driven]
        self._links = np.clip(self._links, encoders - self._play, encoders + self._play)
        return self.hand_at(self._links)

    def hand_at(self, angles: Array) -> Array:
        """(3,) m: where the true hand is at these encoder angles, backlash aside."""
        self._scratch.qpos[self._hinges] = self._linkage.angles(angles)
        mujoco.mj_kinematics(self.model, self._scratch)
        return np.array(self._scratch.site(HAND).xpos)

    def draw_target(self, rng: np.random.Generator) -> Array:
        """Where the true hand is, in a pose that the joints that are left can take without contact."""
        task, seized = self.task, list(self._seized)
        start = self.hand_at(self._start_angles)
        for _ in range(MAX_DRAWS):
            pose = task.draw_pose(rng)
            pose[seized] = self._start_angles[seized]
            target, ends, hinges = self.hand_at(pose), self.model.jnt_range.T, self._linkage.angles(pose)
            is_beyond = self.model.jnt_limited & ((hinges < ends[0]) | (hinges > ends[1]))
            if task.is_fair_target(target, start) and not is_beyond.any():
                mujoco.mj_collision(self.model, self._scratch)
                if not self._scratch.ncon:
                    return target
        raise InputError("with these faults the arm cannot reach any valid target", "faults")

    def misalign(self, frame_corrections: Array) -> None:
        """Adds slips of any kind, as `armscout_core.kinematics.corrections` describes them."""
        self._slips = self._slips @ frame_corrections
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
        self._first_stamp -= round(seconds * NANOSECONDS)
        self.strike_due(self._seconds + seconds)

    def strike(self, fault: Fault) -> None:
        """`fault.joint` is a number."""
        model, links, size = self.model, self.task.links, fault.size
        joint = int(fault.joint or 1) - 1
        hinge = self._driven[joint]
        if fault.kind == "seized":  # in mid-run it stays where it is
            self._start_angles[joint] = self.data.qpos[hinge] if fault.at else self.task.home[joint] + size
            self._seized.add(joint)
            size = self._start_angles[joint] - self.task.home[joint] if fault.at else size
        elif fault.kind == "gain":
            model.actuator_gainprm[joint, 0] = size
        elif fault.kind == "friction":
            self.friction[joint] = size * self._model_friction[joint]
            model.dof_damping[hinge] = size * self._model_damping[joint]
        elif fault.kind == "torque_bias":
            self.data.qfrc_applied[hinge] = self._bias[joint] = size
        elif fault.kind == "payload":
            model.body(PAYLOAD).mass = max(size, NO_MASS)
        elif fault.kind == "backlash":
            self._play[joint] = size / 2
        elif fault.kind == "encoder_offset":
            offsets = size * np.eye(len(self._driven))[joint]
            self._slips[:-1] = self._slips[:-1] @ links.offset_corrections(offsets)
            model.jnt_range[self._hinges] -= (self._linkage.matrix @ offsets)[:, None]
        else:
            axis = links.frames[joint] @ fault.axis if fault.axis else links.across[joint, 0]
            bend = turns_about(size * axis / np.linalg.norm(axis), links.middles[joint])
            self._slips[hinge + 1] = bend @ self._slips[hinge + 1]
        self.faults.append(fault.model_copy(update={"size": float(size), "at": 0.0}))
        self._refresh()

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        """A table and boxes to strike, and a weight in the hand that gravity compensation does not know."""
        add_table(spec, self.task.arm.profile)
        add_obstacles(spec, self.task.arm.profile)
        hand = spec.site(HAND)
        place = self.task.arm.kinematics.model.site(HAND).pos
        hand.parent.add_body(
            name=PAYLOAD, pos=place, ipos=[0, 0, 0], mass=NO_MASS, inertia=[1e-12] * 3, explicitinertial=True
        )

    def _refresh(self) -> None:
        self._corrector.apply(self._slips)
        self._recompute_constants(self._scratch)
        self.seize(self._jammed)
