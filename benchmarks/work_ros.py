"""`scout` at work through ROS, in real time on each stand-in. Run it on an idle machine.

    .venv/bin/python -m benchmarks.work_ros [--driver NAME]

This process sends points and poses in turn, and times each plan and each joint state's answer. Each time is
given as its median, its 95th percentile and its longest. One driver takes about four minutes.
"""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data

from armscout_core.kinematics.poses import HandPose
from armscout_core.ros import goal_messages, messages, topics
from benchmarks.latency import arrivals
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.recover import DRIVERS
from benchmarks.table import publish_figures
from benchmarks.work import FAULTS, GOALS
from rigs import work_trials as trials
from rigs.recover import RIG_STREAM
from rigs.ros.probe import goal_message
from rigs.ros.recover import practise
from rigs.ros.standin_graph import Rig
from rigs.work import WorkCell

DOMAIN = 211
PATIENCE = 200  # s for a result, which may have to wait for a new practice


def serve_goals(rig: Rig, twin: WorkCell, rng: np.random.Generator) -> list[dict[str, Any]]:
    """`twin` has the stand-in's true geometry."""
    probe, served = rig.probe, []
    results, poses = (
        probe.listen(DiagnosticArray, topics.GOAL_RESULT),
        probe.publisher(PoseStamped, topics.GOAL_POSE),
    )
    probe.spin(1)
    for number in range(GOALS):
        goal = twin.truth.pose(twin.truth.draw_angles(rng))
        sent = time.time()
        if number % 2:
            poses.publish(messages.pose_message(0, twin.task.arm.base_frame, goal))
        else:
            goal = HandPose(goal.position)
            rig.goals.publish(goal_message(goal.position))
        _, result = goal_messages.result_of(probe.wait(lambda: results and results.pop(), PATIENCE))
        planned = min([time.time(), *(event["time"] for event in rig.events_since("episode_start", sent))])
        probe.spin(trials.AFTERWARDS)
        is_there = result.status == "reached" and trials.is_hit_by(twin, np.array(rig.truth.position), goal)
        served.append({"sent": sent, "planned": planned, "result": result, "is_there": is_there})
        print(f"{rig.driver} {number}: {result.status} {result.reason}", flush=True)
    return served


def on_a_standin(driver: str, seed: int, folder: Path) -> dict[str, Any]:
    twin = WorkCell(FAULTS, seed)
    settings = {"task": "jaco-recover", "faults": FAULTS, "sensing": "tracker", "seed": seed}
    with Rig(driver, DOMAIN, folder, autoplay=False, **settings) as rig:
        practise(rig)
        began = time.time()
        states = arrivals(
            rig.probe, twin.task.arm.profile.hardware.drivers[driver].states, qos_profile_sensor_data
        )
        requests = arrivals(rig.probe, topics.TORQUE_REQUEST)
        served = serve_goals(rig, twin, np.random.default_rng([seed, RIG_STREAM]))
        late = [event for event in rig.events_since("guard", began) if "stale request" in event["message"]]
        is_stopped = not rig.guard["enabled"]
    came, answered = np.array([(states[stamp], requests[stamp]) for stamp in states if stamp in requests]).T
    is_planning = np.any([(goal["sent"] <= came) & (came <= goal["planned"]) for goal in served], axis=0)
    return {
        "reached": sum(goal["is_there"] for goal in served),
        "falsely_reached": sum(
            goal["result"].status == "reached" and not goal["is_there"] for goal in served
        ),
        "refused": sum(goal["result"].status == "refused" for goal in served),
        "late_requests": len(late),
        "stops": int(is_stopped),
        "planning_ms": [1000 * (goal["planned"] - goal["sent"]) for goal in served],
        "delay_while_planning_ms": 1000 * (answered - came)[is_planning],
        "delay_otherwise_ms": 1000 * (answered - came)[~is_planning],
    }


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--driver", choices=DRIVERS, help="measure only this one, and store nothing")
    only, source, arms = parser.parse_args().driver, origin(), []
    for driver in [only] if only else DRIVERS:
        with tempfile.TemporaryDirectory() as folder:
            arms.append(on_a_standin(driver, DRIVERS.index(driver), Path(folder)))
    figures: dict[str, Any] = {"goals": GOALS * len(arms)}
    for key in arms[0]:
        values = [arm[key] for arm in arms]
        if key.endswith("_ms"):
            figures[key] = {
                str(q): round(float(np.percentile(np.concatenate(values), q)), 1) for q in (50, 95, 100)
            }
        else:
            figures[key] = int(sum(values))
    if only:
        print(json.dumps(figures, indent=2))
    else:
        publish_figures("work-ros", source | figures)


if __name__ == "__main__":
    main()
