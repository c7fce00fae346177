"""The controller behind the guard, on the simulator in simulated time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.errors import InputError, RunError
from armscout_core.goals.results import GoalRequest
from armscout_core.kinematics.poses import HandPose
from armscout_core.tasks.registry import load_arm_task
from rigs.cell import Cell

pytestmark = pytest.mark.slow
FRAME = "j2n6s300_link_base"


class ReachCell(Cell):
    """The simulator's cell on `jaco-reach`, once its guard is enabled. Keywords are launch arguments."""

    def __init__(self, worker=None, **arguments):
        super().__init__(None, **arguments)
        self.control(worker)
        self.task, self.results = self.controller.task, []
        assert self.run(1, until=lambda: self.guard.passes_requests)

    @property
    def announced(self):
        """The names of the controller's events."""
        return [name for name, _ in self.events if name != "guard"]

    def send(self, place, frame=FRAME, orientation=None, **options):
        """Returns whether it was a new goal."""
        return self.controller.set_goal(
            GoalRequest(HandPose(place, orientation), frame, self.results.append, **options)
        )

    def tick(self, count=1):
        self.run(count * self.task.arm.period)

    def stop_for(self, count):
        self.relay.stop("stopped")
        self.tick(count)
        assert not self.relay.enable()

    def run_until(self, event):
        self.events.clear()
        assert self.run(100, until=lambda: self.seen(event)), self.announced

    def distance(self, goal):
        return np.linalg.norm(self.task.arm.kinematics.hand(self.plant.state().position) - goal)


@pytest.fixture
def serving(trained):
    cell = ReachCell(checkpoint=str(trained))
    cell.run_until("ready")
    return cell


def test_it_goes_from_goal_to_goal_and_stays_at_each(serving):
    rng = np.random.default_rng(0)
    for goal in (serving.task.draw_target(rng) for _ in range(15)):
        serving.send(goal)
        serving.run_until("goal_reached")
        serving.tick(75)
        for _ in range(10):
            serving.tick(10)
            assert serving.distance(goal) < 0.02


def test_a_newer_goal_replaces_the_one_under_way(serving):
    first, second = (
        serving.task.arm.kinematics.hand(serving.task.joint_space.configuration(np.array([x, 0.3])))
        for x in (0.8, -0.8)
    )
    serving.send(first)
    serving.tick(25)
    serving.send(second)
    serving.run_until("goal_reached")
    assert serving.distance(second) < 0.06


def test_a_repeated_goal_does_not_restart_the_approach(serving):
    goal = serving.task.draw_target(np.random.default_rng(0))
    serving.events.clear()
    for _ in range(300):
        serving.send(goal)
        serving.tick()
    assert serving.announced == ["episode_start", "episode_end", "goal_reached"]


def test_a_stop_drops_the_goal_so_that_enabling_moves_nothing(serving):
    serving.send(
        serving.task.arm.kinematics.hand(serving.task.joint_space.configuration(np.array([0.8, 0]))), FRAME
    )
    serving.tick(15)
    serving.stop_for(100)
    stopped_at = serving.plant.state().position
    serving.tick(200)
    assert serving.plant.state().position == pytest.approx(stopped_at, abs=0.01)
    assert "goal_missed" in serving.announced


@pytest.mark.parametrize(
    ("goal", "frame", "message"),
    [
        ([0.2, np.nan, 0.5], FRAME, "not a finite point"),
        ([0.2, -0.25, 0.5], "map", "frame is 'map'"),
        ([0.2, -0.25, 0.9], FRAME, "out of reach"),
        ([1e300, 0, 0], FRAME, "out of reach"),
    ],
)
def test_a_bad_goal_is_refused_and_moves_nothing(serving, goal, frame, message):
    with pytest.raises(InputError, match=message):
        serving.send(np.array(goal), frame)
    serving.tick(50)
    assert serving.distance(serving.task.start) < 1e-4


def test_each_episode_starts_at_home():
    cell = ReachCell(episodes=3)
    for _ in range(3):
        cell.run_until("episode_start")
        assert cell.plant.state().position == pytest.approx(cell.task.home, abs=0.025)


def test_requests_go_on_while_a_refit_is_stuck():
    with ThreadPoolExecutor(1) as worker:
        cell, release = ReachCell(worker, episodes=1), threading.Event()
        agent = cell.controller.run.agent
        refit = agent.end_episode
        agent.end_episode = lambda: release.wait(30) and refit()
        cell.run_until("episode_start")
        cell.tick(700)  # an episode is at most 500
        assert "episode_end" not in cell.announced
        assert np.abs(cell.plant.state().velocity).max() < 0.01
        release.set()
        cell.run_until("episode_end")


def test_steps_during_a_stop_teach_nothing_and_the_episode_is_repeated():
    cell = ReachCell(episodes=1)
    run = cell.controller.run
    cell.tick(25)
    cell.stop_for(50)
    cell.run_until("episode_abandoned")
    assert (len(run.agent.memory), run.progress.episodes) == (2, 0)
    cell.run_until("ready")
    assert run.progress.episodes == 1


