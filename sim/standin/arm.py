"""An arm behind a driver that behaves as badly as the real ones. Times are seconds, from the caller."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.definitions import is_task_file, kind_of
from armscout_core.config.run_config import OWN_RECOVER_TASK, OWN_TASK
from armscout_core.description.dynamics_file import load_dynamics
from armscout_core.tasks.registry import task_from_arguments

from ..plants.assembly import make_plant
from ..plants.fault_list import load_faults
from ..plants.parts.part import Part
from .config import Fault, StandinConfig, load_behaviour
from .controllers import CONTROLLERS, Command
from .servos import HobbyServos, Servos

TIMESTEP = 0.0025  # s
NOISE = 0.0002, 0.004, 0.05  # standard deviations in rad, rad/s and N·m
FAULTY = 0  # the joint that faults strike
TIGHT_LIMIT = 0.15  # rad beyond where the joint stands when the fault strikes
LEAST_FRICTION = 0.15  # of the task's torque
CAMERA_FAULTS = "object_lost", "object_jumps"
CARRY_SPEED = 2  # times each joint's top speed
SLOW_RATE = 10.0  # Hz
UNLIKE_THE_MODEL = 1.6, 1.3  # times its mass, and its friction
# The task whose cell is simulated for each kind: on the Jaco, and on the arm of a profile.
CELLS = {
    "reach": ("jaco-reach", OWN_TASK),
    "button": ("jaco-reach", OWN_TASK),
    "recover": ("jaco-recover", OWN_RECOVER_TASK),
    "push": ("jaco-push", "jaco-push"),
}


@dataclass(frozen=True)
class Reading:
    """One joint state, as a driver would publish it."""

    time: float
    names: list[str]
    position: list[float]
    velocity: list[float]
    effort: list[float]

    def picked(self, indices: Sequence[int]) -> "Reading":
        columns: list[list[Any]] = [self.names, self.position, self.velocity, self.effort]
        return Reading(self.time, *([column[index] for index in indices if column] for column in columns))


class Standin:
    """A plant behind a driver's modes, timing and faults."""

    def __init__(self, config: StandinConfig, now: float, seed: int = 0, extras: Sequence[Part] = ()) -> None:
        self._task = task = task_from_arguments(task=_task_name(config), robot=config.robot, locked=())
        self.config, self.behaviour = config, load_behaviour(config.driver, task.arm.profile)
        drivers = task.arm.profile.hardware.drivers if task.arm.profile.hardware else {}
        own_frame = drivers[config.driver].base_frame if config.driver in drivers else None
        self.base_frame = own_frame or task.arm.base_frame
        faults = load_faults(config.faults, task, config.seed)
        self.plant = make_plant(task, 0, faults, config.seed, extras, config.is_rough)
        if task.arm.profile.reach:  # models often have no friction, and the check relies on a real arm's
            self.plant.physics.friction = np.maximum(
                self.plant.physics.friction, LEAST_FRICTION * task.law.torque.most
            )
        if config.dynamics:
            dynamics = load_dynamics(config.dynamics, task.arm.profile)
            own_delay = config.feedback_delay + config.feedback_jitter / 2  # which a recorded delay includes
            self.plant.match(dynamics.model_copy(update={"delay": max(dynamics.delay - own_delay, 0)}))
        has_own_spread = self.plant.injector or config.dynamics
        mass, friction = (1.0, 1.0) if has_own_spread else UNLIKE_THE_MODEL
        if not self.behaviour.adds_gravity:  # a simulator's masses are those of the model that it was given
            mass = 1.0
        self.plant.scale(
            config.mass_scale or mass, friction if config.friction_scale is None else config.friction_scale
        )
        self.plant.model.body_gravcomp *= self.behaviour.adds_gravity and not self.behaviour.has_hobby_servos
        kind = HobbyServos if self.behaviour.has_hobby_servos else Servos
        self._servos = kind(self.plant, TIMESTEP) if self.behaviour.controller else None
        # With a torque bias, a payload or its own weight it would have drifted before any guard was there.
        may_drift = self.plant.injector is not None or not self.behaviour.adds_gravity
        self._awaits_first_command = may_drift and not (self.behaviour.mode_service or self._servos)
        self.plant.model.opt.timestep = TIMESTEP
        self._friction = self.plant.physics.friction.copy()
        self._ranges = self.plant.model.jnt_range.copy(), self.plant.model.jnt_limited.copy()
        self._rng = np.random.default_rng(seed)
        self._time = self._began = self._commanded = self.next_reading = now
        self._torque = np.zeros_like(task.home)
        self._on_the_way: deque[tuple[float, Reading]] = deque()
        self._last: Reading | None = None
        self._seized: list[int] = []
        self._reading_until = now
        self._waiting: Command | None = None  # its subscription keeps only the newest
        self.command_loss = config.command_loss
        self.in_torque_mode = False
        self.fault: Fault = "none"
        self.strike("none")
        self.is_carried = False  # home, after a repair
        self.strike(config.fault)
        self.seize(config.seized)

    @property
    def next_event(self) -> float:
        events = [self.next_reading, *(due for due, _ in self._on_the_way)]
        if self._waiting is not None and not self._is_starved:
            events.append(self._reading_until)
        return min(events)

    @property
    def torque(self) -> Array:
        """N·m that the motors add to the driver's gravity compensation, if it has any."""
        timeout = self.behaviour.command_timeout
        is_forgotten = timeout is not None and self._time - self._commanded > timeout
        return self._torque * (self.in_torque_mode and not is_forgotten)

    def is_blocked(self, now: float) -> bool:
        """Whether commands and services must wait for the driver's reads."""
        return self._is_starved or now < self._reading_until

    @property
    def command_order(self) -> list[int]:
        """The joint that each value of an array goes to."""
        order = list(range(len(self._torque)))
        return [*order[2::-1], *order[3:]] if self.fault == "wrong_order" else order

    def command(self, values: Sequence[Any], now: float, seconds: tuple[float, ...] = ()) -> None:
        """Unchecked, as in the real drivers. A trajectory has a row of values for each of `seconds`."""
        if self.fault != "inactive" and (not self.command_loss or self._rng.random() >= self.command_loss):
            rows = np.array(
                values, float, ndmin=2
            )  # a trajectory names its joints, so it has no order to get wrong
            self._waiting = Command(rows if seconds else rows[:, np.argsort(self.command_order)], seconds)
            self._serve_command(now)

    def set_mode(self, torque_mode: bool) -> None:
        self.in_torque_mode = torque_mode and self.fault != "refuses_torque_mode"
        self.plant.seize(self._seized if self.in_torque_mode else range(len(self._torque)))

    def seize(self, joints: Sequence[str]) -> None:
        self._seized = [self._task.arm.profile.joint_index(joint) for joint in joints]
        self.set_mode(self.in_torque_mode)

    def strike(self, fault: Fault) -> None:
        repairs_the_arm = fault == "none" and self.fault not in CAMERA_FAULTS
        self.fault, model, data = fault, self.plant.model, self.plant.data
        torque_mode = self.in_torque_mode and fault != "leaves_torque_mode"
        if repairs_the_arm:
            # A guard that carries the arm's weight must see it move, and would take a jump for a fault.
            self.is_carried = not self.behaviour.adds_gravity
            if not self.is_carried:
                self.plant.reset()
            self._torque, self._waiting = np.zeros_like(self._torque), None
            if self._servos:
                self._servos.reset()
                self._controller = CONTROLLERS[str(self.behaviour.controller)](self._servos)
            self.plant.physics.friction[:] = self._friction
            model.jnt_range[:], model.jnt_limited[:] = self._ranges
            torque_mode = self.behaviour.mode_service is None and not self._awaits_first_command
        elif fault == "inactive" and self._servos:
            self._controller.deactivate()
        elif fault == "sticky_joint":
            self.plant.physics.friction[FAULTY] = 12.0
        elif fault == "tight_limit":
            model.jnt_range[FAULTY] = data.qpos[FAULTY] + np.array([-TIGHT_LIMIT, TIGHT_LIMIT])
            model.jnt_limited[FAULTY] = True
        self.set_mode(torque_mode)

    def readings(self, now: float) -> Iterator[Reading]:
        """Those that are due to be published."""
        self._serve_command(now)
        if now >= self.next_reading:
            self._run_to(now)
            period = max(self._period, self.behaviour.blocking_read)
            self._reading_until = now + self.behaviour.blocking_read
            self.next_reading = max(self.next_reading + period, now + period / 2)  # no burst after a stall
            due = now + self.config.feedback_delay + self._rng.uniform(0, self.config.feedback_jitter)
            self._on_the_way.append((due, self._read()))
        while self._on_the_way and self._on_the_way[0][0] <= now:
            reading = self._on_the_way.popleft()[1]
            if self.fault != "silent":
                yield reading

    @property
    def _period(self) -> float:
        rate = self.config.feedback_rate or self.behaviour.feedback_rate
        return 1 / (SLOW_RATE if self.fault == "slow_feedback" else rate)

    @property
    def _is_starved(self) -> bool:
        """A timer that is due again when its reads end is served first, for ever."""
        return self.fault == "starved" or self._period <= self.behaviour.blocking_read

    def _serve_command(self, now: float) -> None:
        if self._waiting is not None and not self.is_blocked(now):
            self._run_to(now)
            if self._awaits_first_command:
                self._awaits_first_command = False
                self.set_mode(True)
            command, self._commanded, self._waiting = self._waiting, now, None
            if self._servos:
                self._controller.take(command._replace(values=self._in_own_units(command.values)))
            else:
                self._torque = command.values[0]

    def _in_own_units(self, values: Array) -> Array:
        """An angle is meant in the turn in which the driver reports it."""
        is_velocity = "velocity" in str(self.behaviour.controller)
        if self.fault in ("takes_degrees", "all_in_degrees"):
            values = np.radians(values)
        if is_velocity:
            values[:, FAULTY] *= -1 if self.fault == "reversed_joint" else 1
            return values
        return np.asarray(values - 2 * np.pi * np.array(self.behaviour.turns))

    def _run_to(self, now: float) -> None:
        steps = int((now - self._time) / TIMESTEP + 1e-6)
        if steps > 0 and self.is_carried:
            self._carry_home(steps * TIMESTEP)
        elif steps > 0:
            self._advance(steps)
            self._time += steps * TIMESTEP
            if self.plant.injector:
                self.plant.injector.strike_due(self._time - self._began)

    def _advance(self, steps: int) -> None:
        if self._servos is None:
            torque = self.torque
            torque[FAULTY] *= -1 if self.fault == "reversed_joint" else 1
            return self.plant.advance(torque, steps)
        for _ in range(steps):
            self._torque = self._servos.torque(self._controller.goal(TIMESTEP))
            self.plant.advance(self._torque, 1)

    def _carry_home(self, seconds: float) -> None:
        """It is then held until the next command."""
        state, reach = self.plant.exact_state(), CARRY_SPEED * self._task.arm.top_speed * seconds
        step = np.clip(self._task.home - state.position, -reach, reach)
        self.plant.place(replace(state, position=state.position + step, velocity=np.zeros_like(step)))
        self._time += seconds
        self.is_carried, self._awaits_first_command = bool((np.abs(step) >= reach).any()), True
        self.set_mode(False)

    def _read(self) -> Reading:
        if self.fault == "frozen" and self._last:
            return replace(self._last, time=self._time)
        behaviour, state, fault = self.behaviour, self.plant.exact_state(), self.fault
        truth = np.array([state.position, state.velocity, self.plant.effort()])
        position, velocity, effort = self._rng.normal(truth, np.array(NOISE)[:, None])
        if self.plant.discs:
            position = self.plant.discs.read(position)
        if self._servos:
            position = self._servos.read(position)
        if behaviour.wraps:
            position = np.arctan2(np.sin(position), np.cos(position))
        position += 2 * np.pi * np.array(behaviour.turns)
        position[FAULTY] += {"whole_turn": 2 * np.pi, "jump": 0.5}.get(fault, 0.0)
        position = np.degrees(position) if fault == "all_in_degrees" else position
        velocity = np.degrees(velocity) % 360 if fault == "degrees" else velocity * behaviour.velocity_factor
        if fault == "shuffled" or not behaviour.measures_effort:
            effort[:] = np.nan
        others = [*behaviour.fingers, *["wheel_joint"] * (fault == "shuffled")]
        columns = (values.tolist() + [0.0] * len(others) for values in (position, velocity, effort))
        reading = Reading(self._time - 0.05 * (fault == "time_back"), [*behaviour.joints, *others], *columns)
        order = self._rng.permutation(len(reading.names)).tolist() if fault == "shuffled" else behaviour.order
        self._last = reading.picked(order) if order else reading
        if behaviour.has_hobby_servos:
            self._last = replace(self._last, velocity=[], effort=[])
        return self._last


def _task_name(config: StandinConfig) -> str:
    if config.task and is_task_file(config.task):
        return config.task
    kind = kind_of(config.task) if config.task else "reach" if config.faults is None else "recover"
    of_a_jaco, own = CELLS.get(kind, CELLS["reach"])
    return own if config.robot and config.task != of_a_jaco else of_a_jaco
