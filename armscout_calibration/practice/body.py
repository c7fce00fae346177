"""What `scout` knows of its arm, and its hold on that arm from one joint state to the next."""

from collections import deque
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from armscout_calibration.estimation.dynamics import Dynamics
from armscout_calibration.estimation.geometry import ErrorLayout
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose
from armscout_core.tasks.recover import RecoverTask, Senses
from armscout_motion.planning.near_home import Planner
from armscout_motion.tracking.computed_torque import LAG, ComputedTorqueController
from armscout_motion.validity.practice_space import Workspace

T = TypeVar("T")
Script = Generator[None, None, T]  # resumed once for each joint state, while the mover works out the torque

JACO_GOAL_RADIUS = 0.05  # m
STUCK_SECONDS = 1.0  # for which a joint lags without moving before its leg is given up
STUCK_ANGLE = 0.005  # rad that count as moving
MOST_SIGHTINGS = 1000
TEST_SIGHTINGS = 2  # the latest, which the model must have foretold
MOST_MISFIT = 1.2  # of the task's tolerance, that any model may be off; one sighting is off by about a third
MISFIT_DOUBTS = 3.0  # times its expected error, that a model may be off where that is more
PASSED_SHARE = 0.7  # of a request, under which it is the safety law that stops a joint, and no fault


class Body:
    senses: Senses  # the latest

    def __init__(self, task: RecoverTask) -> None:
        self.task, self.radius, model = task, task.definition.goal_radius, task.arm.new_model()
        self.size = self.radius / JACO_GOAL_RADIUS
        self.posterior = GeometryPosterior(ErrorLayout(task.links), self.size)
        self.dynamics = Dynamics(task.law, model)
        self.mover = ComputedTorqueController(task.law, model, self.dynamics)
        self.planner = Planner(self.posterior, Workspace(task), self.mover, self.radius)
        self.seized_at = np.full(len(task.home), np.nan)  # rad
        self.stuck_joint: int | None = None  # that a leg was given up for
        self.slip: str | None = None  # what shows that the geometry is no longer the arm's
        # For the latest sightings: the m by which the model missed each before it was fitted, if too many.
        self.misses: deque[float | None] = deque(maxlen=TEST_SIGHTINGS)
        self.has_changed = False  # during the practice, so that the geometry was learned afresh
        self._request = np.zeros_like(task.home)
        self._is_started = False

    @classmethod
    def healthy(cls, task: RecoverTask) -> "Body":
        """The arm as its profile describes it, with no joint locked."""
        body = cls(task)
        body.mover.is_usable = np.ones_like(task.law.is_free)
        return body

    def begin(self) -> None:
        """The next joint state may come from anywhere."""
        self._is_started = False
        self.dynamics.forget_window()

    def feel(self, senses: Senses, *, learning: bool) -> None:
        self.senses = senses
        if not self._is_started:
            self._is_started, self._request = True, np.zeros_like(self._request)
            self.mover.stay(senses.position)
        self.dynamics.take(senses, self._request, self.posterior.geometry, learning=learning)

    def request(self) -> Array:
        """(n,) N·m, for the state that was last felt."""
        self._request = self.mover.request(self.senses, self.posterior.geometry)
        return self._request

    def believed_hand(self, angles: Array) -> Array:
        return np.asarray(self.posterior.geometry.hands(angles[None])[0])

    def hand_pose(self, angles: Array) -> HandPose:
        positions, turns = self.posterior.geometry.hand_frames(angles[None])
        return HandPose.of_matrix(positions[0], turns[0])

    def add_sighting(self, angles: Array, hand: Array, covariance: Array) -> None:
        """Before it is fitted, it tests the model."""
        posterior = self.posterior
        misfit = float(np.linalg.norm(hand - self.believed_hand(angles)))
        doubt = float(posterior.hand_doubts(angles[None])[0])
        is_missed = misfit > self.allowed_misfit(doubt, posterior.scatter())
        self.misses.append(misfit if is_missed else None)
        if len(posterior.sightings) < MOST_SIGHTINGS:
            posterior.sightings = posterior.sightings.plus(angles, hand, covariance)

    def allowed_misfit(self, doubt: float, scatter: float) -> float:
        """m between the hand and the model's, from the m that the posterior and its sightings expect."""
        return max(MOST_MISFIT * self.task.tolerance, MISFIT_DOUBTS * float(np.hypot(doubt, scatter)))

    def move(self, angles: Array) -> Script[bool]:
        """Returns whether it arrived. If a joint does not follow, the arm stays where it has got to."""
        self.mover.go_to(angles)
        return (yield from self.keep_up())

    def keep_up(self) -> Script[bool]:
        """Likewise, for the motion that the mover has been given."""
        anchors, since = self.senses.position, np.full_like(self.seized_at, self.senses.seconds)
        while self.mover.is_moving:
            yield
            senses = self.senses
            is_close = np.abs(self.mover.lag) < min(self.mover.leg.allowed_lag, LAG / 2)
            is_well = is_close | (np.abs(senses.position - anchors) > STUCK_ANGLE)
            anchors, since = (
                np.where(is_well, senses.position, anchors),
                np.where(is_well, senses.seconds, since),
            )
            if senses.seconds - since.min() > STUCK_SECONDS:
                joint = int(since.argmin())
                is_held_back = abs(senses.applied[joint]) < PASSED_SHARE * abs(self._request[joint])
                self.stuck_joint = self.stuck_joint if is_held_back else joint
                self.mover.stay(senses.position)
                return False
        return True

    def settle(self, seconds: float) -> Script[None]:
        """Waits until the hand is where the reference has it, but for no longer than `seconds`."""
        end, wanted = self.senses.seconds + seconds, self.believed_hand(self.mover.leg.end)
        while self.senses.seconds < end:
            if np.linalg.norm(self.believed_hand(self.senses.position) - wanted) < 0.03 * self.radius:
                return
            yield
            yield

    def wait(self, seconds: float) -> Script[None]:
        end = self.senses.seconds + seconds
        while self.senses.seconds < end:
            yield

    def mark_seized(self, is_seized: Array) -> None:
        self.seized_at, self.stuck_joint = np.where(is_seized, self.senses.position, np.nan), None
        self.use_what_moves()

    def use_what_moves(self) -> None:
        self.mover.is_usable = self.task.law.is_free & np.isnan(self.seized_at)
