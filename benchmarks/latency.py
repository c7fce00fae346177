"""Does learning delay a torque in real time? Run it on an idle machine.

    .venv/bin/python -m benchmarks.latency [GROUP ...] [--locked JOINTS]

This process times each joint state's request, and the guard's command. In `latency`, `emuq_node` goes on
learning from 5,000 stored transitions; with `--locked none` the safety law has the most to work out. In
`replay-latency`, `liberty_node` learns Push from nothing, and then plays what it has learned.
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

from armscout.commands import learning as commands
from armscout.graphs.graph import sim_graph
from armscout.graphs.processes import running_graph
from armscout_core.config.settings import Settings
from armscout_core.ros.messages import stamp_of
from benchmarks.measurement import add_groups, new_parser
from benchmarks.origin import origin
from benchmarks.process import armscout
from benchmarks.table import publish_figures
from rigs.ros.probe import Probe

DOMAIN = 19
EPISODES = 10
STEPS, PLAYED, SCORED = 10_000, 20, 200  # of Push; the last two are episodes


def arrivals(probe: Probe, topic: str, qos: QoSProfile | int = 100) -> dict[int, float]:
    """Wall-clock arrival times by stamp, filled as messages come."""
    times: dict[int, float] = {}
    probe.node.create_subscription(
        JointState, topic, lambda m: times.setdefault(stamp_of(m), time.time()), qos
    )
    return times


def answers(settings: dict[str, Any], folder: Path, is_over: Callable[[Probe], object]) -> dict[str, Any]:
    """From the first episode's start."""
    with running_graph(sim_graph(Settings(settings)), DOMAIN, folder), closing(Probe(DOMAIN)) as probe:
        probe.wait_for_event("episode_start")
        states, requests = arrivals(probe, "joint_states"), arrivals(probe, "torque_request")
        applied = arrivals(probe, "torque_applied")
        while not is_over(probe):
            probe.spin(1)
            guard = probe.events("guard")[-1]
            assert guard["enabled"], guard["message"]
        cuts = len(probe.events("guard", "stale request"))
    stamps = sorted(states)[50:-50]
    results: dict[str, Any] = {
        "seconds": round(states[stamps[-1]] - states[stamps[0]]),
        "states": len(stamps),
        "unanswered": sum(stamp not in requests for stamp in stamps),
        "requests_cut_as_stale": cuts,
    }
    for name, times in {"delay_ms": requests, "command_delay_ms": applied}.items():
        delays = [1000 * (times[stamp] - states[stamp]) for stamp in stamps if stamp in times]
        results[name] = {str(q): round(float(np.percentile(delays, q)), 2) for q in (50, 99, 100)}
    return results


def is_trained(probe: Probe) -> object:
    return probe.events("trained") or probe.events("no_reward")


def refitting(folder: Path, locked: str) -> dict[str, Any]:
    out = folder / "run"
    episodes = commands.train(Settings({"steps": 5000, "locked": locked}), out, resume=False)["episodes"]
    settings = {"out": str(out), "resume": True, "episodes": episodes + EPISODES}
    return {"locked": locked, "refits": EPISODES} | answers(settings, folder, is_trained)


def replaying(folder: Path) -> dict[str, Any]:
    out = str(folder / "run")
    learning = answers({"task": "fetch-push", "learn": True, "steps": STEPS, "out": out}, folder, is_trained)
    playing = answers(
        {"checkpoint": out, "autoplay": True},
        folder,
        lambda probe: len(probe.events("episode_end")) >= PLAYED,
    )
    scored = armscout("eval", out, "--episodes", SCORED)
    rates = {"success": scored["success_rate"], "chance": scored["chance_rate"]}
    return {"steps": STEPS, "learning": learning, "playing": playing} | rates


def main() -> None:
    parser, source = new_parser(__doc__), origin()
    groups = {"latency": lambda folder: refitting(folder, arguments.locked), "replay-latency": replaying}
    add_groups(parser, list(groups))
    parser.add_argument("--locked", default="3,4,5,6", help="the locked joints (default: 3,4,5,6)")
    arguments = parser.parse_args()
    for name in arguments.groups or groups:
        with tempfile.TemporaryDirectory() as folder:
            publish_figures(name, source | groups[name](Path(folder)))


if __name__ == "__main__":
    main()
