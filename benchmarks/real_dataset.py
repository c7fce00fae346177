"""What `replay` says of a real SO-101's LeRobot dataset.

    .venv/bin/python -m benchmarks.real_dataset DATASET so101_new_calib.urdf

The dataset is in github.com/SamueleSandrini/record-test at c6d0de3, and is not part of this repository. The
model is in TheRobotStudio/SO-ARM100.
"""

from pathlib import Path

import numpy as np

from armscout.drafting.plain import open_robot
from armscout.recordings.opening import read_data
from armscout.recordings.recording import Recording
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.process import armscout
from benchmarks.table import publish_figures

MOST_FRAMES = 10


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("model")
    arguments, source = parser.parse_args(), origin()
    result = armscout("replay", arguments.dataset, "--robot", arguments.model)
    recording = read_data([arguments.dataset], open_robot(arguments.model))
    assert isinstance(recording, Recording)
    # As a plain check of the delay: the shift at which the steps of the commands and the angles agree best.
    told, turned = (np.diff(each, axis=0) for each in (recording.reference.values, recording.position))
    misfits = [np.abs(told[: len(told) - shift] - turned[shift:]).mean() for shift in range(MOST_FRAMES)]
    figures = {
        "frames": len(recording.states),
        "frame_s": float(np.median(np.diff(recording.seconds(recording.states.stamps)))),
        "best_shift": int(np.argmin(misfits)),
    }
    publish_figures("real-dataset", source | figures | {key: result[key] for key in ("diagnosis", "servos")})


if __name__ == "__main__":
    main()
