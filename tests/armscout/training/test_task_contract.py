"""What holds for every task that has a name."""

import json

import numpy as np
import pytest

from armscout.environments import ARMLESS_TASKS
from armscout.training.tasks import load_task, make_env
from armscout_core.config.files import shipped_names
from armscout_core.config.run_config import RunConfig
from armscout_core.errors import InputError
from armscout_core.safety.workcell import load_workcell
from armscout_core.tasks.task import as_observation
from sim.plants.assembly import make_plant

pytestmark = pytest.mark.slow

ARM_TASKS = shipped_names("tasks")


def played(config, task, seed):
    """The observations and rewards of a few random steps."""
    env = make_env(config)
    task.action_space.seed(seed)
    steps = [(as_observation(env.reset(seed=seed)[0]), 0.0)]
    for _ in range(5):
        seen, reward, terminated, *_ = env.step(task.action_space.sample())
        steps.append((as_observation(seen), reward))
        if terminated:
            break
    return steps


@pytest.mark.parametrize("name", [*ARM_TASKS, *ARMLESS_TASKS, "CartPole-v1"])
def test_its_environment_keeps_to_its_spaces_and_a_seed_repeats_it(name):
    config = RunConfig(task=name)
    task = load_task(config)
    assert (task.on_arm is not None) == (name in ARM_TASKS)
    assert task.has_targets == (name in ARM_TASKS and name != "jaco-button")
    assert json.loads(json.dumps(task.identity())) == task.identity() and task.identity()["task"] == name
    assert task.is_velocity.shape == task.state_space.shape
    for (seen, reward), (again, _) in zip(played(config, task, 1), played(config, task, 1), strict=True):
        assert task.state_space.contains(seen.state) and task.goal_space.contains(seen.goal)
        assert all(map(np.array_equal, seen.parts(), again.parts()))
        assert not task.has_targets or reward == task.reached(seen.achieved, seen.goal)


@pytest.mark.parametrize("name", ARM_TASKS)
def test_on_an_arm_it_serves_its_own_targets_within_its_law(name):
    config, rng = RunConfig(task=name), np.random.default_rng(0)
    task = load_task(config)
    assert task.identity() == load_workcell(config).identity()  # or the guard and the controller would differ
    plant = make_plant(task)
    plant.place_object(rng)
    state, target = plant.state(), task.draw_target(rng)
    assert state.position == pytest.approx(task.law.home, abs=1e-3) and (state.tracked is not None) == (
        task.scene is not None
    )

    task.require_reachable(target)
    with pytest.raises(InputError, match=r"out of reach|outside the box"):
        task.require_reachable(target + 5)
    for pose in (task.actions.clear, task.holding_configuration(target, state.position)):
        assert task.law.range.excess(pose).max() <= 1e-9

    request = task.torque(100 * task.action_space.high, state)  # far beyond the space
    assert (np.abs(request) <= task.law.torque.most).all() and request[task.law.free].any()
    plant.step(request)
    assert plant.state().stamp - state.stamp == task.arm.period_ns
    assert np.abs(plant.state().velocity).max() > 0.001
