"""What the commands cost: `--help`, a run's report, a sweep on two cores against one, and Atari's memory.

    .venv/bin/python -m benchmarks.commands [help] [report] [sweep] [atari]

Use an idle machine.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measurement import add_groups, new_parser
from benchmarks.origin import origin
from benchmarks.process import cost
from benchmarks.table import store_figures, stored_figures

REPORTED_RUNS = {"emuq": "", "two_episodes": "--episodes 2", "scout": "--task jaco-recover --faults random:3"}
MINUTE_RUNS = (
    "agents: [ppo]\ntasks: [HalfCheetah-v5]\nseeds: 4\nsettings: {steps: 500000}\nmeasure: training_return\n"
)


def help_time(_: Path) -> dict[str, float]:
    commands = ("-m", "armscout", "--help"), ("-c", "import numpy")
    ours, numpy = np.median([[cost(*command)[0] for command in commands] for _ in range(15)], axis=0)
    return {"help_seconds": ours, "numpy_seconds": numpy, "ratio": ours / numpy}


def report_time(folder: Path) -> dict[str, float]:
    figures = {}
    for name, flags in REPORTED_RUNS.items():
        outs = [folder / f"{name}-{turn}" for turn in range(5)]
        trained = [cost("-m", "armscout", "train", *flags.split(), "--out", out)[0] for out in outs]
        reported = [cost("-m", "armscout", "report", out)[0] for out in outs]
        figures |= {
            f"{name}_train_seconds": np.median(trained),
            f"{name}_report_seconds": np.median(reported),
        }
    return figures


def sweep_time(folder: Path) -> dict[str, float]:
    (file := folder / "minutes.yaml").write_text(MINUTE_RUNS)
    one, two = (cost("-m", "armscout", "sweep", file, "--out", folder / n, "--workers", n)[0] for n in "12")
    return {"one_core_seconds": one, "two_cores_seconds": two, "ratio": one / two}


def atari_memory(folder: Path) -> dict[str, float]:
    flags = "--agent", "liberty-paper", "--task", "ALE/Pong-v5", "--steps", 5000, "--out", folder / "pong"
    return {"peak_megabytes": cost("-m", "armscout", "train", *flags)[1]}


MEASURES = {"help": help_time, "report": report_time, "sweep": sweep_time, "atari": atari_memory}


def main() -> None:
    parser = new_parser(__doc__)
    add_groups(parser, list(MEASURES))
    for name in parser.parse_args().groups or MEASURES:
        source = origin()
        with TemporaryDirectory() as scratch:
            figures = {key: round(value, 3) for key, value in MEASURES[name](Path(scratch)).items()}
        # The other groups stay stored under their own commits, and are not printed.
        measured = {name: source | figures}
        store_figures("commands", stored_figures("commands") | measured)
        print(json.dumps(measured, indent=2), flush=True)


if __name__ == "__main__":
    main()
