"""What the measurements cannot tell of an arm's geometry, and which poses would tell more."""

import numpy as np

from armscout_calibration.diagnosis.questions import OpenQuestion, joint_words, numbers_of
from armscout_calibration.diagnosis.standing_out import CLEAR, FaultRule
from armscout_calibration.estimation.hypotheses import OFFSET
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.measurements.points import HandPoint, HandTurn
from armscout_calibration.measurements.sockets import Socket
from armscout_calibration.measurements.touches import touches_in
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.posed import PosedChain

SMALL_OFFSET = np.radians(1.0)
FURTHER = np.radians(45)  # that a joint might turn beyond its measured range
LESS_SURE = 2.0  # times the uncertainty at the measured poses, from which more poses are worth adding
HAND_UNKNOWN = 0.005  # of the arm's length
IN_A_SOCKET = "rest the tool's tip in a socket, in 20 poses or more"
MOST_PROBES, MOST_ADVICE = 40, 2


def least_offsets(posterior: GeometryPosterior) -> Array:
    """rad (n,): the offset of each encoder from which it would show. Infinite if none would."""
    fit, offsets = posterior.fits[0], posterior.prior.layout.offsets
    # The share of the prior's variance that the data have removed.
    shown = (fit.covariance @ fit.information).diagonal()[offsets].clip(1e-12)
    deviations = np.sqrt(fit.covariance.diagonal()[offsets] / shown)
    return np.where(deviations > OFFSET, np.inf, CLEAR * deviations)


def unknowables(posterior: GeometryPosterior) -> list[OpenQuestion]:
    """Errors that the sensor's own unknowns would hide, or the poses do not show."""
    least, questions = least_offsets(posterior), []
    is_open, first, last = least > SMALL_OFFSET, 1, len(least)
    has_marker = len(posterior.measurements.of_kind(HandPoint)) > 0
    touches = touches_in(posterior.measurements)
    if is_open[0] and not posterior.prior.sees_base:
        things = "planes" if touches else "sockets"
        hidden_by = "the tracker's pose is" if has_marker else f"the {things}' places are"
        text = f"{hidden_by} unknown, so an offset of joint 1 and the base's own pose cannot be told"
        remedy = "set joint 1 to its zero mark and read its encoder, or measure the hand in the base frame"
        questions.append(OpenQuestion(f"{text}; the model keeps them as they were", remedy, (first,)))
        is_open[0] = False
    if np.isinf(least[-1]):
        mounted = "marker" if has_marker else "tool"
        text = f"an offset of joint {last} cannot be told from how the {mounted} is mounted"
        remedy = f"set joint {last} to its zero mark and read its encoder"
        questions.append(OpenQuestion(text, remedy, (last,)))
        is_open[-1] = False
    if (threshold := FaultRule(posterior).least_fault(posterior.fits[0])) > SMALL_OFFSET:
        text = f"beside this arm's other errors, one under {np.degrees(threshold):.1f}° counts as no fault"
        questions.append(OpenQuestion(text, "compare the offsets with an earlier calibration of this arm"))
    if has_marker and posterior.mounting.marker is None:
        text = (
            "the marker's place is unknown, so the tool's length cannot be told; the model keeps it as it was"
        )
        questions.append(OpenQuestion(text, IN_A_SOCKET))
        of_hand = _uncertainty(posterior, _probes(posterior), _probes(posterior), aligns_tool=False)
        if of_hand > max(CLEAR * posterior.scatter(), HAND_UNKNOWN * posterior.geometry.layout.length):
            text = "the marker's place trades against the joints' offsets, so the hand itself is uncertain"
            questions.append(OpenQuestion(f"{text} by {1000 * of_hand:.0f} mm", IN_A_SOCKET))
    sockets = [each for each in posterior.measurements if isinstance(each, Socket)]
    if sockets and not has_marker and not any(each.spans.any() for each in sockets):
        text = "no length was measured, so the arm's overall size cannot be told"
        questions.append(OpenQuestion(text, "measure the distance between two sockets, and state it"))
    if touches and not touches.is_stated:
        text = "planes show no length, so the arm's overall size cannot be told"
        questions.append(
            OpenQuestion(text, "measure with a tracker, or with two sockets at a known distance")
        )
        questions.append(_beside_the_planes(posterior))
    if (is_hidden := is_open & np.isinf(least)).any():
        joints = numbers_of(is_hidden)
        text = f"no offset of {joint_words(joints)} would show in these poses"
        questions.append(OpenQuestion(text, "add poses in which every joint turns by 45° or more", joints))
    if (is_weak := is_open & ~is_hidden).any():
        sizes = ", ".join(
            f"{np.degrees(least[each - 1]):.1f}° in joint {each}" for each in numbers_of(is_weak)
        )
        lacks_turns = has_marker and not len(posterior.measurements.of_kind(HandTurn))
        remedy = "add poses that differ more" + ", or measure the marker's orientation too" * lacks_turns
        questions.append(OpenQuestion(f"an offset shows only from {sizes}", remedy, numbers_of(is_weak)))
    return questions


