import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import armscout  # noqa: F401 (registers the environments)
from armscout_core.config.run_config import TaskConfig
from armscout_core.tasks.registry import load_arm_task
from sim.plants.plant import Plant

LENGTHS = {"armscout/JacoReach-v0": 50, "armscout/JacoReachWeak-v0": 50, "armscout/MountainCar-v0": 500}
LENGTHS |= {f"armscout/Fetch{name}-v0": 50 for name in ("Reach", "Push", "PickAndPlace", "Slide")}


@pytest.mark.filterwarnings(
    "ignore:.*infinity"
)  # as in Gymnasium-Robotics, Fetch's observations are unbounded
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", LENGTHS)
def test_it_passes_gymnasiums_checker(name):
    check_env(gymnasium.make(name).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", LENGTHS)
def test_doing_nothing_earns_nothing_and_times_out(name):
    env = gymnasium.make(name)
    env.reset(seed=0)
    steps = [env.step(np.zeros(env.action_space.shape, np.float32))[1:4] for _ in range(LENGTHS[name])]
    assert steps == [(0, False, False)] * (LENGTHS[name] - 1) + [(0, False, True)]


def test_the_mountain_car_pays_one_at_the_flag_and_nothing_for_effort():
    env = gymnasium.make("armscout/MountainCar-v0")
    state, rewards, reached = env.reset(seed=0)[0], [], False
    while not reached:
        state, reward, reached, *_ = env.step(np.array([1 if state[1] >= 0 else -1], np.float32))
        rewards.append(reward)
    assert state[0] >= 0.45
    assert rewards[-1] == sum(rewards) == 1 and min(rewards) == 0


@pytest.mark.parametrize("locked", [(3, 4, 5, 6), (1, 5), ()])
def test_locked_joints_stay_under_peak_torque_and_the_others_move(locked):
    task = load_arm_task(TaskConfig(locked=locked))
    plant = Plant(task)
    for _ in range(10):
        plant.step(np.full(6, 100.0))
    moved = np.abs(plant.state().position - task.home)
    assert (moved[task.damage.locked] < 1e-4).all() and (moved[task.law.free] > 0.03).all()


def test_zero_torque_floats_the_arm():
    task = load_arm_task(TaskConfig(locked="none"))
    plant = Plant(task)
    plant.model.dof_frictionloss[:] = 0
    for _ in range(100):
        plant.step(np.zeros(6))
    assert plant.state().position == pytest.approx(task.home, abs=1e-6)
    assert np.abs(plant.effort()).max() > 1


def test_a_torque_accelerates_a_joint_by_newtons_law(task):
    plant = Plant(task)
    for _ in range(10):
        plant.step(np.array([8.0, 0, 0, 0, 0, 0]))
    friction, inertia = 2, 4.0  # N·m and kg·m² in the model file; the links add about 5%
    assert plant.state().velocity[0] == pytest.approx((8 - friction) / inertia * 0.2, rel=0.08)
