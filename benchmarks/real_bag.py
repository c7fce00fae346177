"""The diagnosis of a real Jaco's bag, as it is and with each joint's angles shifted by 5°.

    .venv/bin/python -m benchmarks.real_bag cut_1_12.bag

The bag is from the AML robot cutting dataset (github.com/sahandrez/aml_robot_cutting_dataset, BSD-3-Clause,
arXiv:2007.11167), and is not part of this repository.
"""

from pathlib import Path

import numpy as np

from armscout.analysis.calibration import calibrate_recording, recover_task
from armscout.recordings.bag.reader import read_bag
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.process import armscout
from benchmarks.table import publish_figures

HAND_TOPIC = "/j2n6s300_driver/out/tool_pose"
SHIFT = 5  # degrees


def error_of_offset(bag: Path, joint: int, shift: float) -> float | None:
    """In degrees. None unless that offset is the one fault that is found."""
    recording = read_bag(bag, hand_topic=HAND_TOPIC)
    recording.position[:, joint] += np.radians(shift)
    faults = calibrate_recording(recording, recover_task(recording)).diagnosis.faults
    if [(each.kind, each.joint) for each in faults] != [("encoder_offset", joint + 1)]:
        return None
    return round(abs(float(np.degrees(faults[0].size)) + shift), 2)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("bag", type=Path)
    bag, source = parser.parse_args().bag, origin()
    result = armscout("replay", bag, "--hand-topic", HAND_TOPIC)
    errors = [error_of_offset(bag, joint, shift) for joint in range(6) for shift in (SHIFT, -SHIFT)]
    figures = {key: result[key] for key in ("diagnosis", "hand", "efforts")}
    publish_figures("real-bag", source | {"bag": bag.name} | figures | {"offset_errors_deg": errors})


if __name__ == "__main__":
    main()
