import json

import numpy as np
import pytest

import armscout as api
from armscout.graphs.launch_arguments import graph_from_launch
from armscout_core.description.profile import load_profile
from armscout_core.errors import InputError
from armscout_core.tasks.registry import task_from_arguments
from benchmarks.arms import MODELS
from rigs.cell import Cell
from sim.plants.plant import Plant
from tests.helpers import assert_refused


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def desk_hand(pan, shoulder, elbow):
    """From the URDF's lengths. The wrist turns by 0.3 − elbow."""
    pitches, lengths = np.array([shoulder - np.pi / 2, shoulder + elbow, shoulder + 0.3]), [0.34, 0.3, 0.09]
    out, up = np.cos(pitches) @ lengths, 0.2 - np.sin(pitches) @ lengths
    return np.array([out * np.cos(pan), out * np.sin(pan), up])


@pytest.mark.parametrize("name", ["panda", "pusher"])
@pytest.mark.release
def test_an_arm_of_seven_joints_learns_from_its_draft(name, armscout):
    drafted = json.loads(armscout("draft", MODELS[name], "--out", "arm.yaml", "--json")[1])
    score = api.evaluate(api.train(robot="arm.yaml"), episodes=20)
    assert len(drafted["joints"]) == 7 and score.success_rate >= 0.85 and score.chance_rate < 0.5


@pytest.mark.release
def test_the_jacobian_baseline_overcomes_heavy_joint_damping(armscout):
    armscout("draft", MODELS["panda"], "--out", "arm.yaml")
    policy = api.train(robot="arm.yaml", agent="jacobian", episodes=1)
    assert api.evaluate(policy, episodes=10).success_rate >= 0.9


@pytest.mark.slow
def test_the_draft_of_a_urdf_has_its_joints_and_marks_each_limit(profile):
    arm = load_profile(str(profile))
    assert arm.joint_names == ["pan", "shoulder", "elbow"] and arm.model.hand_body == "tool0"
    assert [joint.range for joint in arm.joints] == [None, (-1.2, 1.2), (-1, 1)]
    assert arm.per_joint("max_torque").tolist() == [10, 15, 10] and arm.joints[2].max_speed == 0.5
    limits = "home:", "range:", "max_speed", "max_torque", "table_height", "box_", "clearance", "joint_travel"
    assert all(
        "CONFIRM" in line for line in profile.read_text().splitlines() if any(k in line for k in limits)
    )


def test_a_mimic_follows_its_leader_in_kinematics_and_in_physics(profile):
    task = task_from_arguments(task="reach", robot=str(profile), locked="none")
    samples = np.random.default_rng(0).uniform(-1, 1, (5, 3))
    expected = np.array([desk_hand(*angles) for angles in samples])
    assert task.arm.chain.points(samples)[:, 0] == pytest.approx(expected)
    points, jacobians = task.arm.watched_points(samples[0])
    slopes = [
        (desk_hand(*samples[0] + step) - desk_hand(*samples[0] - step)) / 2e-6 for step in 1e-6 * np.eye(3)
    ]
    assert (
        points[0] == pytest.approx(expected[0])
        and pytest.approx(np.array(slopes), abs=1e-6) == jacobians[0].T
    )

    assert task.arm.chain.state(samples).jacobians[0] == pytest.approx(jacobians)

    plant = Plant(task)
    for _ in range(20):
        plant.step(np.array([0.8, 0, 0.5]))
    assert (np.abs(plant.state().position - task.home)[[0, 2]] > 0.05).all()
    assert plant.data.joint("wrist").qpos[0] == pytest.approx(0.3 - plant.state().position[2], abs=1e-3)


@pytest.mark.slow
def test_a_package_is_found_by_its_manifest_or_in_a_sourced_workspace(urdf, tmp_path, armscout, monkeypatch):
    package = urdf.parents[1].rename(tmp_path / "desk_arm-main")
    (package / "package.xml").write_text("<package><name>desk_arm</name></package>")
    assert armscout("draft", package / "urdf" / urdf.name, "--out", "a.yaml")[0] == 0
    alone = (package / "urdf" / urdf.name).rename(tmp_path / "alone.urdf")
    (tmp_path / "install" / "share").mkdir(parents=True)
    package.rename(tmp_path / "install" / "share" / "desk_arm")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/none:{tmp_path / 'install'}")
    assert armscout("draft", alone, "--out", "b.yaml")[0] == 0


@pytest.mark.slow
def test_only_a_confirmed_profile_passes_the_check_and_learns_behind_a_driver(profile):
    arguments = {"robot": str(profile), "driver": "ros2_control", "standin": "true"}
    with pytest.raises(InputError, match="is a draft"):
        graph_from_launch(arguments, [], "jaco-reach", hardware=True)
    change(profile, "\ndraft: true", "")
    graph = graph_from_launch(arguments, [], "jaco-reach", hardware=True)
    assert graph.parameters["standin_node"]["robot"] == str(profile)
    assert graph.parameters["guard_node"]["task"] == "reach"
    cell = Cell("ros2_control", locked="elbow", robot=str(profile)).enabled()
    cell.control(locked="elbow", episodes=1)
    assert cell.run(60, until=lambda: cell.seen("ready")) and cell.guard.passes_requests


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("</robot>", "", ["no element found"]),
        ('<child link="palm"/>', '<child link="plam"/>', ["parent or child"]),
    ],
)
def test_a_model_that_does_not_load_is_named(urdf, profile, armscout, tmp_path, old, new, phrases):
    change(urdf, old, new)
    assert_refused(armscout("draft", urdf, "--out", "new.yaml"), "desk_arm.urdf", *phrases)
    assert_refused(armscout("train", "--robot", profile, "--out", "run"), "desk_arm.urdf", *phrases)
    assert not (tmp_path / "new.yaml").exists() and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ('model_name: "elbow"', "model_name: elbo", ["desk_arm.urdf", "joint 'elbo'. Did you mean 'elbow'"]),
        ('hand_body: "tool0"', "hand_site: tip", ["desk_arm.urdf", "unknown site 'tip'"]),
        ('watched_bodies: ["', 'watched_bodies: ["x', ["desk_arm.urdf", "unknown body 'xforearm'"]),
        ("desk_arm.urdf", "gone.urdf", ["gone.urdf: No such file"]),
        ("max_speed: 0.5 ", "max_sped: 0.5 ", ["desk.yaml, line 41", "Did you mean 'max_speed'"]),
        ("{adapter: effort_array", "{adaptor: effort_array", ["line 80", "Did you mean 'adapter'"]),
        ("state_timeout: 0.1", "state_timeout: 0,1", ["line 57", "state_timeout cannot be '0,1'"]),
    ],
)
def test_a_profile_that_does_not_fit_is_refused_with_the_item(profile, armscout, old, new, phrases):
    change(profile, old, new)
    assert_refused(armscout("train", "--robot", profile, "--out", "run"), "desk.yaml", *phrases)


def test_a_draft_overwrites_nothing(urdf, profile, armscout):
    before = profile.read_bytes()
    assert_refused(armscout("draft", urdf, "--out", profile), "new file")
    assert_refused(armscout("draft", urdf, "--out", "new.yaml", "--hand", "tool"), "Did you mean 'tool0'")
    assert profile.read_bytes() == before
