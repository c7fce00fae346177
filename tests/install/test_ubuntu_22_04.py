"""Humble's system: Python 3.10, pip 22.0.2 and setuptools 59.6. `make setup-py310` prepares it."""

import json
import os
import subprocess

import pytest

from rigs.bags import lock_step, write
from tests.helpers import ROOT
from tests.install.checkout import copy_checkout

PYTHON = ROOT / ".py310" / "bin" / "python"
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(ROOT / ".py310" / "wheels"), "PIP_COMPILE": "0"}

pytestmark = [
    pytest.mark.release,
    pytest.mark.skipif(not (PYTHON.exists() or os.environ.get("CI")), reason="needs make setup-py310"),
]


def run(folder, *command, check=True):
    environment = os.environ | OFFLINE | {"ROS_DISTRO": "humble"}
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 or not check, done.stderr
    return done


@pytest.fixture
def checkout(tmp_path):
    """With the `.venv` that Ubuntu would create there."""
    folder = tmp_path / "checkout"
    copy_checkout(folder)
    run(folder, PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", ".venv")
    run(folder, ".venv/bin/python", "-m", "pip", "install", "pip==22.0.2")
    return folder


def test_make_setup_installs_the_package_with_its_dependencies(checkout):
    run(checkout, "make", "setup")
    (metadata,) = checkout.glob(".venv/lib/*/site-packages/armscout-*/METADATA")
    assert "Requires-Dist: mujoco" in metadata.read_text()


def test_the_old_pip_by_itself_fails_and_says_what_to_do(checkout):
    done = run(checkout, ".venv/bin/pip", "install", "--editable", ".", check=False)
    assert done.returncode != 0 and "setuptools 59.6.0" in done.stderr and "upgrade pip" in done.stderr


def test_the_commands_that_need_the_simulator_run(tmp_path):
    def armscout(*arguments):
        return json.loads(run(tmp_path, PYTHON, "-m", "armscout", *arguments, "--json").stdout)

    bag = write(tmp_path / "bag", lock_step(episodes=2)[0])
    armscout("train", "--episodes", 1, "--out", "jaco")
    assert armscout("replay", bag, "--policy", "jaco")["drift"]["windows"] > 0
    armscout("train", "--from-bag", bag, "--out", "taught")
    assert (tmp_path / "taught" / "checkpoint.safetensors").exists()
    assert armscout("eval", "fetch-push", "--episodes", 5)["success_rate"] >= 0.8


def test_the_demo_runs_beside_a_users_own_sim_py(tmp_path):
    (tmp_path / "sim.py").write_text("raise SystemExit('the wrong sim')")
    done = run(
        tmp_path, PYTHON.with_name("armscout"), "demo", "--episodes", 1, "--eval-episodes", 1, "--json"
    )
    assert json.loads(done.stdout)["ros"]
