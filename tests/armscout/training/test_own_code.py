"""A user's own task file, environment and agent, from their folder."""

import json
import shutil
import sys
from pathlib import Path

import gymnasium
import pytest

import armscout as api
from armscout.recordings.runs import Event, recorded_runs
from armscout.training.agents import AGENTS
from armscout_core.config.definitions import preset_name
from armscout_core.config.files import shipped_config, shipped_names
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import resolve_config
from armscout_core.learning.run_folder import RunFolder
from rigs.cell import Cell
from tests.helpers import ROOT, assert_refused, contents, new_run

CORNER, LINEAR = ("--task", "corner:Corner-v0"), ("--agent", "linear:Linear")
BRIEFLY = "--episodes", 1, "--out", "run"


def forget():
    """As in a new process."""
    for module in ("corner", "linear", "helper"):
        sys.modules.pop(module, None)
    gymnasium.registry.pop("Corner-v0", None)


@pytest.fixture(autouse=True)
def _in_the_users_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples/own_task", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(filter(None, sys.path)))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # an edit within a second would go unseen
    yield
    forget()


@pytest.fixture
def _unplotted(monkeypatch):
    """Drawing takes longer than these trainings."""
    monkeypatch.setattr("armscout.reports.runs.page._learning", lambda outcome: {})
    monkeypatch.setattr("armscout.reports.runs.page.tiled", lambda pictures: b"")


def edit(file, old, new):
    """Returns the place of the change, as a message gives it."""
    before, found, after = Path(file).read_text().partition(old)
    assert found
    Path(file).write_text(before + new + after)
    return f"{file}, line {len((before + 'x').splitlines())}:"


def result_of(outcome):
    status, out, error = outcome
    assert status == 0, error
    return json.loads(out)


@pytest.mark.slow
@pytest.mark.usefixtures("_unplotted")
def test_a_task_file_is_trained_and_scored_from_another_folder_and_after_a_move(armscout, monkeypatch):
    result_of(armscout("train", "--task", "precise.yaml", *BRIEFLY, "--json"))
    Path("other").mkdir()
    monkeypatch.chdir("other")
    scored = result_of(armscout("eval", "../run", "--episodes", 1, "--json"))
    assert api.load("../run").make_env().plant.task.tolerance == 0.03

    Path("../precise.yaml").rename("precise.yaml")
    assert_refused(armscout("eval", "../run"), "cannot read", "precise.yaml")
    moved = result_of(armscout("eval", "../run", "--episodes", 1, "--task", "precise.yaml", "--json"))
    assert moved == scored | {"task": str(Path.cwd() / "precise.yaml")}
    edit("precise.yaml", "[6, 6, 6,", "[5, 6, 6,")
    assert_refused(armscout("eval", "../run", "--task", "precise.yaml"), "trained with max_torque")


@pytest.mark.parametrize("name", shipped_names("tasks"))
def test_a_copy_of_a_shipped_task_takes_its_presets(name):
    shutil.copy(shipped_config("tasks", f"{name}.yaml"), "copy.yaml")
    edit("copy.yaml", "goal_radius: 0.05", "goal_radius: 0.04")
    assert preset_name("copy.yaml") == name
    own, shipped = (
        resolve_config(AGENTS, Settings({"agent": "liberty", "task": each})) for each in ("copy.yaml", name)
    )
    assert own.model_dump(exclude={"task"}) == shipped.model_dump(exclude={"task"})


def test_a_task_files_robot_counts_from_its_own_folder():
    Path("cell").mkdir()
    shutil.copy(shipped_config("robots", "jaco.yaml"), "cell/arm.yaml")
    edit(shutil.move("precise.yaml", "cell"), "robot: jaco", "robot: arm.yaml")
    assert new_run(task="cell/precise.yaml", agent="random").config.robot == str(Path.cwd() / "cell/arm.yaml")


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("kind: reach", "kind: raech", "Did you mean 'reach'"),
        ("goal_radius", "goal_raduis", "Did you mean 'goal_radius'"),
        ("0.03", "3 cm", "goal_radius cannot be '3 cm'"),
        ("[1.0, 0.6, 0.6,", "[1.0, 0.6,", "one for each joint"),
        ("episode_seconds: 10", "episode_seconds: 0.01", "one step at least"),
    ],
)
def test_a_mistake_in_a_task_file_is_named_by_its_line(armscout, old, new, phrase):
    place = edit("precise.yaml", old, new)
    assert_refused(armscout("train", "--task", "precise.yaml", *BRIEFLY), place, phrase)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("range: 0.15\n  object_h", "range: 0.01\n  object_h"),
        ("finger_length", "uses_gripper: true\nfinger_length"),
    ],
)
def test_a_scene_that_cannot_be_played_is_refused(armscout, old, new):
    place = edit(shutil.copy(shipped_config("tasks", "jaco-push.yaml"), "push.yaml"), old, new)
    assert_refused(armscout("train", "--task", "push.yaml", *BRIEFLY), place)


