import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import yaml
from safetensors import safe_open
from safetensors.numpy import save_file

from armscout_core.learning.run_folder import RunFolder
from rigs.profiles import write_profile
from rigs.waiting import wait_until
from tests.helpers import assert_refused, contents, start_armscout

pytestmark = pytest.mark.slow

QUICK = ("--features", 100)


def for_release(*values):
    return pytest.param(*values, marks=pytest.mark.release)


@pytest.mark.parametrize(
    ("agent", "task"),
    [
        ("emuq", "jaco-reach"),
        *((agent, "mountain-car") for agent in ("emuq", "emuq-paper", "rffq", "random")),
        *(for_release(agent, "jaco-reach") for agent in ("emuq-paper", "rffq", "random")),
    ],
)
def test_train_then_eval(armscout, tmp_path, agent, task):
    status, out, error = armscout(
        "train", "--agent", agent, "--task", task, "--episodes", 2, "--out", "a", "--json"
    )
    assert status == 0 and "training: 2/2" in error
    records = RunFolder(tmp_path / "a").records()
    assert json.loads(out)["first_goal_episode"] == next((r.episode for r in records if r.success), None)
    assert json.loads((tmp_path / "a/run.json").read_text())["versions"]["numpy"] == np.__version__
    assert yaml.safe_load((tmp_path / "a/config.yaml").read_text())["agent"] == agent
    assert (tmp_path / "a/learning.png").read_bytes().startswith(b"\x89PNG")
    result = json.loads(armscout("eval", "a", "--episodes", 3, "--json")[1])
    assert result["episodes"] == 3 and result["success_rate"] in (0, 1 / 3, 2 / 3, 1)


def test_eval_prints_chance_beside_the_score_and_changes_nothing(armscout, trained):
    before = contents(trained)
    status, out, _ = armscout("eval", trained / "checkpoint.safetensors", "--episodes", 10, "--seed", 5)
    assert status == 0 and "of 10 unseen targets" in out and "Chance" in out
    assert contents(trained) == before


@pytest.mark.release
def test_a_seed_repeats_its_run_and_so_does_its_saved_config(armscout, tmp_path):
    armscout("train", "--episodes", 3, "--seed", 7, "--out", "a", *QUICK)
    armscout("train", "--config", "a/config.yaml", "--out", "b")
    armscout("train", "--config", "a/config.yaml", "--seed", 8, "--out", "c")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert contents(tmp_path / "a")[1] != contents(tmp_path / "c")[1]


@pytest.mark.release
@pytest.mark.parametrize("agent", ["emuq", for_release("emuq-paper"), for_release("rffq")])
def test_a_longer_budget_continues_a_run_exactly(armscout, tmp_path, agent):
    armscout("train", "--agent", agent, "--episodes", 6, "--out", "whole", *QUICK)
    armscout("train", "--agent", agent, "--episodes", 3, "--out", "halves", *QUICK)
    assert armscout("train", "--resume", "--episodes", 6, "--out", "halves")[0] == 0
    assert contents(tmp_path / "whole") == contents(tmp_path / "halves")


@pytest.mark.release
@pytest.mark.parametrize("number", [signal.SIGINT, for_release(signal.SIGKILL)])
def test_an_interrupted_run_resumes_to_the_same_result(armscout, tmp_path, trained, number):
    folder = RunFolder(tmp_path / "cut")
    process = start_armscout("train", "--out", folder.path)
    wait_until(lambda: len(folder.records()) >= 3)
    process.send_signal(number)
    _, error = process.communicate()
    assert len(folder.records()) < 20
    if number == signal.SIGINT:
        assert process.returncode == 130 and "--resume" in error and "Traceback" not in error
    with folder.metrics.open("a") as file:
        file.write('{"phase": "train')
    assert armscout("train", "--resume", "--out", "cut")[0] == 0
    assert contents(folder.path) == contents(trained)


@pytest.mark.filterwarnings("error")
def test_divergence_stops_the_run_and_keeps_the_last_good_checkpoint(armscout):
    unstable = "--alpha", 1e-4, "--beta", 1e4, "--gamma", 0.99, "--max-sweeps", 300
    status, _, error = armscout("train", "--agent", "emuq-paper", "--out", "a", *unstable)
    assert status == 1 and "diverged" in error
    assert armscout("eval", "a", "--episodes", 1)[0] == 0


def test_steps_is_an_exact_budget(armscout):
    assert json.loads(armscout("train", "--steps", 70, "--out", "a", "--json", *QUICK)[1])["steps"] == 70


@pytest.mark.parametrize("command", ["train", "demo"])
@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        (["--locked", "3,9"], ["--locked", "no joint '9'", "1 to 6"]),
        (["--locked", "1,2,3,4,5,6"], ["--locked", "all joints"]),
        (["--locked", "1,2,3,4,5"], ["--locked", "only joint 6 free", "no valid target"]),
        (["--locked", "3,", "4"], ["unexpected argument '4'"]),
        (["--agent", "emu"], ["--agent", "'emu'", "rffq"]),
        (["--task", "jaco"], ["--task", "'jaco'", "jaco-reach-weak"]),
        (["--locked", ""], ["--locked", "or none"]),
        (["--relabel", "--kappa", "1"], ["--relabel", "with a value"]),
        (["--kapa", "1"], ["--kapa", "Did you mean 'kappa'"]),
        (["--max-sweeps=0"], ["--max-sweeps", "greater than or equal to 1"]),
        (["--seed", "-1"], ["--seed", "'-1'"]),
        (["--episodes", "2", "--steps", "9"], ["not both"]),
        (["--config", "absent.yaml"], ["cannot read absent.yaml"]),
        (["--robot", "ur5"], ["--robot", "'ur5'", "jaco"]),
        (["--task", "mountain-car", "--locked", "3"], ["mountain-car"]),
        (["--task", "mountain-car", "--agent", "jacobian"], ["mountain-car"]),
    ],
)
def test_bad_settings_exit_2_and_leave_nothing(armscout, tmp_path, command, flags, phrases):
    assert_refused(armscout(command, "--out", "a", *flags), *phrases)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["train", "demo"])
