"""A policy's episodes on unseen targets, tick by tick."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from armscout.training import rollouts
from armscout.training.tasks import make_env
from armscout.viewing.shapes import Snapshot
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask
from sim.envs.fetch_env import FetchEnv
from sim.envs.reach_env import ReachEnv

PAUSE = 0.6  # s on each episode's last state


def snapshots(run: Run, seed: int, title: str) -> Iterator[Snapshot]:
    """One for each control period, without end. The targets are those of `eval` with this seed."""
    env, task, reached = make_env(run.config), run.agent.task, 0
    assert isinstance(env, ReachEnv | FetchEnv) and isinstance(task, ArmTask)
    states: list[ArmState] = []
    for number in count(1):
        states.clear()
        episode = rollouts.play(env, run, seed, "evaluation", number, lambda: states.extend(env.last_ticks))
        trail = np.array([task.kinematics.hand(arm.position) for arm in states])
        for tick, arm in enumerate(states, 1):
            yield Snapshot(
                arm,
                episode.plan.goal,
                trail[:tick],
                task.locked,
                f"{title}: {reached} of {number - 1} reached",
            )
        reached += episode.success
        last = Snapshot(
            states[-1], episode.plan.goal, trail, task.locked, f"{title}: {reached} of {number} reached"
        )
        yield from [last] * round(PAUSE * task.profile.control_rate)
