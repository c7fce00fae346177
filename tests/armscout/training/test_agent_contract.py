"""What holds for every agent that has a name."""

import numpy as np
import pytest

from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task, make_env
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.episode import Episode
from armscout_core.learning.plan import open_run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.task import as_observation

OTHER_TASKS = {"scripted": "fetch-reach", "rffq-classic": "single-pendulum"}
OTHER_TASKS |= dict.fromkeys(["scout", "jacobian-integral"], "jaco-recover")
SMALL = {"features": 40, "live_steps": 4, "hidden_size": 8}


def trained(name, folder):
    """Episode by episode, as in a node."""
    settings = {"agent": name, "task": OTHER_TASKS.get(name, "jaco-reach"), "steps": 8}
    settings |= {key: value for key, value in SMALL.items() if key in AGENTS[name].schema.model_fields}
    run = open_run(AGENTS, load_task, Settings(settings))
    run.keep_in(RunFolder(folder))
    list(rollouts.train_by_episode(run))
    return run


def greedy_actions(run):
    env = make_env(run.config)
    seen = as_observation(env.reset(seed=0)[0])
    episode, actions = Episode(run.agent, 0, "evaluation", 1, seen.goal), []
    for _ in range(4):
        actions.append(episode.act(seen))
        seen = as_observation(env.step(actions[-1])[0])
    return np.array(actions)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.slow
def test_it_repeats_by_seed_stays_in_its_space_and_survives_a_checkpoint(name, tmp_path):
    run, again = trained(name, tmp_path / "a"), trained(name, tmp_path / "b")
    assert run.folder.checkpoint.read_bytes() == again.folder.checkpoint.read_bytes()

    learned = {key: tensor.copy() for key, tensor in run.agent.tensors().items()}
    actions, space = greedy_actions(run), run.agent.task.action_space
    assert (space.low <= actions).all() and (actions <= space.high).all()
    # EMU-Q solves its weights again for each goal.
    for key in learned.keys() - {"weights"}:
        np.testing.assert_array_equal(run.agent.tensors()[key], learned[key], err_msg=key)

    restored = open_run(AGENTS, load_task, Settings(), load_checkpoint(tmp_path / "a"))
    assert np.array_equal(greedy_actions(restored), actions)
