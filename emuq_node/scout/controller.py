"""`scout` from one joint state to the next: a calibration and a motion, joined."""

from collections.abc import Callable
from typing import Any

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.diagnosis.surprises import TorqueWatch
from armscout_calibration.practice.exploration import Exploration
from armscout_calibration.practice.first_joint import first_joint_slip
from armscout_calibration.practice.fit_check import check_fit
from armscout_calibration.practice.practice import Practice
from armscout_calibration.practice.spot_check import spot_check
from armscout_calibration.practice.touches import TouchPractice
from armscout_calibration.sensors.choice import new_sensor
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.sensor import Sensor
from armscout_calibration.sensors.touch import TouchSensor
from armscout_calibration.touching.routes import TouchCell
from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.scheduler import Job
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.near_home import NearHome
from armscout_motion.tracking.executor import Executor
from emuq_node.scout.config import ScoutConfig

CARRYING = 0.1  # of the gripper's travel, beyond which it may hold something


class ScoutController:
    """Practises, or moves by its calibrated model while it watches for a change in the arm.

    Each method that starts something ends what went before, wherever the next joint state finds the arm.
    """

    sensor: Sensor
    monitor: HandMonitor  # outside practice

    def __init__(self, task: RecoverTask, config: ScoutConfig) -> None:
        self._task, self._config = task, config
        self._sensing = config.sensing  # outside practice
        self._touch_cell = TouchCell(task, config.touch_speed) if self._sensing == "touch" else None
        self.calibrator = Calibrator(task, is_zeroed=config.joint_1_zeroed)
        self.calibrator.forget_measurements(self.seeded_rng())
        self.executor = Executor(task, self.calibrator.model)
        self.near_home = NearHome(self.executor)
        self._torque_watch = TorqueWatch(self.calibrator.dynamics)
        self._trusted = self.model  # the last one that was, or else the nominal one
        self.closure: float | None = None  # of the gripper, if the cell tells it
        self.hold()

    @property
    def model(self) -> CalibratedModel:
        return self.executor.model

    @property
    def change(self) -> str | None:
        """What shows that the arm is no longer the one that it practised on, if anything does."""
        names = self._task.arm.joint_names
        if self.practice:
            return None
        if self.executor.stuck_joint is not None:
            told = "command" if self._task.arm.is_servoed else "torque"
            return f"{names[self.executor.stuck_joint]} does not follow its {told}"
        for joint in np.flatnonzero(self._torque_watch.has_changed):
            return f"{names[joint]} no longer moves as it did in practice"
        return self.calibrator.validation.slip

    def step(self, state: ArmState) -> JointCommand:
        """The state's stamps count from the start of the practice or the motion."""
        executor = self.executor
        executor.take(state)
        self.sensor.closure = self.closure
        if self.sensor.is_pressing:
            self.calibrator.dynamics.forget_window()
        elif not self._task.arm.is_servoed:
            self._take_torques(state)
        elif self.practice and self._task.arm.command_interface == "position":
            self.calibrator.servo_log.take(state)
        if self.practice:
            executor.model = self.calibrator.model
        self.sensor.listen()
        if self.sensor.has_heard and not (self.practice or self.model.diagnosis.problem):
            self.monitor.step()
        return executor.command()

    def practise(self, rng: np.random.Generator) -> None:
        """From nothing, because the arm may have changed since the last practice."""
        config = self._config
        self.adopt(Calibrator(self._task, is_zeroed=config.joint_1_zeroed))
        new_monitor = self._take_sensor(config.sensing, rng, is_learning=True)
        kind: type[Practice[Any]] = TouchPractice if config.sensing == "touch" else Exploration
        at_random = config.practice_goals == "random"
        self.practice: Practice[Any] | None = kind(
            self.sensor, self.executor, self.near_home, config.practice_seconds, rng, at_random
        )
        self.executor.run(self.practice.run(new_monitor))

    def end_practice(self, rng: np.random.Generator) -> None:
        """May be slow."""
        problem = self.sensor.problem or first_joint_slip(self._trusted, self.calibrator)
        self.calibrator.conclude(rng, self.executor.state.position, problem)
        self.adopt(self.calibrator)

    def adopt(self, calibrator: Calibrator) -> None:
        """Holds the arm by that calibrator's model."""
        self.calibrator, self.executor.model, self.executor.stuck_joint = calibrator, calibrator.model, None
        self._trusted = self._trusted if self.model.diagnosis.problem else self.model
        self._torque_watch = TorqueWatch(calibrator.dynamics)
        self.hold()

    def allow_for_change(self) -> None:
        """For the way home: without a joint that is stuck, and after a slip with the widest margins."""
        if self.calibrator.validation.slip:
            self.calibrator.forget_measurements(self.seeded_rng())
            self.executor.model = self.calibrator.model
        if self.executor.stuck_joint is not None:
            self.executor.model = self.model.without(self.executor.stuck_joint)

    def hold(self) -> None:
        self.executor.restart()
        self.calibrator.dynamics.forget_window()
        self.practice = None
        self.has_arrived: bool | None = None  # by its own belief; None while a motion is under way
        self._watch()

    def reach(self, target: Array, rng: np.random.Generator) -> None:
        """A point (3,) near home."""
        self._move(self.near_home.reach(target, rng))

    def go_home(self) -> None:
        self._move(self.near_home.go_home())

    def check_fit(self) -> None:
        """A short motion, after which `change` says whether a stored model still fits."""
        self._move(check_fit(self.executor, self.near_home, lambda: self.monitor, self.seeded_rng()))

    def spot_check(self) -> None:
        """A few touches, after which `change` says whether the geometry still fits."""
        self.hold()
        assert isinstance(self.sensor, TouchSensor)
        self._start(spot_check(self.sensor, self.executor))

    def listen_to(self, sensing: Sensing) -> None:
        """Says which signal the readings outside practice are from."""
        is_new, self._sensing = sensing != self._sensing, sensing
        if is_new and not self.practice:
            self._watch()

    def seeded_rng(self) -> np.random.Generator:
        """For what belongs to no episode."""
        return np.random.default_rng(self._config.seed)

    def _take_torques(self, state: ArmState) -> None:
        executor, dynamics, is_learning = self.executor, self.calibrator.dynamics, bool(self.practice)
        if misfit := dynamics.take(state, executor.last_effort, executor.model.chain, learning=is_learning):
            (self._torque_watch.take_in_practice if is_learning else self._torque_watch.take)(misfit)
        if (self.closure or 0) > CARRYING and not is_learning:  # that weight is no `change`
            dynamics.forget_window()

    def _move(self, motion: Job[bool]) -> None:
        self.hold()
        self._start(motion)

    def _start(self, motion: Job[bool]) -> None:
        def move() -> Job[None]:
            self.has_arrived = yield from motion

        self.executor.run(move())

    def _watch(self) -> None:
        self.monitor = self._take_sensor(self._sensing, self.seeded_rng(), is_learning=False)()

    def _take_sensor(
        self, sensing: Sensing, rng: np.random.Generator, *, is_learning: bool
    ) -> Callable[[], HandMonitor]:
        latency, cell = self._config.reward_latency, self._touch_cell
        self.sensor, new_monitor = new_sensor(
            sensing, self.executor, self.calibrator, latency, cell, rng, is_learning=is_learning
        )
        return new_monitor
