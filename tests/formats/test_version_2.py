"""The files in v2/ stand for what users have stored. Never make them again: every release must open them."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from armscout import load
from armscout.experiments.folder import SweepFolder
from armscout_core.description.dynamics_file import load_dynamics
from armscout_core.description.profile import load_profile
from armscout_core.learning.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("version_2")


@pytest.mark.slow
def test_the_bag_and_the_checkpoint_agree_under_the_profile(armscout):
    replayed = json.loads(armscout("replay", "bag", "--policy", "run", "--robot", "arm.yaml", "--json")[1])
    assert replayed["runs"] == [{"agent": "emuq", "task": "reach", "locked": [3], "seed": 0}]
    assert (replayed["regression"]["decisions"], replayed["regression"]["same"]) == (9, 9)
    assert len(replayed["audit"]["episodes"]) == 2 and not replayed["warnings"]


@pytest.mark.slow
def test_the_run_folder_resumes_with_its_records(armscout):
    before = RunFolder(Path("run")).records()
    assert [record.phase for record in before] == ["training", "evaluation"]
    status, _, error = armscout("train", "--resume", "--out", "run", "--robot", "arm.yaml", "--episodes", 2)
    assert status == 0 and "warning" not in error
    after = RunFolder(Path("run")).records()
    assert after[:2] == before and after[2].episode == 2


@pytest.mark.slow
def test_libertys_checkpoint_acts_as_it_did():
    assert load("liberty.safetensors").act(np.array([-0.5, 0.02])) == pytest.approx([0.01755453], rel=1e-4)


def test_scouts_run_keeps_its_model():
    (fault,) = load("scout").diagnosis["diagnosis"]
    assert (fault["kind"], fault["joint"]) == ("encoder_offset", 2)
    assert fault["size"] == pytest.approx(0.20011, abs=1e-5)
    names = {"model.frame_corrections", "model.dynamics", "model.seized_at", "measurements.hands"}
    assert names <= load_file("scout/checkpoint.safetensors").keys()


def test_the_sweep_is_complete_for_its_experiment(armscout):
    assert "2 of 2 runs are done" in armscout("sweep", "grid.yaml", "--out", "sweep", "--workers", 1)[2]
    assert [each.first_goal_step for each in SweepFolder(Path("sweep")).outcomes()] == [151, 126]


def test_the_dynamics_file_fits_the_profile():
    dynamics = load_dynamics("replay/fitted_dynamics.yaml", load_profile("arm.yaml"))
    assert set(dynamics.joints) <= {"pan", "shoulder", "elbow"} and dynamics.joints


@pytest.mark.parametrize(
    "run", [pytest.param("run", marks=pytest.mark.slow), pytest.param("scout", marks=pytest.mark.release)]
)
def test_a_run_folder_gives_a_report(armscout, tmp_path, run):
    result = json.loads(armscout("report", run, *["--robot", "arm.yaml"] * (run == "run"), "--json")[1])
    assert ("well" in result["verdict"]) == (run == "scout")
    assert "Did it do its task?" in (tmp_path / result["report"]).read_text()
