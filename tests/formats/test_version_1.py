"""The files in v1/ stand for what users have stored. Never make them again: every release must open them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from armscout import load
from armscout_core.learning.run_folder import RunFolder
from rigs.bags import Event, swinging, write
from tests.helpers import assert_refused


@pytest.fixture(autouse=True)
def _stored(tmp_path):
    shutil.copytree(Path(__file__).parent / "v1", tmp_path, dirs_exist_ok=True)


def test_the_bag_and_the_checkpoint_agree_under_the_profile(armscout):
    flags = "--policy", "run", "--robot", "arm.yaml", "--tolerance", 0.001, "--json"
    replayed = json.loads(armscout("replay", "bag", *flags)[1])
    assert replayed["runs"] == [{"agent": "emuq", "task": "reach", "locked": [3], "seed": 0}]
    assert replayed["regression"]["decisions"] == 50 and replayed["regression"]["agreement"] > 0.95
    assert len(replayed["audit"]["episodes"]) == 3 and not replayed["warnings"]


def test_the_run_folder_resumes_with_its_records(armscout, tmp_path):
    before = RunFolder(tmp_path / "run").records()
    assert [record.phase for record in before] == ["training", "training", "evaluation"]
    assert armscout("train", "--resume", "--out", "run", "--robot", "arm.yaml", "--episodes", 3)[0] == 0
    after = RunFolder(tmp_path / "run").records()
    assert after[:3] == before and after[3].episode == 3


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


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("arm.yaml", "train --robot arm.yaml --out new"),
        ("run/run.json", "train --resume --out run --robot arm.yaml"),
        ("sweep/sweep.json", "report sweep"),
    ],
)
def test_a_newer_file_is_refused_as_such(armscout, tmp_path, file, command):
    text = (tmp_path / file).read_text()
    newer = text.replace("format_version: 1", "new_key: 1\nformat_version: 2")
    (tmp_path / file).write_text(
        newer.replace('version": 1', 'version": 2').replace('version":1', 'version":2')
    )
    assert_refused(armscout(*command.split()), "format version 2, newer", "upgrade")


def test_a_newer_bag_is_refused_as_such(armscout, tmp_path):
    states = list(swinging())
    write(tmp_path / "newer", [Event("/events", states[0].heard, "run", "", {"format_version": 2}), *states])
    assert_refused(armscout("replay", "newer"), "format version 2, newer", "upgrade")
