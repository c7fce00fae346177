import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import armscout  # noqa: F401 (registers the environments)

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
