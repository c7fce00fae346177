import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.helpers import ROOT, assert_refused


def test_rosdep_is_told_of_the_bag_plugin_and_rviz():
    needed = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    assert {"rosbag2_storage_mcap", "rviz2"} <= needed


@pytest.mark.release
def test_a_mujoco_without_batches_trains_the_jaco_and_refuses_to_train_fetch(tmp_path):
    script = "import sys; sys.modules['mujoco.batch'] = None; from armscout.cli import main; main()"

    def armscout(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    status, _, error = armscout("train", "--episodes", "1", "--out", "run")
    assert status == 0, error
    assert_refused(
        armscout("train", "--task", "fetch-push", "--out", "fetch"), "fetch-push needs MuJoCo 3.17"
    )