def test_a_gap_in_the_states_teaches_nothing():
    cell = ReachCell(episodes=1)
    run = cell.controller.run
    cell.tick(5)
    loop, cell.loop, cell.policy = cell.loop, None, lambda state: cell.request  # the controller hears none
    cell.tick(25)
    cell.loop = loop
    cell.tick()
    assert len(run.agent.memory) == 0
    cell.tick(10)
    assert len(run.agent.memory) == 1


def test_an_arm_that_cannot_get_home_ends_the_run():
    cell = Cell(None).control()
    cell.controller._run_without = None  # as on a task whose joints are never tested
    cell.plant.data.qpos[1] += 0.3
    cell.plant.model.dof_frictionloss[1] = 1000
    cell.plant.model.dof_armature[1] = 1e6
    with pytest.raises(RunError, match="j2n6s300_joint_2 did not get home"):
        cell.run(22)


def test_a_goal_during_a_stop_is_refused_with_the_reason(serving):
    goal = serving.task.draw_target(np.random.default_rng(0))
    serving.relay.stop("stopped")
    serving.tick(5)
    with pytest.raises(InputError, match="the guard is holding: stopped"):
        serving.send(goal)
    assert not serving.relay.enable()
    serving.tick(100)
    assert serving.distance(serving.task.start) < 1e-4


@pytest.mark.parametrize("has_states", [True, False])
def test_a_goal_that_waits_for_training_does_not_outlast_a_stop(has_states):
    cell = ReachCell(episodes=1)
    cell.tick(5)
    cell.send(cell.task.draw_target(np.random.default_rng(0)))
    cell.stop_for(5 if has_states else 0)
    assert "goal_missed" in cell.announced
    cell.run_until("ready")
    cell.tick(100)
    assert cell.announced[-1] == "ready"


def test_a_noisy_stream_is_one_goal_and_the_hand_follows_its_drift(serving):
    rng, task = np.random.default_rng(0), serving.task
    serving.events.clear()
    for share in [*[0.7] * 250, *[0.73] * 100]:
        goal = task.arm.kinematics.hand(task.joint_space.configuration(np.array([share, 0.3])))
        serving.send(goal + rng.normal(0, 0.002, 3))
        serving.tick()
    assert serving.announced == ["episode_start", "episode_end", "goal_reached"]
    assert serving.distance(goal) < 0.006


def test_a_stream_too_noisy_to_be_one_goal_still_brings_the_hand_there(trained):
    with ThreadPoolExecutor(1) as worker:
        cell, rng = ReachCell(worker, checkpoint=str(trained)), np.random.default_rng(0)
        submit = worker.submit
        worker.submit = lambda work: Late(submit(work))
        for _ in range(400):
            goal = cell.task.arm.kinematics.hand(
                cell.task.joint_space.configuration(rng.uniform([0.6, 0.2], [0.8, 0.4]))
            )
            cell.send(goal)
            cell.tick()
    assert cell.distance(goal) < 0.1 < np.linalg.norm(goal - cell.task.start) / 2


class Late:
    """A future that is done after five ticks, as a plan is in real time."""

    def __init__(self, future):
        self.result, self._looks = future.result, 0

    def done(self):
        self._looks += 1
        return self._looks > 5


def test_a_small_correction_by_a_person_is_a_goal_of_its_own(serving):
    goal = serving.task.draw_target(np.random.default_rng(0))
    for shift in (0, 0.01):
        assert serving.send(goal + shift)
        serving.run_until("goal_reached")
        serving.tick(50)


def test_a_goal_may_be_in_the_drivers_own_base_frame():
    task = load_arm_task(TaskConfig(), "ada")
    for frame in ("j2n6s200_link_base", FRAME):
        task.arm.require_point(task.start, frame)
    with pytest.raises(InputError, match="must be in 'j2n6s200_link_base'"):
        task.arm.require_point(task.start, "map")


def test_an_agent_without_a_model_answers_every_goal_too(serving):
    rng = np.random.default_rng(0)
    first, second, third = (serving.task.draw_target(rng) for _ in range(3))
    serving.send(first)
    serving.tick(5)
    with pytest.raises(InputError, match="steers only the position"):
        serving.send(second, orientation=np.array([1.0, 0, 0, 0]))
    serving.send(second, orientation=np.array([1.0, 0, 0, 0]), orientation_tolerance=np.pi)
    for _ in range(1000):
        serving.tick(len(serving.results) < 2)
    reached = serving.results[-1]
    assert reached.errors.position == pytest.approx(serving.distance(second), abs=0.002)
    assert reached.errors.orientation > 0.1 and not reached.errors.is_measured
    serving.send(second, orientation=np.array([1.0, 0, 0, 0]), orientation_tolerance=np.pi)
    serving.tick(5)
    for end in (serving.controller.cancel, lambda: serving.stop_for(1)):
        serving.send(third)
        serving.tick(2)
        end()
    statuses = [result.status for result in serving.results]
    assert statuses == ["replaced", "reached", "reached", "cancelled", "stopped"]