def test_a_task_file_cannot_exceed_the_profiles_torques(armscout):
    edit("precise.yaml", "[6, 6, 6,", "[600, 6, 6,")
    assert_refused(armscout("train", "--task", "precise.yaml", *BRIEFLY), "precise.yaml needs 600 N·m")


@pytest.mark.slow
@pytest.mark.parametrize("only_at_the_end", [False, True])
def test_is_success_gives_a_success_rate(only_at_the_end):
    if only_at_the_end:
        edit(
            "corner.py",
            "        return self.place, {}",
            "        self.steps = 0\n        return self.place, {}",
        )
        counted = "        self.steps += 1\n        is_over = is_there or self.steps == 40\n"
        edit("corner.py", "        return self.place, float", f"{counted}        return self.place, float")
        edit("corner.py", '{"is_success": is_there}', '{"is_success": is_there} if is_over else {}')
    policy = api.train(task=CORNER[1], episodes=8, features=100)
    score = api.evaluate(policy, episodes=20)
    assert policy._run.agent.task.goal_test and score.success_rate == score.mean_return > score.chance_rate


def test_without_is_success_only_the_return_counts():
    edit("corner.py", '{"is_success": is_there}', "{}")
    policy = api.train(task=CORNER[1], agent="random", episodes=1, reward="none")
    assert api.evaluate(policy, episodes=1).success_rate is None


@pytest.mark.slow
@pytest.mark.usefixtures("_unplotted")
def test_an_own_agent_takes_its_settings_and_resumes_exactly_whatever_it_prints(armscout):
    edit("linear.py", "        self.gain = config.gain", "        self.gain = print('built') or config.gain")
    for out, episodes in ("whole", 2), ("halves", 1):
        result_of(armscout("train", *LINEAR, "--gain", 3, "--episodes", episodes, "--out", out, "--json"))
    result_of(armscout("train", *LINEAR, "--resume", "--episodes", 2, "--out", "halves", "--json"))
    assert contents(Path("halves")) == contents(Path("whole"))
    policy = api.load("whole", agent=LINEAR[1])
    assert policy.settings["gain"] == 3 and policy._run.agent.tensors()["effects"].any()
    assert "RUN --agent linear:Linear" in Path("whole/report.html").read_text()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the reward was never found")
@pytest.mark.parametrize(("flags", "others"), [(CORNER, {"agent": "random"}), (LINEAR, {})])
def test_a_module_that_only_a_checkpoint_names_is_never_imported(armscout, flags, others):
    api.train(out="run", episodes=1, **{flags[0][2:]: flags[1]}, **others)
    forget()
    module, _, _ = flags[1].partition(":")
    for command in (
        "eval run",
        "report run",
        "train --resume --out run",
        "demo --checkpoint run",
        "export run --out a.xml",
    ):
        assert_refused(armscout(*command.split()), " ".join(flags))
    assert_refused(armscout("replay", ROOT / "tests/formats/v2/bag", "--policy", "run"), flags[1])
    with pytest.raises(InputError, match="only a file names"):
        api.load("run")
    assert module not in sys.modules
    assert result_of(armscout("eval", "run", *flags, "--episodes", 1, "--json"))["episodes"] == 1


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (("--agent", "lineer:Linear"), "there is no lineer.py in"),
        (("--agent", "linear.py:Linear"), "mine for mine.py"),
        (("--agent", "linear:LinearConfig"), "It has Linear"),
        (("--agent", "random:Linear"), "cannot import random.py: the name is taken"),
        (("--task", "corner:Corner"), "Did you mean 'corner:Corner-v0'"),
        (("--task", "corner:Maze-v0"), "gymnasium.register('Maze-v0'"),
    ],
)
def test_a_name_that_is_not_there(armscout, flags, phrase):
    shutil.copy("linear.py", "random.py")
    assert_refused(armscout("train", *flags, *BRIEFLY), f"{flags[0]}: ", phrase)


@pytest.mark.parametrize(
    ("file", "old", "new", "phrase"),
    [
        ("corner.py", "import gymnasium\n", "import gymnasum\n", "No module named 'gymnasum'"),
        ("corner.py", "class Corner(gymnasium.Env):", "class Corner(gymnasium.Env)", "SyntaxError"),
        ("corner.py", "import gymnasium\n", "raise SystemExit('usage')\n", "SystemExit: usage"),
        ("corner.py", "    action_space", "    def __init__(self): len(3)\n    action_space", "TypeError"),
        ("corner.py", "0.2 * np.clip(action,", "0.2 * np.clip(acton,", "NameError: name 'acton'"),
        ("linear.py", "config.gain\n", "config.gian\n", "AttributeError"),
        ("linear.py", "np.outer(transition.action,", "np.linalg.solve(transition.action,", "LinAlgError"),
    ],
)
def test_an_error_in_the_users_code_names_their_line(armscout, file, old, new, phrase):
    place = edit(file, old, new)
    assert_refused(armscout("train", *(CORNER if file == "corner.py" else LINEAR), *BRIEFLY), place, phrase)


