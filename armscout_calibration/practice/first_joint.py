"""A slip of the first encoder, which a camera of unknown pose can show only from one practice to the next."""

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_core.kinematics.chain import cross, moved
from armscout_core.kinematics.corrections import turns_about
from armscout_core.robot.calibrated_model import CalibratedModel

MOST_LEFT = 0.35  # of the camera's apparent move, that the turn may leave unexplained


def first_joint_slip(earlier: CalibratedModel, calibrator: Calibrator) -> str | None:
    """Why the new model is not to be trusted, if the camera seems to have turned about the first joint.

    A camera that is knocked hardly ever moves in just that way.
    """
    model, measurements = calibrator.model, calibrator.posterior.measurements
    if earlier.sensor.is_tied_to_base or model.sensor.is_tied_to_base or not len(measurements):
        return None
    readings, links = model.readings(measurements.angles), model.chain.links
    now, before = model.sensor.to_base(readings), earlier.sensor.to_base(readings)
    axis, anchor = links.axes[0], links.anchors[0]
    start, end = cross(axis, now - anchor), cross(axis, before - anchor)
    angle = np.arctan2((cross(start, end) @ axis).sum(), (start * end).sum())
    turned = moved(turns_about(angle * axis, anchor), now)
    move, left = (np.linalg.norm(before - each, axis=1).mean() for each in (now, turned))
    if move < calibrator.task.tolerance or left > MOST_LEFT * move:
        return None
    return (
        f"joint 1's encoder seems to have slipped by {np.degrees(abs(angle)):.1f}°, since the camera "
        "now appears turned by that about the joint's axis; set its zero again"
    )
