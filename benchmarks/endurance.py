"""EMU-Q learns on the Kinova stand-in in real time, beside two bare echo nodes and a recorder.

    .venv/bin/python -m benchmarks.endurance [MINUTES]

Use an idle machine with two cores: it starts a process of its own that keeps one of them busy.
A delay runs from the moment that the driver publishes a state to the moment that the guard, or the second
echo node, publishes its answer. Both moments are the source timestamps of DDS.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from armscout_core.ros.messages import stamp_of
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.table import publish_figures
from rigs.ros.probe import Probe
from rigs.ros.standin_graph import Rig

DOMAIN = 18
STATES = "/standin/j2n6s300_driver/out/joint_state"
ECHOES = [(STATES, "/standin/echo_1"), ("/standin/echo_1", "/standin/echo_2")]
SAMPLES = 6
QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


def published(probe: Probe, topic: str) -> dict[int, int]:
    """When each stamp was last published, in ns. It fills as messages come."""
    times: dict[int, int] = {}

    def note(message: JointState, info: dict[str, int]) -> None:
        times[stamp_of(message)] = info["source_timestamp"]

    probe.node.create_subscription(JointState, topic, note, QOS)
    return times


def measure(minutes: float) -> dict[str, object]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Rig(
            "kinova", DOMAIN, Path(folder), locked="3,4,5,6", episodes=10_000, record=Path(folder, "bag")
        ) as rig,
    ):
        rig.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).terminate)
        for topics in ECHOES:
            command = [sys.executable, "-m", "benchmarks.echo", *topics]
            rig.callback(subprocess.Popen(command, env=os.environ | rig.environment).terminate)
        assert rig.drive(), rig.guard
        started = rig.guard["time"]
        states, commands, echoes = (published(rig.probe, t) for t in (STATES, "torque_applied", "echo_2"))
        megabytes: dict[str, list[int]] = {"guard_node": [], "emuq_node": []}
        for _ in range(SAMPLES):
            rig.probe.spin(60 * minutes / SAMPLES)
            for name, sizes in megabytes.items():
                sizes.append(round(rig.processes[name].memory_info().rss / 1e6))
        changes = [event for event in rig.probe.events("guard") if event["time"] > started]
        episodes = [event["success"] for event in rig.probe.events("episode_end")]
    stamps = sorted(states)[100:-100]
    results = {
        "minutes": minutes,
        "episodes": len(episodes),
        "goals_reached": sum(episodes),
        "stops": [event["message"] for event in changes if not event["enabled"]],
        "brief_brakings": sum(event["enabled"] and event["mode"] != "passing" for event in changes),
        "guard_late": [event["message"] for event in rig.probe.events("guard_late")],
        "megabytes": megabytes,
        "states": len(stamps),
    }
    for name, answers in {"armscout": commands, "echo": echoes}.items():
        delays = [(answers[stamp] - states[stamp]) / 1e6 for stamp in stamps if stamp in answers]
        percentiles = {f"p{q}_ms": round(float(np.percentile(delays, q)), 2) for q in (50, 99, 100)}
        results[name] = {"answered": len(delays)} | percentiles
    return results


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=30, help="how long to learn (default: 30)")
    minutes = parser.parse_args().minutes
    if not minutes > 0:
        parser.error("minutes must be positive")
    source = origin()
    publish_figures("endurance", source | measure(minutes))


if __name__ == "__main__":
    main()
