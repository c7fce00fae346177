"""`--device cuda`, against the CPU. These run only where torch has a GPU."""

import numpy as np
import pytest
import torch

from armscout.training import rollouts
from armscout_core.learning.checkpoint import load_checkpoint
from liberty_node.agents import BASELINES
from tests.helpers import new_run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]
TASKS = {"Pendulum-v1": {"reward_delay": 5}, "CartPole-v1": {}, "ALE/Pong-v5": {"conv_width": 4}}


def weights_of(run, prefix):
    tensors = run.agent.tensors()
    names = [name for name in sorted(tensors) if name.startswith(prefix) and "weight" in name]
    return np.concatenate([tensors[name] for name in names], axis=None)


def learned(device, prefix, **settings):
    run = new_run(device=device, envs=2, rollout_steps=64, minibatch=64, epochs=2, steps=256, **settings)
    before = weights_of(run, prefix)
    list(rollouts.train(run))
    return weights_of(run, prefix) - before


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("agent", ["ppo", "liberty", *BASELINES])
def test_two_updates_move_the_weights_as_on_the_cpu(agent, task, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)  # which rounds to three digits
    settings = {"agent": agent, "task": task, **TASKS[task]}
    on_cpu, on_gpu = (learned(device, "network.", **settings) for device in ("cpu", "cuda"))
    assert np.linalg.norm(on_gpu - on_cpu) < 0.05 * np.linalg.norm(on_cpu)


@pytest.mark.parametrize("task", TASKS)
def test_a_run_moves_between_the_gpu_and_the_cpu(armscout, tmp_path, task):
    flags = "--agent", "liberty", "--task", task, "--envs", 2, "--rollout-steps", 32
    assert armscout("train", *flags, "--steps", 64, "--device", "cuda", "--out", "a")[0] == 0
    assert armscout("train", "--resume", "--steps", 128, "--device", "cpu", "--out", "a")[0] == 0
    assert armscout("train", "--resume", "--steps", 192, "--device", "cuda", "--out", "a")[0] == 0
    assert load_checkpoint(tmp_path / "a").metadata.progress.steps == 192
    assert armscout("eval", "a", "--episodes", 1)[0] == 0
