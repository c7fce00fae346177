import json
import shutil

import pytest

from tests.helpers import ROOT, start_armscout

pytestmark = [pytest.mark.lockstep, pytest.mark.release]
DEMO = "demo", "--task", "precise.yaml", "--agent", "linear:Linear", "--episodes", 1, "--eval-episodes", 1


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "docs/examples/own_task", tmp_path / "own")


def test_the_nodes_play_a_users_task_with_their_agent(folder, armscout):
    demo = start_armscout(*DEMO, "--gain", 3, "--out", "run", "--record", "--json", cwd=folder)
    out, error = demo.communicate(timeout=480)
    assert demo.returncode == 0, error
    assert json.loads(out).items() >= {"ros": True, "agent": "linear:Linear", "training_episodes": 1}.items()
    assert "gain: 3.0" in (folder / "run/config.yaml").read_text()

    (folder / "precise.yaml").unlink()
    replayed = json.loads(armscout("replay", folder / "run/bag", "--json")[1])
    assert len(replayed["audit"]["episodes"]) == 2 and not replayed["warnings"]


@pytest.mark.parametrize("statement", ["return self.random_action()", "self.gain = config.gain"])
def test_an_error_in_their_agent_ends_the_node_with_their_line(folder, statement):
    before, _, after = (folder / "linear.py").read_text().partition(statement)
    (folder / "linear.py").write_text(f"{before}1 / 0; {statement}{after}")
    demo = start_armscout(*DEMO, "--out", "run", cwd=folder)
    error = demo.communicate(timeout=480)[1]
    assert demo.returncode and f"linear.py, line {len(before.splitlines())}: ZeroDivisionError" in error
    assert "Traceback" not in error + (folder / "run/logs/emuq_node.log").read_text()
