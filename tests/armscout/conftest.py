import json
from types import SimpleNamespace

import pytest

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
