"""PPO and LIBERTY from the command line."""

import json
import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from armscout_core.errors import RunError
from armscout_core.learning import run as run_module
from armscout_core.learning.checkpoint import load_checkpoint, shipped_policies
from armscout_core.learning.run_folder import RunFolder
from liberty_node.networks.optimiser import Optimiser
from rigs.cell import Cell
from rigs.waiting import wait_until
from tests.benchmarks.floors import fixed_policy_floor, learning_floor
from tests.helpers import assert_refused, contents, start_armscout

PICK = "--task", "fetch-pick-and-place", "--envs", 8
SMALL_PICK = *PICK, "--agent", "liberty-ppo", "--minibatch", 200


@pytest.mark.release
def test_liberty_learns_fetch_reach_from_its_sparse_reward(armscout):
    trained = json.loads(armscout("train", "--task", "fetch-reach", "--out", "a", "--json")[1])
    assert trained["agent"] == "liberty" and trained["first_goal_episode"] is not None
    result = json.loads(armscout("eval", "a", "--episodes", 20, "--json")[1])
    assert result["success_rate"] >= learning_floor("liberty", "fetch-reach", "liberty", episodes=20)
    assert result["chance_rate"] <= 0.2


@pytest.mark.slow
def test_ppo_learns_discrete_actions_and_logs_to_tensorboard(armscout, tmp_path):
    flags = "--agent", "ppo", "--task", "CartPole-v1", "--steps", 20_480, "--out", "a"
    assert "Return" in armscout("train", *flags)[1]
    result = json.loads(armscout("eval", "a", "--episodes", 5, "--json")[1])
    assert result["success_rate"] is None and result["mean_return"] > 150 > 50 > result["chance_return"]
    events = EventAccumulator(str(tmp_path / "a/tensorboard")).Reload().Scalars("episodes/mean_return")
    records = RunFolder(tmp_path / "a").records()
    assert [event.step for event in events] == [record.steps for record in records]
    assert [event.value for event in events] == pytest.approx([record.mean_return for record in records])


@pytest.mark.parametrize(
    "flags",
    [
        pytest.param(("--shaping-horizon", 4), marks=pytest.mark.release),
        ("--inverse-dynamics", "false"),
        pytest.param(("--shaping-scale", 0), marks=pytest.mark.release),
    ],
)
@pytest.mark.slow
def test_each_ablation_changes_what_is_learned_and_threads_do_not(armscout, tmp_path, flags):
    for name, extra in {"a": (), "b": ("--threads", 1), "c": flags}.items():
        assert armscout("train", *SMALL_PICK, "--steps", 800, "--out", name, *extra)[0] == 0
    a, b, c = (load_checkpoint(tmp_path / name).tensors["network.actor.0.weight"] for name in "abc")
    assert (a == b).all() and (a != c).any()


@pytest.mark.slow
@pytest.mark.parametrize("run", [SMALL_PICK, (*PICK, "--replay-updates", 0.05)], ids=["PPO", "replay"])
def test_an_interrupted_run_resumes_to_the_same_bytes(armscout, tmp_path, monkeypatch, run):
    flags = *run, "--steps", 2400
    armscout("train", *flags, "--out", "whole")
    monkeypatch.setattr(run_module, "SAVE_PERIOD", 0)
    append = RunFolder.append

    def append_then_fail(folder, record):
        append(folder, record)
        if record.steps == 1600:
            raise RunError("cut")

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "append", append_then_fail)
        assert armscout("train", *flags, "--out", "cut")[0] == 1
    assert load_checkpoint(tmp_path / "cut").metadata.progress.steps == 1200
    assert armscout("train", "--resume", "--out", "cut")[0] == 0
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


@pytest.mark.release
def test_a_killed_run_can_be_resumed(armscout, tmp_path):
    folder = RunFolder(tmp_path / "a")
    process = start_armscout("train", *SMALL_PICK, "--out", folder.path)
    wait_until(folder.records)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    steps = load_checkpoint(folder.path).metadata.progress.steps + 800
    assert armscout("train", "--resume", "--steps", steps, "--out", "a")[0] == 0
    assert [record.steps for record in folder.records()] == list(range(400, steps + 1, 400))


