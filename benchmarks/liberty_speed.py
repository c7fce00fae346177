"""Fetch against Gymnasium-Robotics, PPO against Stable-Baselines3, and the shaping's cost.

Use an idle machine.

python3 -m venv /tmp/stock && /tmp/stock/bin/pip install 'mujoco==3.11.*' gymnasium-robotics==1.4.2
.venv/bin/python -m benchmarks.liberty_speed /tmp/stock/bin/python
"""

import subprocess
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize
from threadpoolctl import threadpool_limits

from armscout.training import rollouts
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.process import cost
from benchmarks.speed import in_turns, new_run, seconds
from benchmarks.table import publish_figures
from sim.envs.fetch_env import FetchVectorEnv

CHEETAH = "HalfCheetah-v5"
RACE_STEPS = 500_000
SB3_DEFAULTS = {"envs": 1, "rollout_steps": 2048, "epochs": 10, "minibatch": 64}


def fetch_rate(task: str, threads: int) -> float:
    """Random actions in as many environments as training uses, resets included."""
    envs = FetchVectorEnv(task, new_run(agent="liberty-ppo", task=task).config.envs, threads=threads)
    actions = [envs.action_space.sample() for _ in range(envs.task.max_steps)]
    spent = seconds(lambda: [(envs.reset(), [envs.step(action) for action in actions]) for _ in range(3)])
    return 3 * len(actions) * envs.num_envs / spent


def stock_rate(python: str, task: str) -> float:
    stock_name = f"{task.title().replace('-', '')}-v4"
    command = [python, "-I", Path(__file__).with_name("stock_fetch.py"), stock_name]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def our_rate(updates: int, **settings: Any) -> float:
    run = new_run(**settings)
    training = rollouts.train(run)
    first = next(training).steps  # builds the environments
    spent = seconds(lambda: list(islice(training, updates)))
    return (run.progress.steps - first) / spent


def sb3_rate(updates: int, envs: int, rollout_steps: int, epochs: int, minibatch: int) -> float:
    """With normalisers, as ours has. The networks are the same by default."""
    env, steps = VecNormalize(make_vec_env(CHEETAH, envs)), envs * rollout_steps
    model = PPO("MlpPolicy", env, n_steps=rollout_steps, n_epochs=epochs, batch_size=minibatch, device="cpu")
    model.learn(steps)
    return updates * steps / seconds(lambda: model.learn(updates * steps))


def race(seed: int) -> dict[str, float]:
    """Defaults against defaults. Stable-Baselines3 trains for as long as ours took."""
    run = new_run(agent="ppo", task=CHEETAH, steps=RACE_STEPS, seed=seed)
    spent = seconds(lambda: list(rollouts.train(run)))
    model, deadline = PPO("MlpPolicy", CHEETAH, seed=seed, device="cpu"), time.perf_counter() + spent
    model.learn(10**9, callback=lambda *_: time.perf_counter() < deadline)
    return {
        "seconds": spent,
        "speedup": run.progress.steps / model.num_timesteps,
        "our_return": np.mean([record.total_reward for record in rollouts.evaluate(run, 10, seed)]),
        "sb3_return": float(evaluate_policy(model, make_vec_env(CHEETAH, seed=seed), 10)[0]),
        "chance_return": np.mean([r.total_reward for r in rollouts.evaluate_chance(run, 10, seed)]),
    }


def peak_megabytes(task: str) -> float:
    """Of `armscout train`, well after its hindsight buffer has filled."""
    with tempfile.TemporaryDirectory() as out:
        return cost("-m", "armscout", "train", "--task", task, "--steps", 200_000, "--out", out)[1]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("python", help="the Python of an environment with the stock Gymnasium-Robotics")
    stock_python = parser.parse_args().python
    source = origin()
    results: dict[str, Any] = {"training_peak_megabytes": peak_megabytes("fetch-slide")}
    for task in ("fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"):
        timers = {f"{threads} threads": partial(fetch_rate, task, threads) for threads in (1, 2)}
        results[f"{task} steps/s"] = in_turns({"stock": partial(stock_rate, stock_python, task)} | timers, 3)
    ours = new_run(agent="ppo", task=CHEETAH).config.model_dump(include=set(SB3_DEFAULTS))
    for name, sizes in {"SB3's sizes": SB3_DEFAULTS, "our sizes": ours}.items():
        timers = {
            "sb3": partial(sb3_rate, 4, **sizes),
            "ppo": partial(our_rate, 4, agent="ppo", task=CHEETAH, **sizes),
        }
        results[f"{CHEETAH} steps/s at {name}"] = in_turns(timers, 7)
    for task, settings in {CHEETAH: {"reward_delay": 40}, "fetch-push": {}}.items():
        agents = "ppo", "liberty-paper", "liberty"
        timers = {agent: partial(our_rate, 8, agent=agent, task=task, **settings) for agent in agents}
        results[f"{task} training steps/s"] = in_turns(timers, 5)
    results[f"{CHEETAH} in equal time, by seed"] = [race(seed) for seed in range(3)]
    publish_figures("liberty-speed", source | results)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
