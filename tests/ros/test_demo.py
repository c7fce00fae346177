import json
import os
import signal

import psutil
import pytest

from armscout_core.learning.run_folder import RunFolder
from rigs.cell import Cell
from rigs.waiting import is_gone, wait_until
from tests.helpers import start_armscout
from tests.ros.test_recording import assert_offers_the_recorded_qos

pytestmark = pytest.mark.lockstep


def demo_under_way(out, *flags):
    demo = start_armscout("demo", "--out", out, *flags)
    wait_until(RunFolder(out).records)
    nodes = psutil.Process(demo.pid).children(recursive=True)
    assert len(nodes) == 3 + ("--record" in flags)
    return demo, nodes


@pytest.mark.parametrize(
    ("episodes", "targets"), [(2, 1), pytest.param(None, 10, marks=pytest.mark.release, id="as shipped")]
)
def test_the_demo_repeats_the_cells_run_and_cleans_up_and_its_bag_replays(
    tmp_path, armscout, episodes, targets
):
    flags = "--eval-episodes", targets, *(["--episodes", episodes] if episodes else [])
    demo, nodes = demo_under_way(tmp_path / "run", *flags, "--record", "bag", "--json")
    out, error = demo.communicate(timeout=480)
    assert demo.returncode == 0, error
    result = json.loads(out)
    assert result["ros"] and result["episodes"] == targets
    assert episodes or (result["success_rate"] >= 0.9 and result["chance_rate"] < 0.7)
    assert f"training: {episodes or 20}/{episodes or 20}" in error
    assert RunFolder(tmp_path / "run").plot.stat().st_size > 10_000
    assert all(map(is_gone, nodes))

    replayed = json.loads(armscout("replay", "bag", "--policy", "run", "--tolerance", 0, "--json")[1])
    assert (replayed["regression"]["episodes"], replayed["regression"]["agreement"]) == (targets, 1)
    assert replayed["audit"]["phases"]["evaluation"]["successes"] == targets * result["success_rate"]
    assert replayed["joint_states"]["gaps"] == 0 and not replayed["warnings"]
    assert_offers_the_recorded_qos(tmp_path / "bag")

    folders = RunFolder(tmp_path / "run"), RunFolder(tmp_path / "cell")
    cell = Cell(
        None, lockstep=True, episodes=episodes, eval_episodes=targets, out=str(folders[1].path)
    ).control()
    assert cell.run(1000, until=lambda: cell.controller.is_ready)
    assert folders[0].checkpoint.read_bytes() == folders[1].checkpoint.read_bytes()
    assert folders[0].records() == folders[1].records() != []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.release
def test_an_interrupted_demo_leaves_no_process(tmp_path, number):
    demo, nodes = demo_under_way(tmp_path / "run")
    os.killpg(demo.pid, number)
    _, error = demo.communicate(timeout=30)
    assert "Traceback" not in error
    if number == signal.SIGKILL:
        wait_until(lambda: all(map(is_gone, nodes)), seconds=15)
    else:
        assert demo.returncode == 130 and all(map(is_gone, nodes))


@pytest.mark.release
def test_a_node_that_dies_ends_the_demo_with_its_name(tmp_path):
    demo, nodes = demo_under_way(tmp_path / "run")
    next(node for node in nodes if "__node:=guard_node" in node.cmdline()).kill()
    _, error = demo.communicate(timeout=30)
    assert demo.returncode == 1 and "guard_node ended" in error
    assert all(map(is_gone, nodes))
