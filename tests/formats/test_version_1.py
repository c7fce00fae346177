"""The files in v1/ stand for what users have stored. Never make them again: every release must open them."""

import json

import numpy as np
import pytest

from armscout import load
from armscout_core.kinematics.poses import HandPose
from armscout_core.learning.run_folder import RunFolder
from rigs.bags import Event, swinging, write
from rigs.work import WorkCell
from rigs.work_trials import attempt
from tests.helpers import assert_refused

OFFSET = "encoder_offset", 2
pytestmark = pytest.mark.usefixtures("version_1")


def sizes(faults):
    return {(fault["kind"], fault["joint"]): fault["size"] for fault in faults}


@pytest.mark.slow
def test_the_bag_and_the_checkpoint_agree_under_the_profile(armscout):
    flags = "--policy", "run", "--robot", "arm.yaml", "--tolerance", 0.001, "--json"
    replayed = json.loads(armscout("replay", "bag", *flags)[1])
    assert replayed["runs"] == [{"agent": "emuq", "task": "reach", "locked": [3], "seed": 0}]
    assert replayed["regression"]["decisions"] == 50 and replayed["regression"]["agreement"] > 0.95
    assert len(replayed["audit"]["episodes"]) == 3 and not replayed["warnings"]


@pytest.mark.slow
def test_the_run_folder_resumes_with_its_records(armscout, tmp_path):
    before = RunFolder(tmp_path / "run").records()
    assert [record.phase for record in before] == ["training", "training", "evaluation"]
    assert armscout("train", "--resume", "--out", "run", "--robot", "arm.yaml", "--episodes", 3)[0] == 0
    after = RunFolder(tmp_path / "run").records()
    assert after[:3] == before and after[3].episode == 3


@pytest.mark.slow
def test_its_config_starts_a_run(armscout, tmp_path):
    assert armscout("train", "--config", "run/config.yaml", "--robot", "arm.yaml", "--out", "again")[0] == 0
    assert load(tmp_path / "again").settings["features"] == 40


@pytest.mark.slow
def test_libertys_checkpoint_acts_as_it_did(tmp_path):
    assert load(tmp_path / "liberty.safetensors").act(np.array([-0.5, 0.02])) == pytest.approx(
        [0.01755497], rel=1e-4
    )


def test_the_sweep_is_reported(armscout):
    (cell,) = json.loads(armscout("report", "sweep", "--json")[1])["cells"]
    assert (cell["runs"], cell["mean"]) == (2, (151 + 126) / 2)


def test_the_sweep_with_its_runs_is_reported_and_each_run_opens(armscout, tmp_path):
    cells = json.loads(armscout("report", "sweep-with-runs", "--json")[1])["cells"]
    assert [cell["mean"] for cell in cells] == [3, 16, 8, 17]
    assert load(tmp_path / "sweep-with-runs/runs/chain/4/emuq-paper/0").settings["features"] == 20


@pytest.mark.slow
def test_scouts_run_keeps_its_diagnosis_and_reaches_its_targets(armscout):
    scored = json.loads(armscout("eval", "scout", "--episodes", 2, "--json")[1])
    assert sizes(scored["diagnosis"]) == pytest.approx({OFFSET: 0.19964, ("gain", 3): 0.54014}, abs=1e-5)
    assert (scored["success_rate"], scored["baseline_rate"]) == (1, 0)


@pytest.mark.slow
def test_scouts_run_goes_to_work_on_its_arm_with_no_practice():
    cell = WorkCell("scout/faults.yaml", checkpoint="scout").ready()
    assert attempt(cell, HandPose(np.array([0.3, -0.3, 0.3])))["is_there"]
    assert not cell.seen("trained")


@pytest.mark.slow
def test_the_recorded_practice_shows_its_offset(armscout):
    replayed = json.loads(armscout("replay", "practice", "--json")[1])
    [found] = (each for each in replayed["diagnosis"] if each["kind"] == "encoder_offset")
    low, high = found["interval"]
    assert (found["kind"], found["joint"]) == OFFSET and low < 0.2 < high < low + 0.02


@pytest.mark.slow
def test_the_files_from_replay_make_a_twin(armscout):
    files = "--dynamics", "replay/fitted_dynamics.yaml", "--faults", "replay/found_faults.yaml"
    flags = "--task", "jaco-recover", "--sensing", "tracker", "--practice-seconds", 15, "--out", "twin"
    trained = json.loads(armscout("train", *files, *flags, "--json")[1])
    assert sizes(trained["true_faults"]) == {OFFSET: 0.1995}
    assert sizes(trained["diagnosis"])[OFFSET] == pytest.approx(0.1995, abs=0.01)


@pytest.mark.slow
def test_the_drafted_profile_trains(armscout):
    trained = armscout("train", "--robot", "drafted.yaml", "--episodes", 1, "--out", "new", "--json")
    assert trained[0] == 0 and json.loads(trained[1])["task"] == "reach"


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("arm.yaml", "train --robot arm.yaml --out new"),
        ("run/run.json", "train --resume --out run --robot arm.yaml"),
        ("sweep/sweep.json", "report sweep"),
        ("replay/fitted_dynamics.yaml", "train --dynamics replay/fitted_dynamics.yaml --out new"),
    ],
)
def test_a_newer_file_is_refused_as_such(armscout, tmp_path, file, command):
    text = (tmp_path / file).read_text()
    newer = text.replace("format_version: 1", "new_key: 1\nformat_version: 3")
    (tmp_path / file).write_text(
        newer.replace('version": 1', 'version": 3').replace('version":1', 'version":3')
    )
    assert_refused(armscout(*command.split()), "format version 3, newer", "upgrade")


def test_a_newer_bag_is_refused_as_such(armscout, tmp_path):
    states = list(swinging())
    write(tmp_path / "newer", [Event("/events", states[0].heard, "run", "", {"format_version": 3}), *states])
    assert_refused(armscout("replay", "newer"), "format version 3, newer", "upgrade")
