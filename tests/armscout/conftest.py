import json
from types import SimpleNamespace

import pytest

from armscout.analysis.result import Missing
from rigs.bags import lock_step, write


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """20 training and 10 evaluation episodes: their messages, their bag, and the run's folder."""
    folder = tmp_path_factory.mktemp("recorded")
    messages, run = lock_step(eval_episodes=10, out=str(folder / "run"))
    return SimpleNamespace(
        messages=messages, bag=write(folder / "bag", messages), run=run, out=folder / "run"
    )


@pytest.fixture
def replay(armscout):
    def replay(*arguments):
        status, out, error = armscout("replay", *arguments, "--json")
        assert status == 0, error
        return json.loads(out)

    return replay


def _left_out(*_):
    raise Missing("this test does not look at it")


@pytest.fixture
def without_simulator(monkeypatch):
    """Matching the simulator takes half of a replay's time."""
    monkeypatch.setattr("armscout.commands.replay.match_simulator", _left_out)


@pytest.fixture
def without_calibration(monkeypatch):
    """For a test of a replay's audit, limits or policy alone."""
    monkeypatch.setattr("armscout.commands.replay.calibrate_recording", _left_out)


@pytest.fixture
def brief_drift(monkeypatch):
    """The simulator is still matched, but hardly tried out."""
    monkeypatch.setattr("armscout.analysis.matched_simulator.MOST_WINDOWS", 2)
