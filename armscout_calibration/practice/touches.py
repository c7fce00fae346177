"""A practice by touch: the touch that teaches most for its time, a new fit, and again."""

from collections.abc import Callable

import numpy as np

from armscout_calibration.estimation.screening import ROUGHNESS
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.touches import SIDE_TOUCHES, Touch, touches_in
from armscout_calibration.practice.practice import Practice
from armscout_calibration.practice.seizure_test import STRETCH
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.touch import TouchSensor
from armscout_calibration.touching.candidates import Candidates
from armscout_calibration.touching.descent import Ending
from armscout_calibration.touching.faces import Face
from armscout_calibration.touching.routes import Routes
from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.near_home import UNCALIBRATED

WARM_UPS, SWING, TRIES = 2, 0.45, 20  # motions that show the friction, their rad, and tries for each
SURVEYED = 30  # configurations that stand for the workspace
LEAST_TOUCHES = 8  # of the table: before a box, and for any model, since fewer leave whole faults untested
SIDE_SECONDS = 8.0  # kept for each further touch of a box's sides, since too few count for nothing
BOX_SEARCHES = 5  # that may find no way to a box
MOST_FAILURES, MOST_MISSES = 5, 2  # in a row; and of one body, where it should have been
AVOIDED = 0.4  # rad about a pose that has failed
TIME_WEIGHT = 0.5  # the power of a touch's cost. At 1 the arm stays near one pose, and needs more touches.
SHORTEST_TOUCH, LONGEST_TOUCH = 5.0, 30.0  # s, about; the latter with the way home