def test_a_run_is_never_overwritten(armscout, trained, command):
    before = contents(trained)
    assert_refused(armscout(command, "--out", trained), "already holds a run", "--resume")
    assert contents(trained) == before


@pytest.mark.parametrize("command", ["train", "demo"])
def test_out_must_be_able_to_be_a_folder(armscout, tmp_path, command):
    (tmp_path / "file").write_text("mine")
    assert_refused(armscout(command, "--out", "file"), "cannot use file")


def test_two_processes_cannot_write_one_run(armscout, tmp_path, trained):
    other = RunFolder(shutil.copytree(trained, tmp_path / "a"))
    other.claim()
    assert_refused(armscout("train", "--resume", "--out", "a"), "another process")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--alpha", "1"], "alpha 0.1, not 1.0"),
        (["--agent", "rffq"], "agent emuq, not rffq"),
        (["--locked", "4,5,6"], "locked [3, 4, 5, 6], not [4, 5, 6]"),
    ],
)
def test_resuming_with_other_settings_names_the_difference(armscout, trained, flags, phrase):
    assert_refused(armscout("train", "--resume", "--out", trained, *flags), flags[0], phrase)


def test_a_checkpoint_for_another_task_or_robot_is_refused(armscout, tmp_path, trained):
    assert_refused(armscout("eval", trained, "--task", "mountain-car"), "task jaco-reach, not mountain-car")
    other = write_profile(tmp_path, name="mico")
    assert_refused(armscout("eval", trained, "--robot", other), "robot jaco, not mico")


def test_other_safety_settings_only_warn(armscout, tmp_path, trained):
    robot = write_profile(tmp_path, safety={"table_height": 0.05})
    status, _, error = armscout("eval", trained, "--robot", robot, "--episodes", 1)
    assert status == 0 and "other safety settings: box_low" in error


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda content: b"", "truncated"),
        (lambda content: content[:100], "truncated"),
        (lambda content: content[:-1], "truncated"),
        (lambda content: content[:-5000] + bytes(5000), "checksum"),
    ],
)
def test_a_damaged_checkpoint_is_refused(armscout, tmp_path, trained, damage, phrase):
    (tmp_path / "c.safetensors").write_bytes(damage((trained / "checkpoint.safetensors").read_bytes()))
    assert_refused(armscout("eval", "c.safetensors"), "c.safetensors", phrase)


def test_a_missing_foreign_or_newer_checkpoint_is_refused(armscout, tmp_path, trained):
    assert_refused(armscout("eval", "."), "no checkpoint")
    save_file({"w": np.zeros(1)}, tmp_path / "foreign")
    assert_refused(armscout("eval", "foreign"), "not an armscout checkpoint")
    with safe_open(trained / "checkpoint.safetensors", "numpy") as file:
        metadata = json.loads(file.metadata()["armscout"]) | {"format_version": 3}
    save_file({"w": np.zeros(1)}, tmp_path / "newer", {"armscout": json.dumps(metadata)})
    assert_refused(armscout("eval", "newer"), "format version 3", "upgrade")


@pytest.mark.release
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"episodes": 2}, {"training_episodes": 2}),
        for_release({}, {"training_episodes": 20, "success_rate": 1}),
    ],
)
def test_without_ros_the_demo_says_so_and_learns_as_train_does(tmp_path, trained_once, settings, expected):
    script = "import sys; sys.modules.update(rclpy=None); from armscout.cli import main; main()"
    arguments = ["demo", "--eval-episodes", "5", "--out", tmp_path / "a", "--json"]
    arguments += [f"--{key}={value}" for key, value in settings.items()]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0 and "without ROS" in done.stderr, done.stderr
    assert json.loads(done.stdout).items() >= ({"ros": False} | expected).items()
    assert contents(tmp_path / "a")[0] == contents(trained_once(**settings))[0]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "armscout", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imported and not {"mujoco", "torch", "scipy", "matplotlib", "pydantic"} & set(imported)


@pytest.mark.slow
def test_a_policy_that_moves_the_hand_runs_on_a_damaged_fetch_with_a_note(armscout):
    status, out, error = armscout("eval", "fetch-push", "--locked", 4, "--episodes", 10, "--json")
    result = json.loads(out)
    assert status == 0 and result["locked"] == [4] and result["success_rate"] >= 0.8
    assert "trained with locked joints none, and runs with 4" in error
    assert_refused(
        armscout("eval", "jaco-reach", "--locked", 4), "locked [3, 4, 5, 6], not [4]", "train a new"
    )


def test_train_takes_the_parameter_file_of_a_node(armscout, tmp_path):
    parameters = "{agent: random, episodes: 1, seed: 7, locked: '3,4,5,6', lockstep: true, out: elsewhere}"
    (tmp_path / "node.yaml").write_text(f"/**:\n  ros__parameters: {parameters}")
    status, out, error = armscout("train", "--config", "node.yaml", "--out", "run", "--json")
    assert status == 0 and json.loads(out)["seed"] == 7 and not (tmp_path / "elsewhere").exists(), error