@pytest.mark.slow
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(armscout, tmp_path, monkeypatch):
    armscout("train", *SMALL_PICK, "--steps", 400, "--out", "a")
    good = load_checkpoint(tmp_path / "a").metadata.tensor_sha256
    monkeypatch.setattr(run_module, "SAVE_PERIOD", 0)
    step = Optimiser.step
    monkeypatch.setattr(Optimiser, "step", lambda self, gradient: step(self, gradient * float("nan")))
    status, _, error = armscout("train", "--resume", "--steps", 800, "--out", "a")
    assert status == 1 and "not finite" in error
    assert load_checkpoint(tmp_path / "a").metadata.tensor_sha256 == good


@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        (["--agent", "ppo", "--device", "gpu"], ["--device", "'gpu'"]),
        (["--agent", "ppo", "--device", "cuda:99"], ["--device", "'cuda:99'", "try cpu"]),
        (["--agent", "emuq", "--task", "fetch-push"], ["--agent", "try liberty"]),
        (["--agent", "scripted"], ["needs a Fetch task"]),
        (["--task", "fetch-reach", "--aligned-frame", "object"], ["--aligned-frame", "has none"]),
        (["--task", "fetch-reach", "--contact-speed", "0.3"], ["--contact-speed", "an object"]),
        (["--task", "fetch-reach", "--first-inputs", "3"], ["--first-inputs", "no arm"]),
        (
            ["--agent", "ppo", "--task", "Hopper-v5", "--first-inputs", "12"],
            ["--first-inputs", "only 11 numbers"],
        ),
        (["--task", "fetch-push", "--start-in-hand", "0.3"], ["--start-in-hand", "gripper"]),
        (["--task", "fetch-push", "--shaping-scale", "0.1"], ["--shaping-scale", "liberty-ppo"]),
        (["--task", "fetch-reach", "--replay-updates", "1"], ["--replay-updates", "has none"]),
        (["--task", "fetch-push", "--locked", "8"], ["--locked", "1 to 7"]),
        (["--task", "fetch-push", "--robot", "jaco"], ["--robot", "needs 9 joints"]),
        (["--task", "fetch-push", "--envs", "4096", "--rollout-steps", "500"], ["at most 1048576"]),
    ],
)
def test_bad_settings_exit_2_and_leave_nothing(armscout, tmp_path, flags, phrases):
    assert_refused(armscout("train", "--out", "a", *flags), *phrases)
    assert list(tmp_path.iterdir()) == []


SHIPPED = ["jaco-reach", "fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"]


@pytest.mark.parametrize(
    "task",
    [
        "fetch-push",
        *(pytest.param(each, marks=pytest.mark.release) for each in SHIPPED if each != "fetch-push"),
    ],
)
@pytest.mark.slow
def test_each_shipped_policy_is_small_says_how_it_was_made_and_works(armscout, task):
    assert set(shipped_policies()) == {*SHIPPED, "jaco-push"}  # which tests/sim/test_push.py plays
    path = shipped_policies()[task]
    assert path.stat().st_size < 1e6
    seed = load_checkpoint(path).metadata.config["seed"]
    assert f"--task {task} --seed {seed}" in (path.parent / "README.md").read_text()
    result = json.loads(armscout("eval", task, "--episodes", 50, "--json")[1])
    assert result["success_rate"] >= fixed_policy_floor("shipped", task, "liberty", episodes=50)


@pytest.mark.parametrize("budget", [{"episodes": 2}, {"steps": 1}])
def test_a_node_learns_from_the_steps_that_fall_short_of_an_update(tmp_path, budget):
    folder = RunFolder(tmp_path / "run")
    cell = Cell(None, None, checkpoint="jaco-reach", learn=True, out=str(folder.path), **budget).control()
    before = load_checkpoint(folder.path).tensors
    assert cell.run(100, until=lambda: cell.seen("ready"))
    after = load_checkpoint(folder.path).tensors
    assert (before["network.critic.0.weight"] != after["network.critic.0.weight"]).any()
    assert "learning_rate" in folder.records()[-1].agent
