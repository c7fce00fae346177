"""Does a refit delay a torque in real time? Run it on an idle machine.

    .venv/bin/python -m benchmarks.latency [--locked JOINTS]

`emuq_node` goes on learning from 5,000 stored transitions. This process times each joint state's request,
and the guard's command. With `--locked none` the safety law has the most to work out.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

from armscout.commands import learning as commands
from armscout.graphs.graph import sim_graph
from armscout.graphs.processes import running_graph
from armscout_core.config.settings import Settings
from armscout_core.ros.messages import stamp_of
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.table import publish_figures
from rigs.ros.probe import Probe

DOMAIN = 19
EPISODES = 10


def arrivals(probe: Probe, topic: str, qos: QoSProfile | int = 100) -> dict[int, float]:
    """Wall-clock arrival times by stamp, filled as messages come."""
    times: dict[int, float] = {}
    probe.node.create_subscription(
        JointState, topic, lambda m: times.setdefault(stamp_of(m), time.time()), qos
    )
    return times


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--locked", default="3,4,5,6", help="the locked joints (default: 3,4,5,6)")
    locked = parser.parse_args().locked
    source = origin()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        episodes = commands.train(Settings({"steps": 5000, "locked": locked}), out, resume=False)["episodes"]
        graph = sim_graph(Settings({"out": str(out), "resume": True, "episodes": episodes + EPISODES}))
        probe = Probe(DOMAIN)
        with running_graph(graph, DOMAIN, Path(folder)):
            probe.wait_for_event("episode_start")
            states, requests = arrivals(probe, "joint_states"), arrivals(probe, "torque_request")
            applied = arrivals(probe, "torque_applied")
            while not probe.events("trained"):
                probe.spin(1)
            cuts = len(probe.events("guard", "stale request"))
        probe.close()
    stamps = sorted(states)[50:-50]
    results = {
        "locked": locked,
        "refits": EPISODES,
        "states": len(stamps),
        "unanswered": sum(stamp not in requests for stamp in stamps),
        "requests_cut_as_stale": cuts,
    }
    for name, answers in {"delay_ms": requests, "command_delay_ms": applied}.items():
        delays = [1000 * (answers[stamp] - states[stamp]) for stamp in stamps if stamp in answers]
        results[name] = {str(q): round(float(np.percentile(delays, q)), 2) for q in (50, 99, 100)}
    publish_figures("latency", source | results)


if __name__ == "__main__":
    main()
