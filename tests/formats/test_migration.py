"""The values that a file of version 1 has once it is read, against those that the file itself holds."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import armscout as api
from armscout.experiments.folder import SweepFolder
from armscout.recordings.bag.reader import read_bag
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.migration import migrate
from armscout_core.config.parameter_file import read_settings
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.description.profile import load_profile
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import load_checkpoint, shipped_policies
from armscout_core.learning.plan import plan_run
from armscout_core.learning.self_model import load_practice
from emuq_node.hand_encoding import holds_hand_velocities
from tests.helpers import assert_refused

SCOUT = "scout/checkpoint.safetensors"
pytestmark = pytest.mark.usefixtures("version_1")


def raw_metadata(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["armscout"])


def write_version_1(path, tensors, metadata):
    digest = hashlib.sha256(b"".join(name.encode() + tensors[name].tobytes() for name in sorted(tensors)))
    stored = metadata | {"format_version": 1, "tensor_sha256": digest.hexdigest()}
    save_file(tensors, path, {"armscout": json.dumps(stored)})


def assert_same_model(tensors, expected):
    assert tensors.keys() == expected.keys()
    for name, tensor in tensors.items():
        np.testing.assert_allclose(tensor, expected[name], atol=1e-9, err_msg=name)


def planned(checkpoint=None, **settings):
    return plan_run(AGENTS, load_task, Settings(settings), checkpoint)


@pytest.mark.parametrize("path", ["run/checkpoint.safetensors", "liberty.safetensors"])
def test_a_checkpoint_keeps_all_that_it_holds(path):
    raw, opened = raw_metadata(path), load_checkpoint(Path(path))
    fields = opened.metadata.model_dump()
    assert (fields.pop("format_version"), fields.pop("driver"), raw.pop("format_version")) == (2, None, 1)
    assert fields.pop("config").items() >= raw.pop("config").items()
    assert fields["progress"].pop("constant_return") is None  # which was not counted then
    assert fields == raw
    np.testing.assert_equal(opened.tensors, load_file(path))


@pytest.mark.slow
def test_scouts_tensors_keep_their_values_under_their_new_names(armscout):
    raw, stored = load_file(SCOUT), raw_metadata(SCOUT)
    torques = raw.pop("arm.torques")
    precision, pull, _ = (raw.pop(f"dynamics.{name}") for name in ("precision", "pull", "squares"))
    expected = {
        "model.dynamics": np.vstack([torques, torques[0], np.zeros((4, 6))]),
        "model.inertias": np.zeros((6, 4, 4)),
        "model.moments": np.zeros((6, 4)),
        "model.frame_corrections": raw.pop("arm.slips"),
        "model.seized_at": raw.pop("seized_at"),
        **{f"measurements.{name}": raw.pop(f"sightings.{name}") for name in ("angles", "hands", "whiteners")},
    } | raw
    opened = load_checkpoint(Path("scout"))
    expected |= {
        name: opened.tensors[name] for name in ("dynamics.mean", "dynamics.covariance", "dynamics.scatter")
    }
    np.testing.assert_equal(opened.tensors, expected)
    # Joint 2's terms are the twelfth to the seventeenth. Its friction and bias were shares of its 8 N·m.
    units, scatter = np.array([1, 8, 1, 8, 1, 1]), expected["dynamics.scatter"][1] / (0.008 * 8)
    assert expected["dynamics.mean"][11:17] == pytest.approx(units * np.linalg.solve(precision[1], pull[1]))
    covariance = scatter**2 * np.outer(units, units) * np.linalg.inv(precision[1])
    assert expected["dynamics.covariance"][11:17, 11:17] == pytest.approx(covariance) and 1 < scatter < 4
    assert opened.metadata.tensor_sha256 == stored["tensor_sha256"]  # by which a bag names it

    kept = {name: Path("scout", name).read_bytes() for name in ("faults.yaml", "metrics.jsonl")}
    assert armscout("train", "--resume", "--out", "scout")[0] == 0
    assert_same_model(load_file(SCOUT), expected)
    assert kept == {name: Path("scout", name).read_bytes() for name in kept}


@pytest.mark.slow
def test_a_practice_from_before_jaco_push_serves_it_once_resumed(armscout):
    whole = load_checkpoint(Path("scout")).tensors
    tensors = {name: each for name, each in load_file(SCOUT).items() if not name.startswith("arm.")}
    write_version_1(SCOUT, tensors, raw_metadata(SCOUT))
    with pytest.raises(InputError, match="has no model of its arm"):
        load_practice("scout")
    assert armscout("train", "--resume", "--out", "scout")[0] == 0
    assert_same_model(load_practice("scout").tensors, whole)


def test_later_presets_do_not_reach_a_stored_run():
    stored = planned(load_checkpoint(Path("run")), robot="arm.yaml").config
    assert (stored.nearest_steps, stored.actions) == (0, "torque")
    assert planned(robot="arm.yaml").config.nearest_steps > 0

    policy = shipped_policies()["fetch-pick-and-place"]
    assert "start_under_hand" not in raw_metadata(policy)["config"]
    new = planned(task="fetch-pick-and-place", agent="liberty").config
    assert planned(load_checkpoint(policy)).config.start_under_hand == 0 < new.start_under_hand


def test_a_setting_that_a_run_lacks_is_fixed_like_any_other():
    with pytest.raises(InputError, match=r"trained with hand_speed 1\.0, not 2\.0"):
        planned(load_checkpoint(Path("run")), robot="arm.yaml", hand_speed=2)


def test_a_stored_config_repeats_its_run_and_a_typed_one_is_left_alone():
    assert read_settings(Path("run/config.yaml")).values["nearest_steps"] == 0
    Path("typed.yaml").write_text("features: 40\nrelabel: false\n")
    assert read_settings(Path("typed.yaml")).values == {"features": "40", "relabel": "false"}


@pytest.mark.slow
def test_the_shipped_policies_load_with_no_warning():
    for path in shipped_policies().values():
        checkpoint = load_checkpoint(path)
        assert checkpoint.changed_safety_settings(planned(checkpoint).task) == [], path


def test_a_policy_from_before_the_servo_gave_way_for_a_lock_is_warned_of_that():
    stored = load_checkpoint(Path("fetch-push"))
    healthy, locked = (load_task(RunConfig(task="fetch-push", locked=joints)) for joints in ("none", "3"))
    assert stored.changed_safety_settings(healthy) == []
    assert "turn_weight" in stored.changed_safety_settings(locked)


@pytest.fixture
def torques_of_five_joints(version_1):
    """A run in `old`, with only the keys that runs had before `actions`. A new one would choose otherwise."""
    live = api.train(locked="3", actions="torque", features=40, episodes=1, out="old")
    keys, path = yaml.safe_load(Path("run/config.yaml").read_text()), "old/checkpoint.safetensors"
    assert "actions" not in keys
    config = {key: live.settings[key] for key in keys}
    write_version_1(path, load_file(path), raw_metadata(path) | {"config": config})
    Path("old/config.yaml").write_text(yaml.safe_dump(config))
    return live


@pytest.mark.slow
def test_a_checkpoint_from_before_hand_velocities_keeps_its_torques(torques_of_five_joints):
    stored, live = api.load("old"), torques_of_five_joints
    seen = stored.make_env().reset(seed=0)[0]
    assert stored.settings["actions"] == "torque"
    assert np.array_equal(stored.act(seen), live.act(seen)) and (np.abs(stored.act(seen)) == 1).all()


@pytest.mark.slow
@pytest.mark.usefixtures("torques_of_five_joints")
def test_its_folder_resumes_and_repeats_with_torques(armscout):
    assert armscout("train", "--config", "old/config.yaml", "--out", "again")[0] == 0
    for actions in ("auto", "hand_velocity"):
        outcome = armscout("train", "--resume", "--actions", actions, "--out", "old")
        assert_refused(outcome, "trained with actions torque")
    assert armscout("train", "--resume", "--episodes", 2, "--out", "old")[0] == 0
    assert not any(holds_hand_velocities(load_checkpoint(Path(run)).tensors) for run in ("again", "old"))


@pytest.mark.slow
def test_a_resumed_folder_is_wholly_of_version_2_and_loses_nothing(armscout):
    manifest, config = (yaml.safe_load(Path("run", name).read_text()) for name in ("run.json", "config.yaml"))
    records, tensors = Path("run/metrics.jsonl").read_text(), load_file("run/checkpoint.safetensors")
    assert armscout("train", "--resume", "--out", "run", "--robot", "arm.yaml")[0] == 0

    assert json.loads(Path("run/run.json").read_text()) == manifest | {"format_version": 2}
    assert Path("run/metrics.jsonl").read_text() == records
    np.testing.assert_equal(load_file("run/checkpoint.safetensors"), tensors)
    metadata = raw_metadata("run/checkpoint.safetensors")
    assert metadata["format_version"] == 2
    assert metadata["config"] == yaml.safe_load(Path("run/config.yaml").read_text())
    del config["robot"]
    assert metadata["config"].items() >= (config | {"actions": "torque", "nearest_steps": 0}).items()


@pytest.mark.parametrize("name", ["sweep", "sweep-with-runs"])
def test_a_sweep_resumes_to_the_same_outcomes(armscout, name):
    folder, results = SweepFolder(Path(name)), Path(name, "results.jsonl")
    raw, before = json.loads(Path(name, "sweep.json").read_text()), folder.outcomes()
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
    Path("experiment.yaml").write_text(yaml.safe_dump(raw["experiment"], sort_keys=False))
    assert armscout("sweep", "experiment.yaml", "--out", name, "--workers", 1)[0] == 0

    assert json.loads(Path(name, "sweep.json").read_text()) == raw | {"format_version": 2}
    without_time = [each.model_dump(exclude={"seconds"}) for each in (*before, *folder.outcomes())]
    assert without_time[: len(before)] == without_time[len(before) :]


def test_a_sweep_from_before_a_setting_goes_on_without_it(armscout):
    grid = "agents: [emuq]\ntasks: [chain]\nseeds: 1\nmeasure: first_goal_step\n"
    Path("grid.yaml").write_text(grid + "settings: {episodes: 1, chain_length: 3, features: 20}")
    command = "sweep", "grid.yaml", "--out", "old", "--workers", 1
    assert armscout(*command)[0] == 0
    raw = json.loads(Path("old/sweep.json").read_text())
    assert raw["configs"]["emuq on chain"].pop("actions") == "auto"
    Path("old/sweep.json").write_text(json.dumps(raw | {"format_version": 1}))
    Path("old/results.jsonl").unlink()
    shutil.rmtree("old/runs")

    assert armscout(*command)[0] == 0
    assert api.load("old/runs/chain/emuq/0").settings["actions"] == "torque"


@pytest.mark.parametrize("version", ["format_version: 1", ""])
def test_a_profile_loses_only_its_trunk(version):
    text = Path("arm.yaml").read_text().replace("format_version: 1", version)
    Path("arm.yaml").write_text(text)
    hardware, profile = yaml.safe_load(text)["hardware"], load_profile("arm.yaml")
    del hardware["trunk"], hardware["trunk_clearance"]
    assert profile.format_version == 2 and profile.hardware.model_dump(exclude_defaults=True) == hardware


def test_a_profile_of_version_2_has_no_trunk():
    Path("arm.yaml").write_text(Path("arm.yaml").read_text().replace("version: 1", "version: 2"))
    with pytest.raises(InputError, match=r"line \d+: unknown key 'trunk'"):
        load_profile("arm.yaml")


def test_a_bags_run_event_is_migrated_with_its_config_and_profile():
    (run,) = read_bag(Path("bag"), robot="arm.yaml").runs
    values = run.event.values
    assert (values["format_version"], values["profile"]["format_version"]) == (2, 2)
    assert (values["config"]["actions"], values["config"]["features"]) == ("torque", 40)
    assert "trunk" not in values["profile"]["hardware"] and values["profile"]["hardware"]["drivers"]


def test_a_bag_opens_by_its_own_profile():
    recording = read_bag(Path("practice"))
    assert recording.runs[0].task.name == "jaco-recover" and not recording.warnings


def test_a_task_file_with_no_kind_gets_the_one_that_its_keys_show():
    given = [{"hand_speed": [1, 1, 1]}, {"joint_travel": [1]}, {"hand_speed": [1, 1, 1], "kind": "push"}]
    assert [migrate("task", each, "it")["kind"] for each in given] == ["fetch", "reach", "push"]


@pytest.mark.parametrize("version", ["0", "-1", "two", "1.5", "[1]"])
def test_a_version_that_never_was_is_refused(version):
    Path("arm.yaml").write_text(Path("arm.yaml").read_text().replace("version: 1", f"version: {version}"))
    with pytest.raises(InputError, match=r"arm\.yaml has format version .* Valid choices: 1 to 2"):
        load_profile("arm.yaml")


@pytest.mark.parametrize("damage", [{"config": 3}, {"safety": None}, {"identity": []}])
def test_malformed_metadata_is_refused_as_damage(damage):
    path = "liberty.safetensors"
    write_version_1(path, load_file(path), raw_metadata(path) | damage)
    with pytest.raises(InputError, match="is damaged"):
        load_checkpoint(Path(path))
