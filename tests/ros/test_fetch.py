import json

import numpy as np
import pytest

from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import load_checkpoint, shipped_policies
from armscout_core.learning.episode import target_seed
from armscout_core.learning.plan import open_run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.task import as_observation
from sim.envs.fetch_env import FetchVectorEnv
from tests.helpers import start_armscout

try:
    from geometry_msgs.msg import PoseStamped
    from sensor_msgs.msg import JointState

    from armscout_core.robot.joints import TrackedObject
    from armscout_core.ros import messages
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass


def shipped_run(task):
    return open_run(AGENTS, load_task, Settings(), load_checkpoint(shipped_policies()[task]))


@pytest.mark.release  # tests/test_cell.py has its logic, and the next test its topics
@pytest.mark.lockstep
def test_the_demo_runs_the_shipped_policy_at_once_on_the_scenes_that_eval_draws(tmp_path):
    flags = "--agent", "liberty", "--task", "fetch-pick-and-place", "--seed", 4, "--eval-episodes", 8
    demo = start_armscout("demo", *flags, "--out", tmp_path / "run", "--json")
    out, error = demo.communicate(timeout=120)
    assert demo.returncode == 0 and "liberty_node" in error, error
    assert json.loads(out)["success_rate"] >= 7 / 8
    direct = list(rollouts.evaluate(shipped_run("fetch-pick-and-place"), 8, seed=4))
    over_ros = RunFolder(tmp_path / "run").records()
    assert [record.goal for record in over_ros] == [record.goal for record in direct]
    gaps = [abs(a.total_reward - b.total_reward) for a, b in zip(over_ros, direct, strict=True)]
    assert np.median(gaps) <= 1  # steps at the goal


@pytest.mark.release
@pytest.mark.lockstep
def test_a_policy_meets_the_same_dynamics_as_in_the_vector_environment(launch, probe):
    applied, states = (probe.listen(JointState, topic, 1000) for topic in ("torque_applied", "joint_states"))
    poses = probe.listen(PoseStamped, "object_pose", 1000)
    launch("fetch-push", lockstep=True, autoplay=False, eval_episodes=1)
    probe.wait_for_event("ready")
    torques, angles, objects = ({messages.stamp_of(m): m for m in log} for log in (applied, states, poses))
    places = {stamp: [getattr(m.pose.position, axis) for axis in "xyz"] for stamp, m in objects.items()}

    run, envs = shipped_run("fetch-push"), FetchVectorEnv("fetch-push", 1)
    start = as_observation(envs.reset(seed=target_seed(run.config.seed, "evaluation", 1))[0]).achieved[0]
    tick, steps = envs.task.arm.period_ns, []
    first = next(
        s
        for s in sorted(torques)
        if np.allclose(places[s], start, atol=1e-3) and _is_home(angles[s], envs.task)
    )
    # The node drives home only to within a tolerance, which contact would magnify.
    batch = envs.plants.batch
    batch.qpos[0, :10], batch.qvel[0, :7] = (
        [*angles[first].position[:7], *places[first]],
        angles[first].velocity[:7],
    )
    envs.plants._object_before[0] = places[first - tick]
    envs._state, envs._applied = envs.plants.state(), np.array([torques[first - tick].effort])
    seen = as_observation(envs._observe())
    for _ in range(20):
        seen = as_observation(envs.step(run.agent.learner.act(seen, None))[0])
        steps.append([*envs.plants.state().position[0], *seen.achieved[0]])
    assert np.linalg.norm(seen.achieved[0] - start) > 0.05
    over_ros = [[*angles[first + k * tick].position, *places[first + k * tick]] for k in range(1, 21)]
    assert np.array(over_ros) == pytest.approx(np.array(steps), abs=1e-4)


@pytest.mark.release  # tests/test_cell.py checks what it learns
@pytest.mark.lockstep
def test_the_node_goes_on_learning_from_the_live_topics_and_ends_cleanly(launch, tmp_path):
    learning = {"checkpoint": "jaco-reach", "learn": True, "episodes": 6, "live_steps": 10}
    nodes = launch(**learning, out=tmp_path / "run", lockstep=True, exit_when_done=True)
    assert nodes["liberty_node"].wait(120) == 0
    assert any("value_loss" in record.agent for record in RunFolder(tmp_path / "run").records())


def _is_home(state, task):
    return np.abs([state.position - task.home, state.velocity]).max() < task.home_tolerance


@pytest.mark.release
def test_a_missing_or_stale_object_pose_holds_the_arm_and_says_why(start, probe):
    """The test is the tracker: the simulator's own poses go elsewhere."""
    start("sim_node", task="fetch-push", remap={"object_pose": "unheard"})
    start("guard_node", task="fetch-push")
    start("liberty_node", task="fetch-push", autoplay=True)
    states, tracker = probe.listen(JointState, "joint_states"), probe.publisher(PoseStamped, "object_pose")
    probe.wait_for_event("object_pose", "no object pose has arrived")
    probe.wait_for_event("guard", "passing")
    probe.next_messages(states, 12)
    assert np.abs([state.velocity for state in states]).max() < 0.01

    seen = TrackedObject(np.array([0.8, 0.1, 0.425]), np.array([1.0, 0, 0, 0]), np.zeros(3))
    tracking = probe.node.create_subscription(
        JointState,
        "joint_states",
        lambda state: tracker.publish(messages.pose_message(messages.stamp_of(state), "base_link", seen)),
        10,
    )
    probe.wait_for_event("episode_start")
    probe.wait(lambda: np.abs(states[-1].velocity).max() > 0.3)
    probe.node.destroy_subscription(tracking)
    probe.wait_for_event("object_pose", "stale")
    probe.next_messages(states, 25)  # a second in which to brake
    assert np.abs([state.velocity for state in probe.next_messages(states, 12)]).max() < 0.02
