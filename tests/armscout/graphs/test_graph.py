"""The description that the launch file starts. tests/ros runs it."""

import sys
from importlib.metadata import distribution

import pytest

from armscout.graphs.graph import MODULES
from armscout.graphs.launch_arguments import graph_from_launch, launch_arguments
from armscout.training.agents import AGENTS
from armscout_core.config.files import shipped_config
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.wiring.node_plan import plan_node

DEFAULTS = dict.fromkeys(launch_arguments(), "")


def launched(default_task="jaco-reach", **arguments):
    return graph_from_launch(
        DEFAULTS | arguments, [f"{name}:={value}" for name, value in arguments.items()], default_task
    )


def test_by_default_it_is_real_time_in_its_own_namespace_on_localhost():
    graph = launched()
    assert (graph.namespace, graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]) == ("sim", "LOCALHOST")
    assert [parameters["lockstep"] for parameters in graph.parameters.values()] == [False] * 3


def test_its_executables_are_installed():
    scripts = {entry.name: entry.module for entry in distribution("armscout").entry_points}
    assert {name: scripts[name] for name in MODULES} == MODULES


def test_all_nodes_get_the_damage_and_arguments_win_over_the_file(tmp_path):
    (tmp_path / "c.yaml").write_text("locked: [1]\nkappa: 2\n")
    graph = launched(config=str(tmp_path / "c.yaml"), locked="j2n6s300_joint_6,5,4", a_parents_argument="x")
    assert [parameters["locked"] for parameters in graph.parameters.values()] == ["4,5,6"] * 3
    assert graph.parameters["emuq_node"]["kappa"] == 2
    assert "kappa" not in graph.parameters["guard_node"]


def test_the_simulator_gets_the_dynamics_and_the_guard_does_not(tmp_path):
    (tmp_path / "d.yaml").write_text("delay: 0.03\n")
    parameters = launched(dynamics=str(tmp_path / "d.yaml")).parameters
    assert (
        parameters["sim_node"]["dynamics"] == '{"delay":0.03}' and "dynamics" not in parameters["guard_node"]
    )


def test_a_checkpoint_sets_the_damage_and_refuses_another(trained):
    assert launched(checkpoint=str(trained)).parameters["sim_node"]["locked"] == "3,4,5,6"
    with pytest.raises(InputError, match=r"launch argument locked: .* was trained with locked"):
        launched(checkpoint=str(trained), locked="4,5,6")


def test_a_misspelt_argument_is_refused():
    with pytest.raises(InputError, match="Did you mean 'locked'"):
        launched(lokced="3")


