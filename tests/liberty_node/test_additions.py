"""The aligned frame, hindsight and the start in the hand."""

import numpy as np
import pytest
from gymnasium.spaces import Box

from armscout_core.config.run_config import TaskConfig
from armscout_core.tasks import fetch
from armscout_core.tasks.registry import load_arm_task
from armscout_core.tasks.task import Observation, Task, as_observation
from liberty_node.additions.hindsight import relabel
from liberty_node.additions.soft_contact import softened
from liberty_node.additions.views import make_view
from liberty_node.agent import ActorCriticAgent
from liberty_node.config import LibertyConfig, PpoConfig
from liberty_node.ppo.learner import Learner
from liberty_node.rollout import Rollout
from liberty_node.shaping.potential import Shaping
from sim.envs.fetch_env import FetchVectorEnv

PUSH = load_arm_task(TaskConfig(task="fetch-push"))


def scene(to_object, to_goal):
    state = np.zeros(fetch.OBJECT_UP.stop)
    state[fetch.HAND], state[fetch.OBJECT] = PUSH.centre, to_object
    return Observation(state, PUSH.centre + to_object, PUSH.centre + to_object + np.array(to_goal))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"aligned_frame": "object"}, [-0.5, 1, 0.2]),
        ({"aligned_frame": "object", "mirror": True}, [0.5, 1, 0.2]),
        ({"aligned_frame": "goal"}, [1, 0.5, 0.2]),
    ],
)
def test_actions_are_turned_into_the_world_and_back(settings, expected):
    """The object lies along y from the hand, and the goal along x from the object: to the right."""
    view, seen = make_view(PUSH, PpoConfig(**settings)), scene([0, 0.1, 0], [0.2, 0, 0])
    action = np.array([1, 0.5, 0.2])
    assert view.to_task(action, seen) == pytest.approx(expected)
    assert view.from_task(np.array(expected), seen) == pytest.approx(action)


def test_a_mirrored_scene_looks_the_same():
    view = make_view(PUSH, PpoConfig(aligned_frame="object", mirror=True))
    left, right = (scene([0.1, 0.05 * side, 0], [-0.1, 0.2 * side, 0]) for side in (1, -1))
    assert view.features(left) == pytest.approx(view.features(right))


@pytest.mark.parametrize("goal", ["soon", "final"])
def test_hindsight_keeps_later_places_of_the_same_episode_where_the_object_moved_and_did_not_fall(goal):
    places = np.tile([0.6, 0, 0.425], (21, 3, 1))  # the first cell's object stays put
    places[:, 1:, 0] += 0.01 * np.arange(21)[:, None]
    places[1:, 2, 2] = 0.02
    times = np.tile(np.arange(20.0)[:, None, None], (1, 3, 1))
    before, after = (Observation(times, part, 0 * part) for part in (places[:-1], places[1:]))
    ended = times[..., 0] % 10 == 9
    rollout = Rollout(before, times, 0.0 * ended, after, ended & False, ended, before)
    seen, actions = relabel(rollout, PUSH, goal, np.random.default_rng(0))
    assert actions[:, 0].tolist() == seen.state[:, 0].tolist() == [*range(8), *range(10, 18)]
    reached_at, episode_end = np.round((seen.goal[:, 0] - 0.6) / 0.01), np.repeat([10, 20], 8)
    assert (reached_at >= actions[:, 0] + 3).all() and (reached_at <= episode_end).all()
    assert (reached_at == episode_end).all() == (goal == "final")


def test_an_object_that_starts_in_the_hand_can_be_lifted():
    envs = FetchVectorEnv("fetch-pick-and-place", 200, start_in_hand=0.3)
    envs.reset(seed=0)
    for _ in range(10):
        seen = envs.step(np.tile([0, 0, 0.5, -1], (200, 1)))[0]
    assert 0.22 < np.mean(seen["achieved_goal"][:, 2] > 0.6) < 0.38