class TouchPractice(Practice[TouchSensor]):
    """It ends at home, also if it must give up. The sensor's `problem` then says why."""

    def run(self, new_monitor: Callable[[], HandMonitor]) -> Job[None]:
        self._failed: list[Array] = []  # poses
        self._missed: list[Face] = []
        self._box_searches = self._made = 0
        self._survey = np.array([self.executor.task.draw_configuration(self.rng) for _ in range(SURVEYED)])
        yield from self._update()
        yield from self.sensor.rise(self._routes())  # as after a stop in mid-touch
        yield from self._test_joints()
        for _ in range(WARM_UPS * (not self.executor.task.arm.is_servoed)):
            yield from self._warm_up()
        problem = yield from self._touch_until_the_end()
        if touches := touches_in(self._touches):
            self.calibrator.posterior.measurements = MeasurementSet([touches.without_untested_sides()])
        yield from self._update()
        yield from self.sensor.go_home(self._touches)
        self.sensor.problem, self.is_over = problem, True

    @property
    def _touches(self) -> MeasurementSet:
        return self.calibrator.posterior.measurements

    @property
    def _is_on_a_side(self) -> Array:
        return touches.is_on_a_side if (touches := touches_in(self._touches)) else np.zeros(0, bool)

    def _touch_until_the_end(self) -> Job[str | None]:
        """Returns why it gave up, if it did."""
        sensor, executor, failures = self.sensor, self.executor, list[str]()
        while len(failures) < MOST_FAILURES:
            routes = self._routes()
            yield
            if routes.clearance.table_slacks(sensor.cell.table, executor.destination[None])[0] < 0:
                yield from executor.keep_up()
                yield from sensor.rise(routes)
            if self.seconds_left < SHORTEST_TOUCH + sensor.seconds_home(routes, executor.destination):
                break
            failure = yield from self._touch_once(routes)
            failures = [*failures, failure] if failure else []
            if executor.stuck_joint is not None:
                yield from self._test_joints_aloft()
            if self._missed and self._missed.count(self._missed[-1]) >= MOST_MISSES:
                break
        found = touches.bodies.tolist() if (touches := touches_in(self._touches)) else list[int]()
        for face in self._missed:
            if face.plane.body not in found or self._missed.count(face) >= MOST_MISSES:
                return _not_found(face)
        if len(self._touches) >= LEAST_TOUCHES:
            return None
        if self._made > len(self._touches):  # the calibrator has dropped those from before a change
            return "the touches contradict each other; is the table hard, flat and clear?"
        if self.seconds_left < LONGEST_TOUCH or not failures:
            return f"there was time for only {len(self._touches)} touches; practise for longer"
        return max(failures, key=failures.count)

    def _touch_once(self, routes: Routes) -> Job[str]:
        """Returns why there was no touch, or nothing."""
        sensor, plan, sides = self.sensor, None, self._is_on_a_side
        if len(sides) >= LEAST_TOUCHES and sides.sum() < SIDE_TOUCHES and self._box_searches < BOX_SEARCHES:
            faces = [face for face in sensor.cell.faces if face.is_upright]
            seconds = self.seconds_left - SIDE_SECONDS * (SIDE_TOUCHES - 1 - sides.sum())
            plan = yield from sensor.plan(routes, (yield from self._scored(routes, faces)), seconds)
            self._box_searches += plan is None
        if plan is None:
            faces = [face for face in sensor.cell.faces if face.is_table or sides.sum() >= SIDE_TOUCHES]
            plan = yield from sensor.plan(routes, (yield from self._scored(routes, faces)), self.seconds_left)
        if plan is None:
            sensor.spared.clear()
            sensor.proposer.start_afresh()
            return "the joints that are left cannot bring the hand to the table and back"
        approach, route = plan
        if not (yield from sensor.travel(routes, route)):
            self._failed.append(approach.contact)
            return "the arm is too weak to bring the hand to the table"
        outcome = yield from sensor.touch(routes, approach)
        if isinstance(outcome, Touch):
            self.calibrator.add(outcome)
            self._made += 1
            yield from self._update()
            return ""
        self._failed.append(approach.contact)
        if outcome is Ending.STALLED:
            return "the hand stalls with no clear touch, as on a soft mat or with a weak joint"
        if approach.is_whole:
            self._missed.append(approach.face)
            return _not_found(approach.face)
        self._box_searches += not approach.face.is_table
        return "the hand met no table as far down as the guard lets it go; check table_height and box_low"

    def _scored(self, routes: Routes, faces: list[Face]) -> Job[list[tuple[Candidates, Array]]]:
        scored = []
        for face in faces:
            found = yield from self.sensor.proposer.candidates(routes, face)
            scores = self.rng.random(len(found.angles)) if self.at_random else self._worth(routes, found)
            for pose in self._failed:
                scores = np.where(np.abs(found.angles - pose).max(axis=1) < AVOIDED, -np.inf, scores)
            scored.append((found, scores))
        return scored

    def _worth(self, routes: Routes, found: Candidates) -> Array:
        """(N,): EMU-Q's measure, which is how far the uncertainty of the hand would fall, for its time.

        That uncertainty allows for faults that are unlikely so far, so that a wrong fit is soon tested.
        """
        geometry, rows, sides = self.calibrator.posterior.geometry, found.rows, self._is_on_a_side.sum()
        if not len(self._touches):  # any will teach much
            return -found.seconds
        shared, noise = rows @ routes.clearance.open_moments, ROUGHNESS * geometry.layout.length
        variances = (shared * rows).sum(axis=1)
        if found.face.is_upright and sides < SIDE_TOUCHES:  # which must show joint 1, and test the box
            return np.asarray((variances if sides else 1.0) / found.seconds)
        survey = np.where(self.calibrator.is_movable, self._survey, self.executor.destination)
        falls = ((shared @ np.concatenate(geometry.error_jacobians(survey)).T) ** 2).sum(axis=1)
        return np.asarray(falls / (variances + noise**2) / found.seconds**TIME_WEIGHT)

    def _warm_up(self) -> Job[None]:
        """Far enough for the dynamics to tell where the arm could not lift itself."""
        executor, (low, high) = self.executor, self.near_home.bounds(UNCALIBRATED)
        homeward = np.sign(
            executor.task.home - executor.destination + 0.2 * self.rng.standard_normal(len(low))
        )
        for _ in range(TRIES):
            angles = np.clip(executor.destination + SWING * homeward, low, high)
            if self.near_home.is_clear(executor.destination, angles, UNCALIBRATED):
                if not (yield from executor.move(angles)) and executor.weak_joint is None:
                    yield from self._test_joints()
                return
            homeward = np.where(self.rng.random(len(low)) < 0.3, -homeward, homeward)
            yield

    def _test_joints_aloft(self) -> Job[None]:
        """The test turns every joint, so the others first lift the hand."""
        executor, joint = self.executor, self.executor.stuck_joint
        self.calibrator.seized_at = np.where(
            np.arange(len(executor.destination)) == joint, executor.state.position, self.calibrator.seized_at
        )
        self._pass_model_on()
        yield from self.sensor.rise(self._routes(), STRETCH * executor.task.links.lengths.sum())
        yield from self._test_joints()

    def _update(self) -> Job[None]:
        yield from self.calibrator.update(self.rng)
        self._pass_model_on()

    def _routes(self) -> Routes:
        return self.sensor.routes(self._touches)


def _not_found(face: Face) -> str:
    if face.is_table:
        return "the hand met no table where one could be; check table_height"
    return f"the hand did not meet {face.name} where it could be; check the box's place in the profile"
