"""A practice, or attempts at unseen targets, on a recover task, tick by tick, with the arm as it truly is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, tee
from operator import itemgetter

import numpy as np

from armscout.training import rollouts
from armscout.training.tasks import make_arm_env
from armscout.viewing.shapes import Snapshot
from armscout_core.arrays import Array
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from emuq_node.scout.agent import Scout

PAUSE = 1.2  # s on the last states, to read how far off they are
PRACTICE_PACE = 10  # times as fast as the arm
STILL = 0.003  # m from its last place, within which the rest of the hand's way is not shown


def faulty_films(runs: dict[str, Run], seed: int) -> list[Iterator[Snapshot]]:
    """One for each title, without end. All set off for each target together."""
    rate = next(iter(runs.values())).arm_task.arm.profile.control_rate

    def moments() -> Iterator[list[Snapshot]]:
        for attempts in zip(*(_attempts(run, seed, title) for title, run in runs.items()), strict=True):
            for tick in range(max(map(len, attempts)) + round(PAUSE * rate)):
                yield [attempt[min(tick, len(attempt) - 1)] for attempt in attempts]

    return [map(itemgetter(index), copy) for index, copy in enumerate(tee(moments(), len(runs)))]


def practice_film(run: Run) -> list[Snapshot]:
    """A new practice on the run's arm, sped up. The run then has the model that it gives."""
    env, seen, ticks = make_arm_env(run.config), [], count()
    plant, scout = env.plant, run.agent
    assert isinstance(scout, Scout)

    def watch(state: ArmState) -> None:
        if (tick := next(ticks)) % PRACTICE_PACE == 0:
            hand, estimate = plant.true_hand(), scout.calibrated_model.chain.hand(state.position)
            miss = f"the model is {1000 * np.linalg.norm(hand - estimate):.0f} mm off"
            caption = f"Practice, {tick * run.arm_task.arm.period:.0f} s: {miss}"
            truth = hand, plant.frame_corrections, estimate, plant.faults
            seen.append(Snapshot(state, None, hand[None], run.arm_task.damage.locked, caption, *truth))

    run.finish(rollouts.play(env, run, run.config.seed, "training", 1, watch))
    return seen


def _attempts(run: Run, seed: int, title: str) -> Iterator[list[Snapshot]]:
    env, reached = make_arm_env(run.config), 0
    plant = env.plant
    ticks: list[tuple[ArmState, Array]] = []
    for number in count(1):
        ticks.clear()
        episode = rollouts.play(
            env, run, seed, "evaluation", number, lambda state: ticks.append((state, plant.true_hand()))
        )
        trail, frame_corrections = np.array([hand for _, hand in ticks]), plant.frame_corrections
        caption, model = (
            f"{title}: {reached} of {number - 1} reached",
            run.agent.calibrated_model or run.arm_task.arm.kinematics,
        )
        start = Snapshot(
            ticks[0][0],
            episode.plan.goal,
            trail,
            run.arm_task.damage.locked,
            caption,
            frame_corrections=frame_corrections,
            faults=plant.faults,
        )
        seen = [
            replace(
                start,
                state=state,
                trail=trail[:tick],
                true_hand=hand,
                estimated_hand=model.hand_pose(state.position).position,
            )
            for tick, (state, hand) in enumerate(ticks, 1)
        ]
        reached += episode.success
        moving = np.flatnonzero(np.linalg.norm(trail - trail[-1], axis=1) > STILL).max(initial=0)
        outcome = f"{title}: {reached} of {number} reached, {1000 * (episode.error or 0):.0f} mm off"
        yield [*seen[:moving], replace(seen[-1], caption=outcome, trail=trail[: moving + 1])]
