"""What touches show of the things that were touched, and whether any one of them decides too much."""

import numpy as np

from armscout_calibration.estimation.fit import TAILS
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.measurements.touches import TABLE, Touch, pose_of, touches_in
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis

# As shares of the task's tolerance:
STRAY = 0.6  # a touch's misfit
MOST_RISE, NOTED_DROP, MOST_BOX_SHIFT = 1.0, 1.0, 1.2  # of the table and of a box, from their stated places
MOST_INFLUENCE = 1.0  # by which the hand would move without one touch, as a root mean square
MOST_STRAYS = 2
NOTED_TILT = 0.01  # rad


def diagnose_touches(
    posterior: GeometryPosterior, boxes: list[str], tolerance: float, survey: Array
) -> Diagnosis:
    """`boxes` are the names of the touchable ones, and the joint angles `survey` stand for the workspace."""
    found = Diagnosis()
    if (touches := touches_in(posterior.measurements)) and posterior.fits:
        problems = [
            _about_the_table(posterior, touches, tolerance, found.notes),
            _about_strays(posterior, touches[touches.bodies == TABLE], tolerance, found.notes),
            _about_the_boxes(posterior, touches, boxes, tolerance),
            _about_influence(posterior, touches, tolerance, survey),
        ]
        found.problem = next(filter(None, problems), None)
    return found


def _about_the_table(posterior: GeometryPosterior, touches: Touch, tolerance: float, notes: list[str]) -> str:
    """Motions are planned by the profile's table, so a higher one is a hazard."""
    geometry, on_table = posterior.geometry, touches[touches.bodies == TABLE]
    if not len(on_table):
        return ""
    shift, turn = pose_of(TABLE, geometry)
    offsets = on_table.places(geometry) - on_table.pivots
    rises, tilt = shift[2] + np.cross(turn, offsets)[:, 2], float(np.linalg.norm(turn[:2]))
    if tilt > NOTED_TILT:
        text = f"the table is tilted by {np.degrees(tilt):.1f}° against the arm's base"
        if shift[2] + tilt * np.linalg.norm(offsets, axis=1).max() > MOST_RISE * tolerance:
            return f"{text}, so it rises above table_height; level it, or raise table_height"
        notes.append(text)
    height = on_table.pivots[0, 2] + np.median(rises)
    if np.median(rises) > MOST_RISE * tolerance:
        return f"the table is {1000 * np.median(rises):.0f} mm above table_height; set that to {height:.3f}"
    if np.median(rises) < -NOTED_DROP * tolerance:
        notes.append(f"the table is {-1000 * np.median(rises):.0f} mm below table_height, at {height:.3f} m")
    return ""


def _about_the_boxes(posterior: GeometryPosterior, touches: Touch, boxes: list[str], tolerance: float) -> str:
    geometry = posterior.geometry
    for body, name in enumerate(boxes, TABLE + 1):
        if len(own := touches[touches.bodies == body]):
            shift, turn = pose_of(body, geometry)
            moves = ((shift + np.cross(turn, own.places(geometry) - own.pivots)) * own.normals).sum(axis=1)
            # A fit may also leave the box in its place, and call the touches strays.
            worst = np.abs(moves - own.residuals(geometry)[:, 0]).max()
            if worst > MOST_BOX_SHIFT * tolerance:
                return f"the box {name!r} is {1000 * worst:.0f} mm or more from where the profile has it"
    return ""


def _about_strays(posterior: GeometryPosterior, touches: Touch, tolerance: float, notes: list[str]) -> str:
    if not len(touches):
        return ""
    early, places = -touches.residuals(posterior.geometry)[:, 0], touches.places(posterior.geometry)
    strays = np.flatnonzero(np.abs(early) > STRAY * tolerance)
    for row in strays[early[strays] > 2 * tolerance]:
        x, y, _ = places[row]
        return (
            f"the hand met something {1000 * early[row]:.0f} mm high at ({x:.2f}, {y:.2f}) m; clear the table"
        )
    if len(strays) > MOST_STRAYS:
        return f"{len(strays)} of the {len(touches)} touches fit no model; is the table hard, flat and clear?"
    if len(strays):
        notes.append(f"{len(strays)} of the {len(touches)} touches did not fit, and count for little")
    return ""


def _about_influence(posterior: GeometryPosterior, touches: Touch, tolerance: float, survey: Array) -> str:
    """A thing on the table that one touch has met can pass for a fault, if no other touch tests that."""
    fit = posterior.fits[0]
    residuals, rows = (
        each[:, 0] / np.exp(fit.spreads[touches.source]) for each in touches.whitened(fit.geometry)
    )
    weights = (TAILS + 1) / (TAILS + residuals**2)
    gains = rows @ fit.covariance * weights[:, None]
    changes = gains * (residuals / np.maximum(1 - (gains * rows).sum(axis=1), 1e-6))[:, None]
    moves = np.sqrt(((fit.geometry.error_jacobians(survey) @ changes.T) ** 2).sum(axis=1).mean(axis=0))
    if moves.max() > MOST_INFLUENCE * tolerance:
        x, y, _ = touches.places(fit.geometry)[moves.argmax()]
        alone = f"the touch at ({x:.2f}, {y:.2f}) m alone moves the model by {1000 * moves.max():.0f} mm"
        return f"{alone}; clear the table there, or practise for longer"
    return ""
