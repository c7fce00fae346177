"""Learning by replay: its gradients against autograd, its buffer, and that it learns."""

import json

import numpy as np
import pytest
import torch

from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.tasks.registry import task_from_arguments
from armscout_core.tasks.task import Observation
from liberty_node.networks.actor_critic import mlp
from liberty_node.networks.perceptron import Perceptron
from liberty_node.replay import buffer, gradients
from liberty_node.rollout import Rollout
from rigs.cell import Cell

PUSH = task_from_arguments(task="fetch-push")


def by_autograd(loss, network):
    return torch.cat([each.ravel() for each in torch.autograd.grad(loss, list(network.parameters()))]).numpy()


@pytest.mark.parametrize("activation", ["relu", "elu", "tanh"])
def test_the_gradients_are_those_of_the_two_losses(activation):
    generator = torch.Generator().manual_seed(0)
    actor, critic = mlp(5, 16, 2, generator, activation), mlp(7, 16, 1, generator, activation)
    inputs, after, actions = (torch.randn(32, size, generator=generator) for size in (5, 5, 2))
    reached, ours = torch.arange(32) % 3 == 0, (Perceptron(actor), Perceptron(critic))

    later = critic(torch.hstack([after, actor(after).tanh()])).sigmoid().detach()
    targets = 0.1 * reached[:, None] + 0.9 * later
    assert gradients.value_targets(*ours, reached.numpy(), after.numpy(), 0.9) == pytest.approx(
        targets.numpy(), abs=1e-6
    )

    loss = torch.nn.functional.binary_cross_entropy_with_logits(
        critic(torch.hstack([inputs, actions])), targets
    )
    gradient, _ = gradients.critic_gradient(ours[1], inputs.numpy(), actions.numpy(), targets.numpy())
    assert gradient == pytest.approx(by_autograd(loss, critic), abs=1e-6)

    outputs = actor(inputs)
    costs = 0.07 * outputs.tanh() ** 2 + gradients.OUTPUT_COST * outputs**2
    loss = costs.sum(-1).mean() - critic(torch.hstack([inputs, outputs.tanh()])).mean()
    assert gradients.actor_gradient(*ours, inputs.numpy(), 0.07) == pytest.approx(
        by_autograd(loss, actor), abs=1e-6
    )


def numbered_rollout(ended):
    """The object's x is 100 times its episode's number, plus the steps so far."""
    episodes = 10 * np.arange(ended.shape[1]) + np.cumsum(ended, axis=0) - ended
    xs = 100.0 * episodes + np.arange(len(ended))[:, None]

    def seen(xs):
        places = np.stack([xs, 0 * xs, np.full_like(xs, PUSH.scene.centre[2])], axis=-1)
        return Observation(np.repeat(xs[..., None], PUSH.state_space.shape[0], axis=-1), places, 0 * places)

    return Rollout(
        seen(xs), np.repeat(xs[..., None] / 1e4, 3, -1), 0 * xs, seen(xs + 1), ended, ended, seen(xs)
    ), xs


@pytest.mark.parametrize("most_rows", [1000, 17])
def test_a_replayed_step_is_a_stored_one_and_its_goal_is_from_later_in_its_episode(monkeypatch, most_rows):
    monkeypatch.setattr(buffer, "MOST_ROWS", most_rows)
    rng, stored = np.random.default_rng(0), buffer.ReplayBuffer(PUSH)
    rollout, xs = numbered_rollout(rng.random((12, 3)) < 0.25)
    stored.add(rollout)
    before, actions, reached, after = stored.draw(2000, 1.0, rng)
    x, goal = before.achieved[:, 0], before.goal[:, 0].round()
    assert set(x) == set(xs.ravel()) if most_rows > 100 else len(stored.rows) == most_rows
    assert (after.state[:, 0] == x + 1).all() and actions[:, 0] == pytest.approx(x / 1e4)
    assert set(goal - 1) <= set(xs.ravel()) and (goal > x).all() and (goal // 100 == x // 100).all()
    assert not reached[goal > x + 1].any() and reached[goal == x + 1].mean() > 0.9
    assert all(
        map(
            PUSH.goal_space.contains, stored.draw(50, 0.0, rng).before.goal.clip(max=9).astype(float).round(4)
        )
    )


@pytest.mark.release
def test_push_is_learned_from_twenty_thousand_steps(armscout):
    assert armscout("train", "--task", "fetch-push", "--steps", 20_000, "--seed", 200, "--out", "a")[0] == 0
    result = json.loads(armscout("eval", "a", "--episodes", 50, "--json")[1])
    assert result["success_rate"] >= 0.7 and result["chance_rate"] <= 0.2


@pytest.mark.slow
def test_a_node_stores_every_step_and_learns_from_them(tmp_path):
    cell = Cell(
        None,
        "none",
        task="fetch-push",
        learn=True,
        steps=1000,
        envs=1,
        lockstep=True,
        out=str(tmp_path / "a"),
    ).control()
    before = load_checkpoint(tmp_path / "a").tensors["network.mean_actor.4.weight"]
    assert cell.run(200, until=lambda: cell.seen("ready"))
    after = load_checkpoint(tmp_path / "a").tensors
    assert (after["training.replay"][:, -1] > 0).sum() == 1000
    assert (after["network.mean_actor.4.weight"] != before).any()
