"""The sensor and the monitor for each kind of hand signal."""

from collections.abc import Callable

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.reward import RewardMonitor, RewardSensor
from armscout_calibration.sensors.sensor import Sensor
from armscout_calibration.sensors.touch import TouchMonitor, TouchSensor
from armscout_calibration.sensors.tracker import MarkerSensor, TrackerMonitor, TrackerSensor
from armscout_calibration.touching.routes import TouchCell
from armscout_core.config.run_config import Sensing
from armscout_motion.tracking.executor import Executor


def new_sensor(
    sensing: Sensing,
    executor: Executor,
    calibrator: Calibrator,
    latency: float,
    touch_cell: TouchCell | None,
    rng: np.random.Generator,
    *,
    is_learning: bool,
) -> tuple[Sensor, Callable[[], HandMonitor]]:
    """With a way to make its monitor, for the model as it then is. `latency` is the reward's, in s."""
    if sensing == "touch":
        assert touch_cell
        touch = TouchSensor(executor, calibrator, touch_cell, rng)
        return touch, lambda: TouchMonitor(touch, executor)
    if sensing == "reward":
        reward = RewardSensor(executor, calibrator, latency, rng, is_learning=is_learning)
        return reward, lambda: RewardMonitor(reward, executor)
    kind = MarkerSensor if sensing == "marker" else TrackerSensor
    tracker = kind(executor, calibrator, is_learning=is_learning)
    return tracker, lambda: TrackerMonitor(tracker, executor)
