"""The simulator's settings that match a recording.

The equations of motion are linear in them, so bounded least squares needs no simulation,
unlike mujoco.sysid.
"""

import numpy as np
from scipy.optimize import lsq_linear

from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.torque_terms import BIAS, GRAVITY
from armscout_calibration.estimation.windows import LEAST_WINDOWS
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_core.arrays import Array
from armscout_core.description.dynamics_file import MAX_DELAY, ArmDynamics, JointDynamics

# The prior's standard deviations about the model's values, as shares of their usual sizes.
MASS_DEVIATION, DEVIATION = 0.3, 1.0


def identify(calibration: RecordedCalibration, fit: TorqueFit) -> ArmDynamics:
    """For each joint that moves one way through a window:

        gain · τ = mass · (M_links q̈) + inertia · q̈ + friction · sign(q̇) + damping · q̇ + loads

    Motion cannot tell a gain from the rest, so that comes from the efforts or from the diagnosis.
    """
    task, windows, is_used = calibration.task, fit.windows, fit.is_used
    model, limits, joints = task.arm.kinematics, task.law.envelope.max_torque, len(task.home)
    rotors, gains = model.model.dof_armature[model.linkage.driven], _gains(calibration, fit)
    springs = model.stiffness * windows.angles
    torques = (
        np.abs(gains) * (fit.seen - _healthy_loads(calibration, fit)) - springs - _loads(calibration, fit)
    )
    own_terms = np.stack([windows.accelerations, np.sign(windows.speeds), windows.speeds], axis=-1)
    by_joint = np.einsum("wja,jk->wjka", own_terms, np.eye(joints)).reshape(len(windows), joints, -1)
    noise = fit.scatter * np.abs(gains)
    rows = (np.concatenate([windows.of_links[..., None], by_joint], axis=-1) / noise[:, None])[is_used]
    efforts = calibration.efforts
    mass = (
        efforts.gravity_scale
        if efforts and efforts.terms.has_gravity and efforts.terms.knows_masses
        else None
    )
    prior = np.append(mass or 1, np.column_stack([rotors, model.friction, model.damping]))
    usual = np.column_stack(
        [np.diag(model.mass_matrix(task.home)), limits / 4, limits / task.law.speed.most / 4]
    )
    deviations = np.append(MASS_DEVIATION / (30 if mass else 1), DEVIATION * usual)
    equations = (
        np.vstack([rows, np.diag(1 / deviations)]),
        np.append((torques / noise)[is_used], prior / deviations),
    )
    lowest, highest = np.append(0.1, np.zeros(3 * joints)), np.append(10, np.full(3 * joints, 1000))
    values = lsq_linear(*equations, bounds=(lowest, highest), method="bvls").x.clip(lowest, highest)
    own = {
        name: JointDynamics(inertia=inertia, friction=friction, damping=damping, gain=gain)
        for name, (inertia, friction, damping), gain, has_moved in zip(
            task.arm.joint_names,
            _rounded(values[1:].reshape(joints, 3)),
            _rounded(gains),
            is_used.sum(axis=0) >= LEAST_WINDOWS,
            strict=True,
        )
        if has_moved
    }
    delay = float(np.clip(fit.delay, 0, MAX_DELAY)) if fit is calibration.applied else 0.0
    return ArmDynamics.model_validate({"mass": round(values[0], 3), "delay": delay, "joints": own})


def sensor_zeros(calibration: RecordedCalibration, fit: TorqueFit) -> Array:
    """(n,) N·m: the steady part of the efforts that no diagnosed bias explains."""
    if not fit.terms.are_efforts:
        return np.zeros_like(fit.scatter)
    return np.asarray(_biases(calibration) / np.abs(calibration.gains) - fit.own[:, BIAS])


def _healthy_loads(calibration: RecordedCalibration, fit: TorqueFit) -> Array:
    """(W, n) N·m: the weight and the sensors' zeros in the torques, which the simulator does not have."""
    chain, payload = calibration.calibrator.model.chain, calibration.payload
    zeros = _biases(calibration) / np.abs(calibration.gains) - fit.own[:, BIAS]
    weights = fit.weights_at(chain, fit.windows.angles) - GRAVITY * payload * fit.windows.lifts / np.abs(
        calibration.gains
    )
    return np.asarray(weights + zeros)


def _gains(calibration: RecordedCalibration, fit: TorqueFit) -> Array:
    gains = calibration.gains
    measured = calibration.efforts
    if (
        not (measured and calibration.motion.applied and fit is calibration.applied)
        or measured.has_other_units
    ):
        return gains
    given = measured.seen - measured.weights_at(
        calibration.calibrator.model.chain, measured.windows.angles, measured.payload
    )
    asked = measured.windows.means(calibration.motion.applied.integral(), fit.delay)
    for joint in np.flatnonzero(calibration.is_judged):
        own_asked, own_given = (each[measured.is_used[:, joint], joint] for each in (asked, given))
        if len(own_asked) >= LEAST_WINDOWS and abs(np.corrcoef(own_asked, own_given)[0, 1]) > 0.9:
            slope = np.clip(np.polyfit(own_asked, own_given, 1)[0], -10, 10)
            is_echo = (
                abs(slope - 1) < 0.05 and gains[joint] != 1
            )  # efforts from the current repeat the command
            gains[joint] = gains[joint] if is_echo else slope
    return gains


def _loads(calibration: RecordedCalibration, fit: TorqueFit) -> Array:
    """(W, n) N·m: the biases and the payload that were diagnosed."""
    return np.asarray(GRAVITY * calibration.payload * fit.windows.lifts - _biases(calibration))


def _biases(calibration: RecordedCalibration) -> Array:
    named = {fault.joint: fault.size for fault in calibration.diagnosis.faults if fault.kind == "torque_bias"}
    return np.array([named.get(joint + 1, 0.0) for joint in range(len(calibration.is_judged))])


def _rounded(values: Array) -> Array:
    return np.asarray(np.vectorize(lambda value: float(f"{value:.4g}"))(values))
