"""The hand as its own sensor: it touches the table, or a box that the profile marks as touchable."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.touches import Touch
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.offsets import HandOffset
from armscout_calibration.sensors.sensor import Sensor
from armscout_calibration.touching.approaches import Approach, plan_approach
from armscout_calibration.touching.candidates import Candidates, Proposer
from armscout_calibration.touching.clearance import Clearance
from armscout_calibration.touching.descent import Ending
from armscout_calibration.touching.record import TouchRecord
from armscout_calibration.touching.routes import Routes, TouchCell
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import cross
from armscout_core.scheduler import Job
from armscout_motion.timing import paths
from armscout_motion.timing.time_optimal import TimedPath, time_path
from armscout_motion.tracking.executor import Executor

TRIED, BOX_TRIED = 10, 4  # of the best candidates on each face, for which an approach and a route are sought
LIFT, BOX_LIFT = 0.03, 0.06  # m on the Jaco
LIFTED, LIFT_SECONDS = 0.01, 1.5  # rad that the joint must then turn back, in so many s
SURPRISING, REPEATED, REPEATS = 0.008, 0.003, 3  # m above the model, m between two descents, and how many
RISES = 8  # steps, at most, to get clear of the table
RETURNS = 3  # attempts to get home
LEAVING_SECONDS = 2.5  # besides the way home


class TouchSensor(Sensor):
    """Makes touches. Between them nothing shows the hand."""

    def __init__(
        self, executor: Executor, calibrator: Calibrator, cell: TouchCell, rng: np.random.Generator
    ) -> None:
        super().__init__(executor, calibrator)
        self.cell, self._rng, self.proposer = cell, rng, Proposer(rng)
        self.spared: set[int] = set()  # joints that have proved too weak

    def outage(self) -> str:
        return "nothing shows the hand between touches"

    def routes(self, evidence: MeasurementSet) -> Routes:
        """By the present fit, as far as this evidence confirms it."""
        self.cell.close_fingers(self.closure)
        posterior, scale = self.calibrator.posterior, self._executor.task.scale
        clearance = Clearance(posterior, evidence, self.cell.outline, scale, self._rng)
        return Routes.of(self.cell, self._executor, clearance, self.spared)

    def plan(
        self, routes: Routes, scored: list[tuple[Candidates, Array]], seconds: float
    ) -> Job[tuple[Approach, TimedPath] | None]:
        """For the candidate with the best score that can be touched, and left for home, in so many s."""
        ranked: list[tuple[float, Candidates, int]] = []
        for found, scores in scored:
            is_usable = (scores > -np.inf) & (
                found.seconds + self.seconds_home(routes, found.angles) < seconds
            )
            best = [index for index in np.argsort(-scores).tolist() if is_usable[index]]
            ranked += [
                (scores[index], found, index) for index in best[: TRIED if found.face.is_table else BOX_TRIED]
            ]
        for _, found, index in sorted(ranked, key=itemgetter(0), reverse=True):
            approach = yield from plan_approach(routes, found, index)
            if approach is None or (route := (yield from routes.to(approach.start))) is None:
                continue
            if route.duration + approach.seconds + self.seconds_home(routes, approach.start) < seconds:
                return approach, route
        return None

    def seconds_home(self, routes: Routes, angles: Array) -> Array:
        """(...,) from the angles (..., n), with time to spare."""
        return LEAVING_SECONDS + 1.3 * routes.limits.seconds(routes.home - angles)

    def touch(self, routes: Routes, approach: Approach) -> Job[Touch | Ending]:
        """From the approach's start. When it returns, the hand is still lifting off.

        A touch that comes well before the model's is made again, since a hitch of friction would not repeat.
        """
        executor, descent, face = self._executor, approach.descent, approach.face
        closure, earlier = self.closure, np.inf  # the former before a touch can bend a finger
        for _ in range(REPEATS):
            gone = abs(executor.destination - approach.start)[descent.joint]
            ending, angles, directions = yield from self._press(routes, approach, descent.turn - gone)
            if ending is not Ending.TOUCHED:
                return ending
            height = descent.height(angles)
            if height < SURPRISING * executor.task.scale or abs(height - earlier) < REPEATED:
                record = TouchRecord(
                    face=face.name,
                    angles=angles.round(6).tolist(),
                    directions=directions.round(2).tolist(),
                    closure=closure,
                )
                self.touches.append(record)
                return record.measurement(face, routes.clearance.chain, self.cell.outline)
            earlier = height
            yield from executor.keep_up()
        return Ending.STALLED

    def _press(self, routes: Routes, approach: Approach, turn: float) -> Job[tuple[Ending, Array, Array]]:
        """One descent by at most `turn` rad, and the start of the lift. With its angles and directions."""
        executor, descent, self.is_pressing = self._executor, approach.descent, True
        ending, angles = yield from replace(descent, turn=turn).run(executor)
        directions, back = executor.directions, -descent.velocity / descent.speed * executor.task.scale
        back *= LIFT if approach.face.is_table else BOX_LIFT
        # Without a touch the model has learned nothing, and only the start is known to be clear.
        end = executor.destination + back if ending is Ending.TOUCHED else approach.start
        lift = yield from time_path(paths.through(np.array([executor.destination, end])), routes.limits)
        executor.controller.follow(lift, np.inf)
        latest, has_lifted = executor.state.seconds + LIFT_SECONDS, False
        while not has_lifted and executor.state.seconds < latest:
            yield
            has_lifted = abs(executor.state.position - angles)[descent.joint] > LIFTED
        self.is_pressing = False
        if not has_lifted:  # it has seized, which is as sudden a stop
            executor.controller.stay(executor.state.position)
            executor.stuck_joint = descent.joint
        return ending if has_lifted else Ending.STALLED, angles, directions

    def rise(self, routes: Routes, room: float = 0.0) -> Job[None]:
        """Until the arm is `room` m clear of the table whatever its faults, if it can."""
        executor, table, clearance = self._executor, self.cell.table, routes.clearance
        steps = [executor.destination[None]]
        while len(steps) <= RISES and (slack := clearance.table_slacks(table, steps[-1]) - room) < 0:
            higher = clearance.heights(table, steps[-1]) + LIFT * executor.task.scale / 3 - slack
            steps.append(routes.stepped(table, steps[-1], higher))
            yield
        if len(steps) > 1:
            path = paths.through(np.vstack([steps[0], steps[-1]]))
            if motion := (yield from routes.along(path)):
                yield from routes.follow(motion)

    def travel(self, routes: Routes, route: TimedPath) -> Job[bool]:
        """Once the last motion has ended. Returns whether it arrived."""
        if (yield from self._executor.keep_up()) and (yield from routes.follow(route)):
            return True
        if self._executor.weak_joint is not None:
            self.spared.add(self._executor.weak_joint)
        return False

    def go_home(self, evidence: MeasurementSet) -> Job[None]:
        """As far as its joints can."""
        self.spared = set()
        yield from self._executor.keep_up()
        for _ in range(RETURNS):
            yield from self.rise(routes := self.routes(evidence))
            route = yield from routes.to(routes.home)
            if not route or (yield from self.travel(routes, route)):
                return


class TouchMonitor(HandMonitor):
    """It is always blind, so the model alone says where the hand is."""

    def expected_offset(self, angles: Array) -> HandOffset:
        """With all that a look-alike, or an unseen offset of the first joint, could move the hand by."""
        model, posterior = self._executor.model, self._sensor.calibrator.posterior
        offset = super().expected_offset(angles).covering(posterior.rival_shifts(angles))
        links = model.chain.links
        swing = (
            model.uncertainty.first_joint
            / 2
            * cross(links.axes[0], model.chain.hand(angles) - links.anchors[0])
        )
        return replace(offset, covariance=offset.covariance + np.outer(swing, swing))

    def _watch(self) -> None:
        """There is no reading."""

    def _offset_since(self, began: float) -> None:
        """Nor any offset."""
