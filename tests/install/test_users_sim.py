"""A user's own module named `sim` beside their script, which Python finds before our package of that name."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.release
SCRIPT = """
import gymnasium, armscout
{theirs}
for name in ("JacoReach", "FetchReach", "Chain"):
    gymnasium.make(f"armscout/{{name}}-v0").reset(seed=0)
print(armscout.evaluate(armscout.train(episodes=1), episodes=1).episodes)
{theirs}
"""


def run_in(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("file", "module"), [("sim.py", "sim"), ("sim/envs.py", "sim.envs")])
def test_both_theirs_and_ours_work(tmp_path, file, module):
    if "/" in file:
        (tmp_path / "sim").mkdir()
        (tmp_path / "sim" / "__init__.py").touch()
    (tmp_path / file).write_text("OWNER = 'theirs'")
    (tmp_path / "mine.py").write_text(SCRIPT.format(theirs=f"from {module} import OWNER; print(OWNER)"))
    assert run_in(tmp_path, "mine.py").split() == ["theirs", "1", "theirs"]


def test_their_script_may_itself_be_sim_py(tmp_path):
    (tmp_path / "sim.py").write_text(SCRIPT.format(theirs=""))
    assert run_in(tmp_path, "sim.py").split() == ["1"]
    scored = run_in(tmp_path, "-m", "armscout", "train", "--episodes", "1", "--out", "run", "--json")
    assert json.loads(scored)["episodes"] == 1
