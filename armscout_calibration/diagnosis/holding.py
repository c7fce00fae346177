"""How much torque a healthy joint can take without moving, by what the arm's moving joints show."""

import numpy as np

from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.windows import WINDOW
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_core.arrays import Array
from armscout_core.tasks.recover import RecoverTask

AS_MODELLED = 1.5  # times the model's friction, up to which a joint bears the model out
GRAVITY_ERROR = 0.1  # of the links' weight on a joint
PAYLOAD_OFF_CENTRE = 0.05  # m from the hand's point
SHORT_LEVER = 0.3  # of the longest. A shorter one would turn a joint's noise into a large force.
UNSEEN_FORCE = 2.0  # times the force on the hand that the moving joints show, since they miss a part of it


def friction_beyond_model(task: RecoverTask, fit: TorqueFit, joint: int) -> float:
    """N·m. Most URDFs state no friction, so the joint is taken to be like the others, for its size.

    Infinite if neither the model nor any joint's motion says what the friction is.
    """
    has_slid, modelled = fit.windows.has_slid, task.arm.kinematics.friction
    if not has_slid.any():
        return 0.0 if modelled[joint] else np.inf
    beyond = np.maximum(fit.friction - AS_MODELLED * modelled, 0) * has_slid
    peaks = task.arm.peak_torque
    return float(max(beyond[joint], peaks[joint] * np.median((beyond / peaks)[has_slid])))


def holding_torques(
    task: RecoverTask, motion: RecordedMotion, fit: TorqueFit, joint: int, seconds: Array
) -> tuple[Array, Array]:
    """N·m (N,) that hold the joint against the payload at those times, and by how much more it may be loaded.

    The margin covers the model's masses, the other joints' motion, and a force on the hand.
    """
    model, angles = task.arm.kinematics, motion.angles.at(seconds)
    speeds = Signal(motion.angles.seconds, motion.velocities)
    accelerations = (speeds.at(seconds + WINDOW / 2) - speeds.at(seconds - WINDOW / 2)) / WINDOW
    masses = np.array([model.mass_matrix(each)[joint] for each in angles])
    drag = (np.abs(masses) * (np.abs(accelerations) + speeds.at(seconds) ** 2)).sum(axis=1)
    gravity = np.array([model.gravity_torques(each)[joint] for each in angles])
    levers = np.array([model.watched_points(each)[1][0] for each in angles])  # (N, 3, n) m
    weight = -fit.payload * model.model.opt.gravity  # (3,) N
    load = levers[..., joint] @ weight
    margin = (
        drag
        + GRAVITY_ERROR * (np.abs(gravity) + np.abs(load))
        + PAYLOAD_OFF_CENTRE * np.linalg.norm(weight)
        + _outside_torque(fit, joint, seconds, np.linalg.norm(levers, axis=1))
    )
    return load, margin


def _outside_torque(fit: TorqueFit, joint: int, seconds: Array, levers: Array) -> Array:
    """N·m (N,) from a force on the hand, which also upsets the joints that move. `levers` are (N, n) m.

    Efforts are no commands, so they count only while another joint moves and can show such a force.
    """
    windows = fit.windows
    rows = np.searchsorted(windows.ends, seconds).clip(max=len(windows) - 1)
    is_within = (windows.starts[rows] <= seconds) & (seconds <= windows.ends[rows])
    is_witness = windows.is_sliding[rows] & is_within[:, None]
    misfits = np.abs(fit.seen - fit.expected)[rows] * is_witness
    force = (misfits / np.maximum(levers, SHORT_LEVER * levers.max(axis=1, keepdims=True))).max(axis=1)
    # The fit takes up a part of a lasting force, so at some moments it leaves no misfit.
    force = np.maximum(force, np.percentile(force, 90))
    is_told = is_witness.any(axis=1) | (fit.gravity_scale is None)
    return np.where(is_told, UNSEEN_FORCE * force * levers[:, joint], np.inf)
