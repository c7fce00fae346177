"""Whether a model still fits an arm that has no camera: it repeats a few of its practice's touches."""

import numpy as np

from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.touches import TABLE, Touch, touches_in
from armscout_calibration.sensors.touch import TouchSensor
from armscout_calibration.touching.descent import Ending
from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

MOST_TOUCHES, MOST_FAILURES = 3, 3
ENOUGH_LEVER, COVERED = 0.12, 0.8  # m/rad on the Jaco that show a slip well; the share of that for each joint
FURTHER_TOUCH = 8.0  # s that it costs to leave a joint untested
LEAST_SLIP, SLIP_SCATTERS = 0.002, 3.0  # m; and times the touches' scatter about the model


def spot_check(sensor: TouchSensor, executor: Executor) -> Job[bool]:
    """A slip goes to the calibrator's validation. Returns whether it made its touches.

    It starts as high as a practice does, because the arm may have changed in any way.
    """
    calibrator, table, repeats, failures = sensor.calibrator, sensor.cell.table, MeasurementSet(), 0
    geometry = calibrator.posterior.geometry
    allowed = max(LEAST_SLIP, SLIP_SCATTERS * calibrator.posterior.scatter())
    if not (stored := touches_in(calibrator.posterior.measurements)):
        return False
    residuals = stored.residuals(geometry)[:, 0]
    is_open = (stored.bodies == TABLE) & (np.abs(residuals) < allowed)
    poses, levers = stored.angles, _levers(sensor, stored)
    wanted = np.minimum(levers[is_open].max(axis=0, initial=0), ENOUGH_LEVER * executor.task.scale)
    shown = np.zeros_like(wanted)
    while len(repeats) < MOST_TOUCHES and (shown < COVERED * wanted).any() and failures < MOST_FAILURES:
        if not is_open.any():
            break
        routes = sensor.routes(repeats)
        yield from executor.keep_up()
        yield from sensor.rise(routes)
        found = yield from sensor.proposer.candidates(routes, table, poses[is_open])
        lacking = (np.maximum(shown, np.abs(found.rows[:, : len(shown)])) < COVERED * wanted).sum(axis=1)
        seconds = found.seconds + sensor.seconds_home(routes, found.angles) + FURTHER_TOUCH * lacking
        plan = yield from sensor.plan(routes, [(found, -seconds)], np.inf)
        if plan is None or not (yield from sensor.travel(routes, plan[1])):
            failures = MOST_FAILURES
            break
        index = int(np.where(is_open, np.abs(poses - plan[0].contact).sum(axis=1), np.inf).argmin())
        outcome, is_open[index] = (yield from sensor.touch(routes, plan[0])), False
        if not isinstance(outcome, Touch):
            failures += 1
            if outcome is Ending.MISSED:
                calibrator.validation.slip = "the hand met no table where the model has it"
                break
            continue
        repeats, shown = MeasurementSet([*repeats, outcome]), np.maximum(shown, levers[index])
        if (slip := abs(outcome.residuals(geometry)[0, 0] - residuals[index])) > allowed:
            calibrator.validation.report_slip(float(slip))
            break
    yield from sensor.go_home(repeats)
    return bool(len(repeats)) and failures < MOST_FAILURES


def _levers(sensor: TouchSensor, touches: Touch) -> Array:
    """(N, n) m/rad by which a slip of each encoder would show. The first and the last hardly do."""
    geometry = sensor.calibrator.posterior.geometry
    levers = np.abs(touches.linearised(geometry)[1][:, 0, geometry.layout.offsets])
    levers[:, [0, -1]] = 0
    return np.asarray(levers)
