"""Each launch file, loaded as an official `ros2` loads it: by a Python without our dependencies."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from armscout.graphs.launch_arguments import graph_from_launch, launch_arguments
from tests.helpers import ROOT, assert_refused, first_only

pytestmark = pytest.mark.slow
TOOLS = ROOT / "tests" / "fakes" / "launch_tools"
STORED = ROOT / "tests" / "formats" / "v1"
BARE_PYTHON = [sys.executable, "-S"]  # no site-packages
SIMULATIONS = {
    "jaco_sim.launch.py": ([], ["sim_node", "guard_node", "emuq_node"]),
    "fetch_sim.launch.py": ([], ["sim_node", "guard_node", "liberty_node"]),
    "jaco_hardware.launch.py": (
        ["driver:=ada", "standin:=true"],
        ["standin_node", "guard_node", "emuq_node"],
    ),
    "replay.launch.py": (
        [f"bag:={STORED / 'bag'}", f"policy:={STORED / 'run'}", f"robot:={STORED / 'arm.yaml'}"],
        ["player_node", "guard_node", "emuq_node"],
    ),
}


@pytest.fixture
def executable(tmp_path):
    """`armscout`, where colcon puts it."""
    script = tmp_path / "install" / "lib" / "armscout" / "armscout"
    script.parent.mkdir(parents=True)
    script.write_text(f"#!{sys.executable}\nfrom armscout.cli import main\nmain()\n")
    script.chmod(0o755)
    return script


@pytest.fixture
def ros2_launch(executable, tmp_path):
    def run(file, *arguments, python=BARE_PYTHON, **variables):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("ROS_")}
        environment["PYTHONPATH"] = os.pathsep.join([str(TOOLS), str(ROOT), os.environ.get("PYTHONPATH", "")])
        environment["AMENT_PREFIX_PATH"] = f"{tmp_path / 'other'}{os.pathsep}{executable.parents[2]}"
        command = [*python, TOOLS / "ros2_launch.py", ROOT / "launch" / file, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True
        )
        return done.returncode, done.stdout, done.stderr

    return run


def loaded(outcome):
    status, out, error = outcome
    assert (status, error) == (0, "")
    return json.loads(out)


@pytest.mark.release
@pytest.mark.parametrize(
    "file", first_only(*sorted(path.name for path in (ROOT / "launch").glob("*.launch.py")))
)
def test_it_loads_and_keeps_a_simulation_on_this_machine_on_humble_too(ros2_launch, file):
    arguments, executables = SIMULATIONS[file]
    nodes = loaded(ros2_launch(file, *arguments, ROS_DISTRO="humble"))["nodes"]
    assert list(nodes) == executables
    for node in nodes.values():
        assert node["additional_env"]["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert node["additional_env"]["ROS_LOCALHOST_ONLY"] == "1"


@pytest.mark.release
def test_arguments_and_parameters_cross_between_the_pythons_unchanged(ros2_launch):
    given = {"driver": "ada", "kappa": "2", "record": "bag"}
    launch = loaded(ros2_launch("jaco_hardware.launch.py", *map(":=".join, given.items())))
    assert launch["arguments"] == launch_arguments(hardware=True)
    graph = graph_from_launch(given, [], "jaco-reach", hardware=True)
    for name, parameters in graph.parameters.items():
        node, expected = launch["nodes"][name], {k: v for k, v in parameters.items() if v != ""}
        assert repr(node["parameters"]) == repr([expected])  # ROS tells 2 from 2.0
        assert (node["namespace"], list(node["additional_env"])) == (None, ["ARMSCOUT_LAUNCHER"])
    endings = {name: node["on_exit"] for name, node in launch["nodes"].items()}
    assert endings == {"recorder_node": None, "guard_node": "Shutdown", "emuq_node": None}


@pytest.mark.release
def test_rviz_joins_the_graph_and_does_not_end_it(ros2_launch, tmp_path):
    shutil.copy(shutil.which("true"), tmp_path / "rviz2")
    outcome = ros2_launch("jaco_sim.launch.py", "rviz:=true", DISPLAY=":99", PATH=str(tmp_path))
    rviz, guard = map(loaded(outcome)["nodes"].get, ("rviz2", "guard_node"))
    assert (rviz["package"], rviz["namespace"], rviz["on_exit"]) == ("rviz2", "sim", None)
    assert Path(rviz["arguments"][1]).is_file() and rviz["additional_env"] == guard["additional_env"]


@pytest.mark.parametrize(
    ("argument", "phrase"),
    first_only(("lokced:=3", "Did you mean 'locked'"), ("kappa:=much", "launch argument kappa")),
)
def test_a_bad_argument_gives_one_message(ros2_launch, argument, phrase):
    assert_refused(ros2_launch("jaco_sim.launch.py", argument), phrase)


@pytest.mark.parametrize(
    ("python", "phrase"), [(" ".join(BARE_PYTHON), "No module named"), ("/gone/python", "does not start")]
)
@pytest.mark.release
def test_a_build_with_the_wrong_python_gives_one_message(ros2_launch, executable, python, phrase):
    executable.write_text(executable.read_text().replace(sys.executable, python))
    status, _, error = ros2_launch("jaco_sim.launch.py")
    assert (status, error.count("\n")) == (1, 1), error
    assert phrase in error and "python -m colcon build" in error


@pytest.mark.release
def test_before_a_build_a_python_with_the_dependencies_loads_it(ros2_launch):
    outcome = ros2_launch("jaco_sim.launch.py", python=[sys.executable], AMENT_PREFIX_PATH="")
    assert "kappa" in loaded(outcome)["arguments"]