@pytest.mark.slow
def test_the_fetch_launch_plays_a_shipped_policy_unless_told_to_learn():
    controller = launched("fetch-push", task="fetch-slide").parameters["liberty_node"]
    assert controller["checkpoint"].endswith("policies/fetch-slide/checkpoint.safetensors")
    assert controller["autoplay"] and not controller["learn"]
    assert "checkpoint" not in launched("fetch-push", learn="true").parameters["liberty_node"]
    assert launched("fetch-push", checkpoint="fetch-reach").parameters["sim_node"]["task"] == "fetch-reach"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"checkpoint": "fetch-push", "task": "fetch-slide"}, "task fetch-push, not fetch-slide"),
        ({"checkpoint": "jaco-reach", "locked": "3"}, r"locked \[3, 4, 5, 6\], not \[3\]"),
        ({"agent": "ppo"}, "no ppo policy is shipped for fetch-push"),
        ({"episodes": "5"}, "set learn to true"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_with_the_difference(arguments, message):
    with pytest.raises(InputError, match=message):
        launched("fetch-push", **arguments)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("control_rate: 25", "control_rate: 50", "control_rate 25.0, not 50.0"),
        ("name: elbow_flex_joint", "name: elbow", "joint_names .*elbow_flex_joint.*, not .*'elbow'"),
    ],
)
def test_a_policy_for_another_rate_or_other_joints_is_refused(tmp_path, old, new, message):
    (tmp_path / "robot.yaml").write_text(shipped_config("robots", "fetch.yaml").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        launched("fetch-push", robot=str(tmp_path / "robot.yaml"))


def on_hardware(**arguments):
    return graph_from_launch(arguments, [], "jaco-reach", hardware=True)


def test_for_a_real_arm_it_starts_no_plant_and_leaves_the_damage_to_be_found():
    graph = on_hardware(driver="ada", speed_share="0.5")
    assert (list(graph.parameters), graph.namespace, graph.environment) == (
        ["guard_node", "emuq_node"],
        "",
        {},
    )
    guard = graph.parameters["guard_node"]
    assert (guard["driver"], guard["locked"], guard["speed_share"]) == ("ada", "none", 0.5)
    assert "locked" not in graph.parameters["emuq_node"]


def test_a_stand_in_stays_in_its_own_namespace_on_localhost():
    graph = on_hardware(driver="ada", standin="true")
    assert (graph.namespace, graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]) == ("standin", "LOCALHOST")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give --driver NAME, or driver:=NAME.*kinova, kinova_velocity, ros2_control"),
        ({"driver": "kinnova"}, "Did you mean 'kinova'"),
        ({"driver": "kinova"}, "needs the ROS package kinova_msgs"),
        ({"driver": "ada", "feedback_rate": "10"}, "needs --standin, or standin:=true"),
        ({"driver": "ada", "task": "fetch-push"}, "simulation only"),
        ({"driver": "ada", "locked": "4,5,6", "locked_at": "{3: 1}"}, "joint 3 is not among the locked"),
    ],
)
def test_bad_input_for_a_real_arm_is_refused(arguments, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "kinova_msgs", None)
    with pytest.raises(InputError, match=message):
        on_hardware(**arguments)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_torque: 30.5", "max_torque: 40", "max_torque 40.0, beyond the hardware's; keep it within 30.5"),
        ("max_speed: 0.8377", "max_speed: 1", "joint_4 has max_speed 1.0, beyond"),
        ("[0.8203, 5.4628]", "[0, 6.28]", "joint_2 has range"),
        ("min_feedback_rate: 25", "min_feedback_rate: 10", "lower braking_bandwidth to 5.71"),
        ("extra_values: 2", "torque_signs: [1, -1]", "torque_signs of the driver ada needs 6 values"),
    ],
)
def test_a_profile_beyond_the_hardware_is_refused_under_any_name(tmp_path, old, new, message):
    text = shipped_config("robots", "jaco.yaml").read_text().replace(old, new)
    (tmp_path / "robot.yaml").write_text(text.replace("name: jaco", "name: mine"))
    with pytest.raises(InputError, match=message):
        on_hardware(driver="ada", robot=str(tmp_path / "robot.yaml"))


def test_a_recorder_ends_no_launch_and_overwrites_nothing(tmp_path):
    graph = launched(record=str(tmp_path))
    assert [name for name in graph.parameters if graph.outlives(name)] == ["recorder_node"]
    (tmp_path / "old.mcap").touch()
    with pytest.raises(InputError, match="not an empty folder"):
        launched(record=str(tmp_path))


def test_episodes_as_an_argument_replace_the_steps_in_a_file(tmp_path):
    (tmp_path / "c.yaml").write_text("steps: 500\n")
    controller = launched(config=str(tmp_path / "c.yaml"), episodes="3").parameters["emuq_node"]
    assert controller["episodes"] == 3 and "steps" not in controller


@pytest.mark.parametrize(
    ("default_task", "arguments"),
    [
        ("jaco-reach", {"seed": "4", "kappa_schedule": "{2: 0}", "locked_at": "{3: 1.2}"}),
        ("jaco-reach", {"seized": "6", "agent": "rffq"}),
        ("fetch-push", {}),
        ("fetch-push", {"learn": "true", "episodes": "7"}),
        ("fetch-push", {"checkpoint": "fetch-slide", "learn": "true"}),
    ],
)
def test_the_controller_makes_the_launchs_plan_from_its_parameters(default_task, arguments):
    graph = launched(default_task, **arguments)
    ours, theirs = graph.plan, plan_node(AGENTS, Settings(graph.parameters[graph.controller]))
    assert (theirs.run.config, theirs.options) == (ours.run.config, ours.options)
    assert theirs.is_provisional == ours.is_provisional


def test_a_launch_builds_no_agent(monkeypatch):
    monkeypatch.setitem(sys.modules, "liberty_node.agent", None)
    assert launched("fetch-push").controller == "liberty_node"
    with pytest.raises(InputError, match="start_in_hand needs a gripper"):
        launched("fetch-push", learn="true", start_in_hand="0.5")