def test_an_error_is_traced_into_the_users_other_modules(armscout):
    Path("helper.py").write_text("def fail():\n    raise ValueError('two\\nlines')\n")
    edit("corner.py", "super().reset(seed=seed)", "__import__('helper').fail()")
    assert_refused(armscout("train", *CORNER, *BRIEFLY), "helper.py, line 2: ValueError: two lines")


@pytest.mark.parametrize(
    ("file", "old", "new", "phrase"),
    [
        ("corner.py", "is_there, False, {", "is_there, {", "step returned something other than"),
        ("corner.py", "return self.place, {}", "return self.place", "reset returned something other than"),
        ("corner.py", "float(is_there)", "np.nan", "step returned the reward nan"),
        ("corner.py", "uniform(-1, 0, 2)", "uniform(-1, 0, 3)", "shape (3,), and its space has (2,)"),
        ("corner.py", "    action_space", "    actions", "action_space must be"),
        ("linear.py", "return self.random_action()", "return None", "act returned None"),
        ("linear.py", "return self.random_action()", "return [np.nan, 0]", "act returned [nan, 0.0]"),
        ("linear.py", "def act(", "def choose(", "Linear lacks act"),
        ("linear.py", "def restore(", "def load(", "needs restore"),
        ("linear.py", '{"effects": self.effects}', '{"effects": None}', "no array of numbers"),
    ],
)
def test_what_the_users_code_returns_is_checked(armscout, file, old, new, phrase):
    edit(file, old, new)
    flags = CORNER if file == "corner.py" else LINEAR
    assert_refused(armscout("train", *flags, *BRIEFLY), f"{file}, line", phrase)


@pytest.mark.slow
@pytest.mark.usefixtures("_unplotted")
@pytest.mark.parametrize(
    ("ending", "evidence"),
    [
        ("0.0, False, False, {'is_success': False}", "no training episode reached the goal"),
        ("0.0, False, False, {}", "every training episode's return was 0"),
        ("-1.0, False, False, {}", "every training episode's return was -40"),
    ],
)
def test_a_reward_that_is_never_found_is_not_called_trained(armscout, ending, evidence):
    edit("corner.py", 'float(is_there), is_there, False, {"is_success": is_there}', ending)
    trained = armscout("train", *CORNER, "--features", 20, "--episodes", 2, "--out", "run")
    for status, out, _ in trained, armscout("eval", "run", "--episodes", 1):
        assert status == 0 and f"never found: {evidence}" in out and "trained" not in out.lower()
    page = Path("run/report.html").read_text()
    assert "Did it find the reward?" in page and "trained" not in page.lower()


@pytest.mark.slow
def test_a_sweep_takes_own_tasks_and_agents_but_no_module_from_its_folder(armscout):
    edit("precise.yaml", "goal_radius: 0.03", "goal_radius: 0.0001")
    Path("grid.yaml").write_text(
        "tasks: [precise.yaml]\nagents: [random, 'linear:Linear']\nseeds: 1\nmeasure: success_rate\n"
        "eval_episodes: 1\nsettings: {episodes: 1, gain: 2}\n"
    )
    command = "sweep", "grid.yaml", "--out", "grid", "--workers", 1
    status, _, error = armscout(*command)
    assert status == 0 and error.count("the reward was never found") == 2
    assert "1 never found the reward" in armscout("report", "grid")[1]
    edit("grid/sweep.json", '"agent":"linear:Linear"', '"agent":"helper:Agent"')
    Path("helper.py").touch()
    assert_refused(armscout(*command), "sweep.json needs the agent helper:Agent")
    assert "helper" not in sys.modules


@pytest.mark.slow
@pytest.mark.parametrize("driver", [None, pytest.param("kinova", marks=pytest.mark.release)])
def test_a_launch_plays_them_through_the_guard_and_its_bag_needs_no_file(driver):
    edit("precise.yaml", "goal_radius: 0.03", "goal_radius: 0.0001")
    edit("precise.yaml", "episode_seconds: 10", "episode_seconds: 1")
    cell = Cell(driver, task="precise.yaml", agent=LINEAR[1], episodes=1, out="run")
    cell = (cell.enabled() if driver else cell).control()
    assert cell.run(60, until=lambda: cell.controller.is_ready)
    assert cell.law.torque.most.tolist()[:2] == [6, 6] and RunFolder(Path("run")).records()[0].steps == 5
    assert cell.seen("no_reward") and not cell.seen("trained")

    Path("precise.yaml").unlink()
    (event,), warnings = cell.seen("run"), []
    (run,) = recorded_runs([Event(0, "run", "", False, event)], None, warnings)
    assert run.task.tolerance == 0.0001 and not warnings
    event["config"]["task"] = "helper:Id-v0"  # which `train --from-bag` would import
    assert not recorded_runs([Event(0, "run", "", False, event)], None, warnings) and warnings


def test_an_environment_cannot_be_launched(armscout):
    assert_refused(armscout("demo", *CORNER), "has no arm")
