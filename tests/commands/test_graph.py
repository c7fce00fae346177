"""The description that the launch file starts. tests/ros runs it."""

from importlib.metadata import distribution

import pytest

from armscout.graph import MODULES, graph_from_launch, launch_arguments
from armscout_core.errors import InputError
from armscout_core.files import shipped_config

DEFAULTS = dict.fromkeys(launch_arguments(), "")


def launched(default_task="jaco-reach", **arguments):
    return graph_from_launch(
        DEFAULTS | arguments, [f"{name}:={value}" for name, value in arguments.items()], default_task
    )


def test_by_default_it_is_real_time_in_its_own_namespace_on_localhost():
    graph = launched()
    assert (graph.namespace, graph.environment) == ("sim", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"})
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


def test_a_checkpoint_sets_the_damage_and_refuses_another(trained):
    assert launched(checkpoint=str(trained)).parameters["sim_node"]["locked"] == "3,4,5,6"
    with pytest.raises(InputError, match=r"launch argument locked: .* was trained with locked"):
        launched(checkpoint=str(trained), locked="4,5,6")


def test_a_misspelt_argument_is_refused():
    with pytest.raises(InputError, match="Did you mean 'locked'"):
        launched(lokced="3")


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
        ({"locked": "3"}, r"locked \[\], not \[3\]"),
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
