"""The CPU time of a practice, beside the simulator's. Run nothing else meanwhile.

.venv/bin/python -m benchmarks.recover_speed
"""

import gc
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from armscout.training import rollouts
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.table import publish_figures
from rigs.recover import Condition, prepared

ARMS = 5


def time_calls(owner: object, name: str) -> list[float]:
    """The list grows by the CPU seconds of each later call of that method."""
    method: Callable[..., Any] = getattr(owner, name)
    seconds = []

    def timed(*arguments: Any) -> Any:
        start = time.process_time()
        result = method(*arguments)
        seconds.append(time.process_time() - start)
        return result

    setattr(owner, name, timed)
    return seconds


def one_practice(sensing: str, seed: int) -> dict[str, float]:
    run, env = prepared(Condition({"faults": "random:3", "sensing": sensing}), seed)
    gc.freeze()  # as a node does
    acts, last_fit = time_calls(run.agent, "act"), time_calls(run.agent, "end_episode")
    steps = time_calls(env, "step")
    run.finish(rollouts.play(env, run, seed, "training", 1))
    return {
        "scout_seconds": sum(acts + last_fit),
        "simulator_seconds": sum(steps),
        "ratio": sum(acts + last_fit) / sum(steps),
        "longest_decision_ms": 1000 * max(acts),
    }


def main() -> None:
    new_parser(__doc__).parse_args()
    figures: dict[str, Any] = origin()
    with threadpool_limits(1):
        for sensing in ("reward", "tracker"):
            runs = [one_practice(sensing, seed) for seed in range(ARMS)]
            columns = {key: [run[key] for run in runs] for key in runs[0]}
            figures[sensing] = {
                key: round(max(values) if key.startswith("longest") else float(np.mean(values)), 2)
                for key, values in columns.items()
            }
    publish_figures("recover-speed", figures)


if __name__ == "__main__":
    main()