def test_a_start_under_the_hand_has_the_object_on_the_table_between_open_fingers():
    envs = FetchVectorEnv("fetch-pick-and-place", 200, start_in_hand=0.2, start_under_hand=0.3)
    seen = envs.reset(seed=0)[0]
    state, is_on_table = seen["observation"], seen["achieved_goal"][:, 2] < envs.task.goal_space.low[2] + 1e-6
    is_under = is_on_table & (np.linalg.norm(state[:, fetch.OBJECT][:, :2], axis=1) < 0.01)
    assert (is_under.mean(), 1 - is_on_table.mean()) == pytest.approx((0.3, 0.2), abs=0.07)
    heights = -state[is_under, fetch.OBJECT][:, 2]
    assert (
        -0.002 < heights.min() < 0.01
        and heights.max() > 0.1
        and (state[is_under, fetch.FINGERS][:, 0] > 0.04).all()
    )


def test_the_joints_view_gives_the_turns_that_bring_the_hand_to_the_goal():
    task = load_arm_task(TaskConfig(task="jaco-reach", locked="2"))
    shares, way = np.random.default_rng(0).uniform(-0.5, 0.5, (4, 10)), np.array([0.01, -0.005, 0.005])
    poses = [task.joint_space.configuration(each[:5]) for each in shares]
    hands = np.array([task.arm.kinematics.hand(pose) for pose in poses])
    features = make_view(task, PpoConfig(aligned_frame="joints")).features(
        Observation(shares, hands, hands + way)
    )
    for pose, hand, turns in zip(poses, hands, features[:, -10:-5], strict=True):
        nudged = [task.arm.kinematics.hand(pose + 1e-6 * np.eye(6)[joint]) for joint in task.law.free]
        damped = np.vstack([(nudged - hand).T / 1e-6, 0.05 * np.eye(5)])
        assert turns == pytest.approx(np.linalg.lstsq(damped, np.append(way, np.zeros(5)))[0], abs=1e-5)


def test_a_policy_with_first_inputs_neither_sees_nor_learns_from_the_rest():
    task, rng = Task("any", Box(-9, 9, (5,)), Box(-1, 1, (2,))), np.random.default_rng(0)
    states, actions, never = rng.normal(size=(9, 4, 5)), rng.normal(size=(8, 4, 2)), np.zeros((8, 4), bool)
    rewards = rng.normal(size=(8, 4)) * (np.arange(8) % 4 == 3)[:, None]

    def chosen(changed):
        learner = Learner(task, LibertyConfig(first_inputs=3, unpaid_reward=True), Shaping)
        shown = np.where(np.arange(5) == changed, states**2, states)
        before, after = (Observation(part, part[..., :0], part[..., :0]) for part in (shown[:-1], shown[1:]))
        rollout = Rollout(before, actions, rewards, after, never, never, before)
        for _ in range(2):  # the potentials are zero at first
            learner.update(rollout, 0.01, 0, np.random.default_rng(1))
        return learner.act(after, None)

    assert np.array_equal(chosen(3), chosen(None)) and not np.allclose(chosen(2), chosen(None))


def test_contact_speed_takes_only_the_excess_towards_the_object():
    state, speeds = np.zeros((4, 18)), np.array([2.0, 2.0, 1.0])
    state[:, fetch.OBJECT] = [[0.04, 0, 0], [0.04, 0, 0], [0.1, 0, 0], [-0.04, 0, 0]]
    state[1, fetch.OBJECT_VELOCITY] = 0.5, 0, 0
    command = softened(np.tile([0.8, 0.3, -1], (4, 1)), Observation(state, state, state), speeds, 0.4)
    # Against it; behind it as it slides on; 6 cm away; and leaving it.
    np.testing.assert_allclose(command * speeds, [[x, 0.6, -1] for x in (0.4, 0.9, 1.0, 1.6)])


def test_with_contact_speed_a_hand_at_full_speed_pushes_the_puck_and_does_not_strike_it():
    def sharpest_gain(contact_speed):
        """m/s of the puck in one decision."""
        envs = FetchVectorEnv("fetch-slide", 20)
        agent = ActorCriticAgent(envs.task, PpoConfig(contact_speed=contact_speed))
        seen, speeds = as_observation(envs.reset(seed=0)[0]), [np.zeros(20)]
        way = seen.state[:, fetch.OBJECT] * [1, 1, 0]
        for _ in range(6):
            seen = as_observation(envs.step(agent.limited(way / np.abs(way).max(), seen))[0])
            speeds.append(np.linalg.norm(seen.state[:, fetch.OBJECT_VELOCITY], axis=1))
        return np.diff(speeds, axis=0).max()

    assert 0.2 < sharpest_gain(0.3) < 0.7 < 0.9 < sharpest_gain(0)
