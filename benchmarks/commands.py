"""What the commands cost: `--help`, a sweep on two cores against one, and Atari's memory.

    .venv/bin/python -m benchmarks.commands [help] [sweep] [atari]

Use an idle machine.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cost import cost
from benchmarks.table import RESULTS

MINUTE_RUNS = (
    "agents: [ppo]\ntasks: [HalfCheetah-v5]\nseeds: 4\nsettings: {steps: 500000}\nmeasure: training_return\n"
)


def help_time(_: Path) -> dict[str, float]:
    commands = ("-m", "armscout", "--help"), ("-c", "import numpy")
    ours, numpy = np.median([[cost(*command)[0] for command in commands] for _ in range(15)], axis=0)
    return {"help_seconds": ours, "numpy_seconds": numpy, "ratio": ours / numpy}


def sweep_time(folder: Path) -> dict[str, float]:
    (file := folder / "minutes.yaml").write_text(MINUTE_RUNS)
    one, two = (cost("-m", "armscout", "sweep", file, "--out", folder / n, "--workers", n)[0] for n in "12")
    return {"one_core_seconds": one, "two_cores_seconds": two, "ratio": one / two}


def atari_memory(folder: Path) -> dict[str, float]:
    flags = "--agent", "liberty-paper", "--task", "ALE/Pong-v5", "--steps", 5000, "--out", folder / "pong"
    return {"peak_megabytes": cost("-m", "armscout", "train", *flags)[1]}


if __name__ == "__main__":
    measures, path = (
        {"help": help_time, "sweep": sweep_time, "atari": atari_memory},
        RESULTS / "commands.json",
    )
    results = json.loads(path.read_text()) if path.exists() else {}
    for name in sys.argv[1:] or measures:
        with TemporaryDirectory() as scratch:
            results[name] = {key: round(value, 3) for key, value in measures[name](Path(scratch)).items()}
        path.write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
