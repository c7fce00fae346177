"""Running an arm from one joint state to the next."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.velocity_law import limit_velocity
from armscout_core.scheduler import Job
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.timing import paths
from armscout_motion.timing.dynamic_limits import GENTLE, DynamicLimits, Scaling
from armscout_motion.timing.servo_limits import ServoLimits
from armscout_motion.timing.time_optimal import time_path
from armscout_motion.tracking.computed_torque import ComputedTorqueController
from armscout_motion.tracking.follower import LARGE_LAG, MotionFollower
from armscout_motion.tracking.velocity_control import VelocityController

STUCK_SECONDS = 1.0  # for which a joint lags without moving before its motion is given up
STUCK_ANGLE = 0.005  # rad that count as moving
NEARLY_ALL = 0.8  # of a joint's torque. If the model needs so much, a colder or rougher spot can stop it.
PASSED_SHARE = 0.7  # of a request, under which it is the safety law that stops a joint, and no fault


class Executor:
    """Resumes one job for each joint state, and gives the command that follows the job's motion."""

    def __init__(self, task: RecoverTask, model: CalibratedModel) -> None:
        self.task = task
        self.state = ArmState(0, task.home, 0 * task.home)  # the latest; its stamps may count from anywhere
        kind = VelocityController if task.arm.is_servoed else ComputedTorqueController
        self.controller: MotionFollower = kind(task.law, model)
        self.stuck_joint: int | None = None  # that a motion was given up for, against the model
        self.weak_joint: int | None = None  # that the last motion was given up for, as the model allows
        self.last_effort = np.zeros_like(task.home)  # (n,) N·m
        self.directions = np.zeros_like(task.home)  # (n,) from -1 to 1: which way each joint last turned
        self.restart()

    @property
    def model(self) -> CalibratedModel:
        """It may be replaced between any two joint states."""
        return self.controller.model

    @model.setter
    def model(self, model: CalibratedModel) -> None:
        self.controller.model = model

    @property
    def destination(self) -> Array:
        """The configuration at which the present motion ends."""
        return self.controller.motion.end

    @property
    def angles(self) -> Array:
        """(n,) rad at which the model has the arm as it now stands, with the backlash of unloaded joints."""
        return np.asarray(self.state.position - self.controller.free_play * self.directions)

    def hand(self) -> Array:
        """(3,) m, by the model."""
        return self.model.chain.hand(self.angles)

    def restart(self) -> None:
        """Drops the job. The next joint state may come from anywhere, and the arm stays there."""
        self._is_started = False
        self._job: Job[None] | None = None

    def run(self, job: Job[None]) -> None:
        """It takes over the present motion."""
        self._job = job

    def take(self, state: ArmState) -> None:
        if self._is_started:
            self.directions = self.controller.turned(self.directions, state.position - self.state.position)
        self.state = state
        if not self._is_started:
            self._is_started, self.last_effort = True, np.zeros_like(self.last_effort)
            self.directions = np.zeros_like(self.directions)
            self.controller.stay(state.position)

    def command(self) -> JointCommand:
        """Once for each state that it takes."""
        if self._job:
            next(self._job, None)
        command = self.controller.command(self.state)
        self.last_effort = command.effort
        return command

    def limits(self, law: SafetyLaw, scaling: Scaling) -> DynamicLimits:
        """By the model as it is now."""
        if law.arm.is_servoed:
            return ServoLimits(self.model, law, self.task.scale, scaling, self.state.response.pace)
        return DynamicLimits(self.model, law, self.task.scale, scaling)

    def gentle_limits(self) -> DynamicLimits:
        """Those of `start_along`."""
        return self.limits(self.task.law, GENTLE)

    def seconds_to(self, configurations: Array) -> Array:
        """(N,): about what `move` takes to each of `configurations` (N, n)."""
        return self.gentle_limits().seconds(configurations - self.destination) + GENTLE.ramp_seconds

    def start_along(self, path: paths.Path) -> Job[None]:
        """Times a path from `destination` gently, and sets off. The caller must have checked it."""
        motion = yield from time_path(path, self.gentle_limits())
        self.controller.follow(motion, GENTLE.allowed_lag)

    def start_towards(self, configuration: Array) -> Job[None]:
        """On a straight line, which the caller must have checked."""
        return self.start_along(paths.through(np.array([self.destination, configuration])))

    def move(self, configuration: Array) -> Job[bool]:
        """On a straight line, which the caller must have checked. Returns whether it arrived."""
        yield from self.start_towards(configuration)
        return (yield from self.keep_up())

    def keep_up(self) -> Job[bool]:
        """Returns whether the present motion came to its end. If a joint does not follow, the arm stays."""
        controller, self.weak_joint = self.controller, None
        anchors, since = self.state.position, np.full_like(self.last_effort, self.state.seconds)
        while controller.is_moving:
            yield
            state = self.state
            is_close = np.abs(controller.lag) < min(controller.allowed_lag, LARGE_LAG / 2)
            is_well = is_close | (np.abs(state.position - anchors) > STUCK_ANGLE)
            anchors, since = (
                np.where(is_well, state.position, anchors),
                np.where(is_well, state.seconds, since),
            )
            if state.seconds - since.min() > STUCK_SECONDS:
                joint = int(since.argmin())
                if self.task.arm.is_servoed:
                    self.stuck_joint = None if self._is_at_a_limit(joint) else joint
                elif self._is_too_weak(joint):
                    self.weak_joint = joint
                elif not self.is_held_back(joint):
                    self.stuck_joint = joint
                controller.stay(state.position)
                return False
        return True

    def settle(self, seconds: float) -> Job[None]:
        """Waits until the hand is where the reference has it, but for no longer than `seconds`."""
        end, wanted = self.state.seconds + seconds, self.model.chain.hand(self.destination)
        while self.state.seconds < end:
            if np.linalg.norm(self.hand() - wanted) < 0.03 * self.task.definition.goal_radius:
                return
            yield
            yield

    def wait(self, seconds: float) -> Job[None]:
        end = self.state.seconds + seconds
        while self.state.seconds < end:
            yield

    def _is_too_weak(self, joint: int) -> bool:
        """By the model, to set off from here the way that it lags."""
        dynamics, way = self.model.dynamics, np.sign(self.controller.lag)
        [holding], [loads] = dynamics.statics(self.model.chain, self.state.position[None])
        needed = way * holding + dynamics.breakaway(loads)
        return bool(needed[joint] > NEARLY_ALL * self.task.law.envelope.max_torque[joint])

    def _is_at_a_limit(self, joint: int) -> bool:
        """Whether the guard's law would keep that joint of an arm with servos from catching up."""
        law, wanted = self.task.cell.work_law, self.controller.lag
        allowed = limit_velocity(law, wanted, self.state.position, previous=wanted, elapsed=1.0)
        return bool(allowed[joint] / wanted[joint] < PASSED_SHARE)

    def is_held_back(self, joint: int) -> bool:
        """By the safety law."""
        applied = self.state.applied
        return applied is not None and bool(abs(applied[joint]) < PASSED_SHARE * abs(self.last_effort[joint]))
