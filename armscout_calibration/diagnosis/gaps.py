"""What the gaps between commands and angles say of an arm's servos. Sag and play are ordinary."""

import numpy as np

from armscout_calibration.diagnosis.questions import joint_words, numbers_of
from armscout_calibration.diagnosis.standing_out import NINETY
from armscout_calibration.estimation.gaps import GapFit
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.faults import Diagnosis, FoundFault

NOTED = np.radians(0.5)  # of sag, or of play
CLEAR = 4.0  # standard deviations, from which a sag is known
MASS_ERROR = 0.1  # the share by which a joint's load may differ from the model's, beside another's
HELD = 0.5  # of the heaviest load, that something in the hand may add
WEAK = 1.2  # times the stiffest joint's sag for each N·m, that a weak one's whole 90% interval is over


def diagnose_gaps(fit: GapFit, chain: Chain, peak_torques: Array) -> Diagnosis:
    notes, play = [], fit.servos.play
    if (sags := fit.greatest_sags > NOTED).any():
        most = np.degrees(fit.greatest_sags.max())
        notes.append(f"there is sag in {joint_words(numbers_of(sags))}: up to {most:.1f}° below the command")
    if (has_play := play > NOTED).any():
        notes.append(
            f"there is play in {joint_words(numbers_of(has_play))}: up to {np.degrees(play.max()):.1f}°"
        )
    return Diagnosis(faults=_weak_joints(fit, chain, peak_torques) if sags.any() else [], notes=notes)


def _weak_joints(fit: GapFit, chain: Chain, peak_torques: Array) -> list[FoundFault]:
    """Only a joint that carries weight shows it, and only beside another with a motor of the same rating."""
    sags, deviations = fit.servos.full_sag, fit.sag_deviations
    known = np.flatnonzero((sags > CLEAR * deviations) & fit.is_judged)
    softness, doubts = np.log(sags[known] / chain.full_loads[known]), deviations[known] / sags[known]
    laden, faults = np.log(sags[known] / _laden_loads(chain)[known]), []
    for own, joint in enumerate(known.tolist()):
        peers = np.flatnonzero((peak_torques[known] == peak_torques[joint]) & (known != joint))
        if not len(peers):
            continue
        peer = peers[(softness + doubts)[peers].argmin()]
        excess = softness[own] - softness[peer]
        spread = NINETY * float(np.linalg.norm([doubts[own], doubts[peer], MASS_ERROR]))
        if min(excess, laden[own] - laden[peer]) - spread > np.log(WEAK):
            size, low, high = np.exp(-excess + spread * np.array([0, -1, 1])).tolist()
            faults.append(FoundFault(kind="gain", joint=joint + 1, size=size, interval=(low, high)))
    return faults


def _laden_loads(chain: Chain) -> Array:
    """(n,) full loads with a camera or a thing in the hand, which would make a wrist look weak."""
    links = chain.links
    reaches = np.cumsum(links.lengths[::-1])[::-1] @ np.abs(links.linkage.matrix[: len(links.lengths)])
    return np.asarray(chain.full_loads + HELD * chain.full_loads.max() * reaches / reaches.max())
