"""A policy's episodes on unseen targets, tick by tick."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from armscout.training import rollouts
from armscout.training.tasks import make_arm_env
from armscout.viewing.shapes import Snapshot
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState

PAUSE = 0.6  # s on each episode's last state


def snapshots(run: Run, seed: int, title: str) -> Iterator[Snapshot]:
    """One for each control period, without end. The targets are those of `eval` with this seed."""
    env, task, reached = make_arm_env(run.config), run.arm_task, 0
    plant = env.plant
    states: list[ArmState] = []
    for number in count(1):
        states.clear()
        episode = rollouts.play(env, run, seed, "evaluation", number, watch=states.append)
        trail = np.array([plant.hand_at(state.position) for state in states])
        caption = f"{title}: {reached} of {number - 1} reached"
        start = Snapshot(states[0], env.true_goal(episode.plan.goal), trail, task.damage.locked, caption)
        start = replace(start, frame_corrections=plant.frame_corrections, faults=plant.faults)
        for tick, state in enumerate(states, 1):
            yield replace(start, state=state, trail=trail[:tick])
        reached += episode.success
        last = replace(
            start, state=states[-1], trail=trail, caption=f"{title}: {reached} of {number} reached"
        )
        yield from [last] * round(PAUSE * task.arm.profile.control_rate)
