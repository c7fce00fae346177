"""Success against training steps on a Fetch task, for our agents and for Stable-Baselines3's SAC with HER."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from stable_baselines3 import SAC, HerReplayBuffer

from armscout.training import rollouts
from armscout.training.opening import open_quietly
from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.learning.episode import target_seed
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.task import as_observation
from rigs.cell import Cell
from sim.envs.arm_env import ArmEnv, GoalObservation
from sim.envs.fetch_env import FetchVectorEnv

EPISODES, ENOUGH = 200, 0.9
THOUSANDS = 5, 10, 15, 20, 30, 40, 50, 75, 100, 130, 160, 200, 300, 500, 750, 1000, 1500, 2500  # of steps
SAC_STEPS = {"fetch-push": 50_000, "fetch-pick-and-place": 160_000}  # as many as `liberty` takes
NODE_STEPS = 20_000
Policy = Callable[[GoalObservation], Array]
Training = Iterator[tuple[int, Policy]]  # the steps so far, and the policy without its exploration


def ours(out: Path, **settings: Any) -> Training:
    run = open_quietly(Settings(settings | {"threads": 1}))
    with run.kept_in(RunFolder(out)):
        for _ in rollouts.train(run):
            yield run.progress.steps, partial(_act, run)


def in_a_node(out: Path, task: str, seed: int) -> Training:
    """Through the guard, one episode after another, with the node's own controller and in simulated time."""
    cell = Cell(None, "none", seed=seed, task=task, learn=True, steps=NODE_STEPS, out=str(out)).control()
    run = cell.controller.run
    while not run.is_trained:
        cell.run(1)
        yield run.progress.steps, partial(_act, run)


def _act(run: Run, seen: GoalObservation) -> Array:
    observation = as_observation(seen)
    return run.agent.limited(run.agent.learner.act(observation, None), observation)


def sac_with_her(task: str, seed: int) -> Training:
    """With the library's defaults, but for our discount and the learning rate that its zoo has for Fetch."""
    torch.set_num_threads(1)
    settings = {"gamma": 0.95, "learning_rate": 0.001, "learning_starts": 1000, "device": "cpu"}
    model = SAC("MultiInputPolicy", ArmEnv(task), replay_buffer_class=HerReplayBuffer, seed=seed, **settings)
    while model.num_timesteps < SAC_STEPS[task]:
        model.learn(1000 * THOUSANDS[0], reset_num_timesteps=False)
        yield model.num_timesteps, lambda seen: model.predict(seen, deterministic=True)[0]


def curve(training: Training, task: str, seed: int) -> dict[str, Any]:
    """It is scored at the first update from each of `THOUSANDS` on. The seconds are the processor's."""
    envs, rates = FetchVectorEnv(task, EPISODES), dict[int, float]()
    began, steps_to_90 = time.process_time(), None
    for steps, policy in training:
        if due := [each for each in THOUSANDS if 1000 * each <= steps and each not in rates]:
            paused = time.process_time()
            rates |= dict.fromkeys(due, _success_rate(policy, envs, seed))
            steps_to_90 = steps_to_90 or (steps if rates[due[0]] >= ENOUGH else None)
            began += time.process_time() - paused
    return {
        "training_seconds": round(time.process_time() - began),
        "success": _success_rate(policy, envs, seed),
        "steps": steps,
        "steps_to_90": steps_to_90,
    } | {f"at_{each}k": rates.get(each) for each in THOUSANDS}


def _success_rate(policy: Policy, envs: FetchVectorEnv, seed: int) -> float:
    seen = envs.reset(seed=target_seed(seed, "evaluation", 0))[0]
    for _ in range(envs.task.max_steps):
        seen, rewards, *_ = envs.step(policy(seen))
    return float(rewards.mean())
