"""What a diagnosis says of each joint, whichever evidence it came from."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.faults import FoundFault

SEIZED_DEVIATION = 0.00033  # rad: the encoders' noise, at 90%


def seizures(seized_at: Array, home: Array) -> list[FoundFault]:
    return [
        FoundFault(
            kind="seized", joint=joint, size=size, interval=(size - SEIZED_DEVIATION, size + SEIZED_DEVIATION)
        )
        for joint, size in enumerate((seized_at - home).tolist(), 1)
        if not np.isnan(size)
    ]


def by_joint(faults: list[FoundFault]) -> list[FoundFault]:
    return sorted(faults, key=lambda fault: fault.joint or np.inf)