def poses_to_add(posterior: GeometryPosterior) -> list[OpenQuestion]:
    """The joints beyond whose measured range the model is least sure of the hand."""
    angles = posterior.measurements.angles
    some, ends = _probes(posterior), np.array([angles.min(axis=0), angles.max(axis=0)])
    measured, found = _uncertainty(posterior, some, some), []
    for joint in np.flatnonzero(np.ptp(angles, axis=0) < np.pi).tolist():
        further = [some.copy(), some.copy()]
        further[0][:, joint], further[1][:, joint] = ends[0, joint] - FURTHER, ends[1, joint] + FURTHER
        found.append((_uncertainty(posterior, some, np.vstack(further)), joint))
    questions = []
    for error, joint in sorted(found, reverse=True)[:MOST_ADVICE]:
        if error > LESS_SURE * measured:
            low, high = np.degrees(ends[:, joint])
            text = (
                f"joint {joint + 1} stayed between {low:.0f}° and {high:.0f}°; 45° further, the hand is "
                f"uncertain by {1000 * error:.2g} mm, against {1000 * measured:.2g} mm at the measured poses"
            )
            questions.append(
                OpenQuestion(text, f"add poses with joint {joint + 1} beyond that", (joint + 1,))
            )
    return questions


def correction_and_doubt(posterior: GeometryPosterior, chain: Chain) -> tuple[float, float]:
    """m about the measured poses: how far `chain` moves the hand, and how uncertain the hand is."""
    some, further = _probes(posterior), _further_probes(posterior)
    both = np.vstack([some, further])
    moves = chain.hands(both) - Chain(chain.links).hands(both)
    moved = _aligned(PosedChain(chain, both), len(some), moves.ravel())
    return float(np.sqrt(moved @ moved / len(further))), _uncertainty(posterior, some, further)


def _beside_the_planes(posterior: GeometryPosterior) -> OpenQuestion:
    """On a real arm, a tracker found ten times the error that its touches left across their planes."""
    some, further = _probes(posterior), _further_probes(posterior)
    near, far = (1000 * _uncertainty(posterior, some, each) for each in (some, further))
    text = "a plane tests the hand in one direction only; in all three, the hand is uncertain"
    sizes = f"by {near:.1f} mm at the measured poses, and by {far:.1f} mm up to 45° from them"
    return OpenQuestion(f"{text} {sizes}", "add planes that face other ways, or use sockets or a tracker")


def _uncertainty(
    posterior: GeometryPosterior, measured: Array, angles: Array, *, aligns_tool: bool = True
) -> float:
    """m: the hand's at the `angles`, with the base and perhaps the tool aligned at the `measured` ones."""
    posed = PosedChain(posterior.geometry.chain, np.vstack([measured, angles]))
    left = _aligned(posed, len(measured), np.concatenate(posed.point_jacobians()), aligns_tool=aligns_tool)
    return float(np.sqrt(np.vdot(left @ posterior.uncertainty.frames, left) / len(angles)))


def _aligned(posed: PosedChain, measured: int, moves: Array, *, aligns_tool: bool = True) -> Array:
    """The hand's `moves` (3N, ...) at the later poses, less what aligning the first `measured` takes up."""
    aligning = np.concatenate(np.dstack([posed.point_jacobians()[..., :6], posed.turns * aligns_tool]))
    count = 3 * measured
    shift = np.linalg.lstsq(aligning[:count], moves[:count], rcond=0.02)[0]
    return np.asarray(moves - aligning @ shift)[count:]


def _probes(posterior: GeometryPosterior) -> Array:
    angles = posterior.measurements.angles
    return angles[:: len(angles) // MOST_PROBES + 1]


def _further_probes(posterior: GeometryPosterior) -> Array:
    some = _probes(posterior)
    return some + np.random.default_rng(0).uniform(-FURTHER, FURTHER, some.shape)
