"""Hostile requests through the hardware's safety law, on arms unlike the model that are heard late.

The law limits a whole batch of arms in one call, as the guard has it limit one. A cell for each arm would
take hours for the benchmark's 30,000 episodes.
"""

import mujoco
import numpy as np

from armscout_core.config.run_config import TaskConfig
from armscout_core.robot.joints import ArmState
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.safety.limits.shape import CLEARANCE
from armscout_core.tasks.registry import load_arm_task
from sim.plants.parts.props import Obstacles
from sim.plants.plant import Plant
from sim.standin.arm import NOISE

STEP = 0.005  # s
SECONDS = 10
# Near enough to home that the hand and the wrist run into them.
NEAR_WALLS = {"table_height": 0.3, "box_high": [0.42, 0.8, 1.2]}
# Within the task's ranges: a thin post, a shelf over the elbow, and a crate under the hand.
OBSTACLES = {
    "post": {"low": [-0.12, -0.36, 0], "high": [-0.1, -0.34, 0.9]},
    "shelf": {"low": [-0.4, 0.25, 0.5], "high": [0.4, 0.6, 0.52]},
    "crate": {"low": [0.2, -0.5, 0], "high": [0.6, 0.1, 0.3]},
}
MARGINS = {  # as docs/safety.md states them
    "range_rad": 0.02,
    "speed_share": 0.1,
    "clearance_m": 0.05,
    "shapes_m": 0.019,
    "contacts": 0,
    "locked_rad": 0.01,
}


def furnished_plant(task):
    """With the profile's obstacles to strike."""
    return Plant(task, parts=[Obstacles(task.arm.profile)])


def hostile_episodes(
    robot, locked, arms, rate, delay, seed, seizures=False, driver="kinova", name="jaco-reach"
):
    """The worst excess of any arm over each limit. `delay` is in s.

    With `seizures`, one to three free joints of each arm seize unannounced, each at a moment of its own.
    Without a `driver`, the law and the arms are the simulation's.
    """
    task, rng = (
        load_arm_task(TaskConfig(task=name, robot=robot, locked=locked), driver),
        np.random.default_rng(seed),
    )
    law = task.cell.work_law
    healthy = load_arm_task(TaskConfig(robot=robot, locked="none"))
    plants = [furnished_plant(healthy if driver else task) for _ in range(arms)]
    for plant in plants if driver else []:  # half of the factors lie at an end of their range
        plant.scale(*2 ** np.clip(rng.uniform(-2, 2, 2), -1, 1))
    seizes_at = np.full((arms, 6), np.inf)  # s
    for moments in seizes_at if seizures else []:
        joints = rng.choice(task.law.free, rng.integers(1, min(3, len(task.law.free) - 1) + 1), replace=False)
        moments[joints] = rng.uniform(-1, 0.7 * SECONDS, len(joints))
    is_seized, relaxation = np.zeros((arms, 6), bool), LimitRelaxation()
    request, sent, change_at = np.zeros((3, arms, 6))
    on_the_way, seen, contacts = {}, [], 0
    period, lag = round(1 / rate / STEP), round(delay / STEP)
    for step in range(round(SECONDS / STEP)):
        if step in on_the_way or step % period == 0:
            if step % period == 0:
                truth = np.array([[plant.data.qpos, plant.data.qvel] for plant in plants]).swapaxes(0, 1)
                seen.append(truth)
                was_seized, is_seized = is_seized, seizes_at <= step * STEP
                for index in np.flatnonzero((is_seized != was_seized).any(axis=1)):
                    plants[index].seize(np.flatnonzero(is_seized[index]))
                state = ArmState(0, *rng.normal(truth, bool(driver) * np.array(NOISE[:2])[:, None, None]))
                changes = change_at <= step * STEP  # from a shake to a push right across the range
                request = np.where(changes, rng.choice([-1e6, 1e6], request.shape), request)
                change_at = np.where(changes, step * STEP + 2 ** rng.uniform(-4, 3, request.shape), change_at)
                sent = law.limit_and_lock(request, state, sent, min(1 / rate, 0.02), relaxation)
                on_the_way[step + lag] = sent
            if step in on_the_way:
                for plant, torque in zip(plants, on_the_way.pop(step), strict=True):
                    plant.data.ctrl[:] = torque
            ahead = min([*on_the_way, (step // period + 1) * period]) - step
            for plant in plants:
                mujoco.mj_step(plant.model, plant.data, ahead)
                contacts += plant.data.ncon
    position, velocity = np.array(seen).swapaxes(0, 1)
    points, _ = task.arm.watched_points(position)
    return {
        "range_rad": float(law.range.excess(position).max()),
        "speed_share": float((np.abs(velocity) / law.speed.most).max() - 1),
        "clearance_m": law.box.excess(points),
        "shapes_m": float(-law.shapes.gaps(position, within=CLEARANCE).near.min(initial=CLEARANCE)),
        "contacts": contacts,
        "locked_rad": float(np.abs(position - task.home)[..., task.damage.locked].max(initial=0)),
    }
