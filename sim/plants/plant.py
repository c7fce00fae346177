"""One simulated arm."""

from collections.abc import Collection, Sequence
from typing import TypeVar

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.dynamics_file import ArmDynamics
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask

from .parts.faults import FaultInjector
from .parts.flaws import Latency, NoisyEncoders
from .parts.gears import Gears
from .parts.hands import ServoGripper
from .parts.part import Part, Transmission
from .parts.props import Block, Table, TaskObject
from .parts.tolerances import EncoderDiscs
from .physics import FINE_TIMESTEP, Physics, driven_spec, exclude_overlaps, timesteps_per_period

PartT = TypeVar("PartT", bound=Part)


class Plant:
    """An arm in MuJoCo, with its parts. It moves as told; the safety law is the caller's job.

    With no parts it is the nominal model, alone in space.
    """

    def __init__(
        self,
        task: ArmTask,
        start_stamp: int = 0,
        parts: Sequence[Part] = (),
        max_timestep: float = FINE_TIMESTEP,
        seed: int = 0,
    ) -> None:
        """`seed` is the one that its parts were drawn from, for what else belongs to this arm."""
        self.task, self.seed, self._stamp, self._parts = task, seed, start_stamp, list(parts)
        self._timesteps = timesteps_per_period(task, max_timestep)
        spec = driven_spec(task, max_timestep, [name for part in parts for name in part.fingers])
        if task.law.envelope.links_collide:
            exclude_overlaps(spec, task)
        for part in parts:
            part.build(spec)
        self.physics = Physics(task, spec.compile())
        self.model, self.data = self.physics.model, self.physics.data
        for part in parts:
            part.attach(self.physics)
        self._transmissions = [part for part in parts if isinstance(part, Transmission)]
        self.injector, self.encoders = self.part(FaultInjector), self.part(NoisyEncoders)
        self.table, self.object, self.block = self.part(Table), self.part(TaskObject), self.part(Block)
        self.gripper, self.latency = self.part(ServoGripper), self.part(Latency)
        self.gears, self.discs = self.part(Gears), self.part(EncoderDiscs)
        self.is_rough = self.gears is not None
        self.reset()

    def part(self, kind: type[PartT]) -> PartT | None:
        return next((part for part in self._parts if isinstance(part, kind)), None)

    def reset(self, configuration: Array | None = None) -> None:
        """At rest at these joint angles, or else at home or where a joint has seized. Time goes on."""
        mujoco.mj_resetData(self.model, self.data)
        self.physics.put(self.physics.start if configuration is None else configuration)
        for part in self._parts:
            part.reset()

    def place(self, state: ArmState) -> None:
        """Puts the free joints, and any object, into a recorded state."""
        law, physics = self.task.law, self.physics
        self.reset(np.where(law.is_free, state.position, law.home))
        self.data.qvel[physics.hinges] = physics.coupling @ np.where(law.is_free, state.velocity, 0)
        if self.object and state.tracked:
            self.object.place(state.tracked)

    def place_object(self, rng: np.random.Generator) -> None:
        """Draws a new place for the task's object, if it has one."""
        if self.object:
            self.object.draw(rng)
            if self.encoders:
                self.encoders.reset()  # whose reading carries the object

    def step(self, torque: Array) -> None:
        """Holds `torque` (n,) N·m for one control period."""
        for part in self._parts:
            torque = part.before_period(torque)
        self.advance(torque, self._timesteps)
        self._stamp += self.task.arm.period_ns
        for part in self._parts:
            part.after_period()

    def advance(self, torque: Array, timesteps: int) -> None:
        """Only the physics and the transmissions, for a caller with a clock of its own."""
        motors = slice(len(self.physics.driven))
        if self.gears:
            self.gears.renew()
        for count in [1] * timesteps if self._transmissions else [timesteps]:
            command = torque
            for transmission in self._transmissions:
                command = transmission.transmit(command)
            self.data.ctrl[motors] = command[motors]
            mujoco.mj_step(self.model, self.data, count)

    def state(self) -> ArmState:
        """As the sensors read it, with the task's object if it has one."""
        return self.encoders.read(self.exact_state, self.discs) if self.encoders else self.exact_state()

    def exact_state(self) -> ArmState:
        """The motors' true angles and velocities."""
        position, velocity = self.data.qpos[self.physics.driven], self.data.qvel[self.physics.driven]
        if rigid := self.physics.rigid:
            position, velocity = (np.concatenate([each, np.zeros(rigid)]) for each in (position, velocity))
        return ArmState(self._stamp, position, velocity, self.object.tracked() if self.object else None)

    def effort(self) -> Array:
        """N·m at each joint, gravity included, as a driver reports it."""
        torques = self.data.qfrc_actuator + self.data.qfrc_gravcomp
        return np.asarray(torques[self.physics.hinges] @ self.physics.coupling)

    def seize(self, joints: Collection[int]) -> None:
        """Jams these joints where they stand. It frees the others, unless a fault has seized them."""
        self.physics.jam(joints)

    def scale(self, mass: float, friction: float) -> None:
        """Makes the arm differ from its model by these factors, and resets it."""
        self.physics.scale(mass, friction)
        self.reset()

    def match(self, dynamics: ArmDynamics) -> None:
        """Takes a recorded arm's dynamics and delay, in place of the model's and of any spread."""
        self.physics.match(dynamics)
        if self.latency is None:
            self.latency = Latency(0.0)
            self.latency.attach(self.physics)
            self._parts.append(self.latency)
            self._transmissions.insert(0, self.latency)
        self.latency.seconds = dynamics.delay
        for part in self._parts:
            part.after_match()

    def warm(self, seconds: float) -> None:
        """As if a rough arm had been running for so long since its reset."""
        self.data.time += seconds

    # The truth, for scoring and for pictures. No controller may hear it.

    @property
    def faults(self) -> list[Fault]:
        """Those that have struck."""
        return self.injector.struck if self.injector else []

    @property
    def frame_corrections(self) -> Array | None:
        return self.injector.frame_corrections.copy() if self.injector else None

    def true_hand(self) -> Array:
        """(3,) m. Ask on every control period, because backlash depends on the way that the joints took."""
        return self.physics.hand_at(self._true_angles())

    def true_pose(self) -> HandPose:
        """The same, with its orientation."""
        return self.physics.pose_at(self._true_angles())

    def hand_at(self, configuration: Array) -> Array:
        """(3,) m: where the true hand rests at these encoder angles, amid any play that no load takes up."""
        angles = configuration - self.discs.error(configuration) if self.discs else configuration
        return self.physics.hand_at(self.gears.at_rest(angles) if self.gears else angles)

    def _true_angles(self) -> Array:
        if self.injector:
            return self.injector.link_angles(self.data.qpos[self.physics.driven])
        return self.exact_state().position
