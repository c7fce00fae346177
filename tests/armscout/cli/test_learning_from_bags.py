import json

import numpy as np
import pytest

from armscout_core.learning.checkpoint import load_checkpoint
from rigs.bags import Event, lock_step, swinging, write
from tests.helpers import assert_refused

pytestmark = pytest.mark.xdist_group("recorded")


@pytest.fixture
def learn(armscout):
    def learn(*arguments):
        status, out, error = armscout(
            "train", "--agent", "emuq", "--from-bag", *arguments, "--out", "run", "--json"
        )
        assert status == 0, error
        return json.loads(out)

    return learn


def score(armscout):
    return json.loads(armscout("eval", "run", "--episodes", 30, "--json")[1])["success_rate"]


@pytest.mark.release
def test_a_bag_gives_the_posterior_that_was_learned_live(recorded, learn, tmp_path):
    learn(recorded.bag, "--episodes", 20, "--seed", 0)
    live, offline = load_checkpoint(recorded.out), load_checkpoint(tmp_path / "run")
    assert offline.metadata.progress == live.metadata.progress
    for name in live.tensors.keys() - {"weights"}:
        assert np.allclose(offline.tensors[name], live.tensors[name], rtol=0, atol=1e-9), name


@pytest.mark.release
def test_bags_add_up_and_learning_goes_on_from_them(recorded, learn, armscout, tmp_path):
    other = write(tmp_path / "other", lock_step(agent="random", episodes=2, seed=1)[0], "SQLITE3")
    result = learn(recorded.bag, other)
    assert (result["episodes"], result["seed"]) == (32, 2)  # neither bag has seen this seed's targets
    assert score(armscout) >= 0.95
    assert armscout("train", "--resume", "--episodes", 33, "--out", "run")[0] == 0
    _, live = lock_step(checkpoint="run", learn=True, episodes=1)
    assert (
        len(live.agent.memory)
        > len(load_checkpoint(tmp_path / "run").tensors["memory.state"])
        > result["steps"]
    )


@pytest.mark.release
def test_states_and_requests_alone_are_enough(recorded, learn, armscout, tmp_path):
    bag = write(tmp_path / "bag", [each for each in recorded.messages if not isinstance(each, Event)])
    assert learn(bag)["locked"] == [3, 4, 5, 6]
    assert score(armscout) >= 0.95


def test_what_cannot_be_learned_from_is_refused_and_leaves_no_run(recorded, armscout, tmp_path):
    def train(*arguments):
        return armscout("train", "--out", "run", "--from-bag", *arguments)

    assert_refused(train(write(tmp_path / "bare", swinging())), "bare", "no torque_request")
    assert_refused(train(recorded.bag, "--locked", "4,5,6"), "recorded with locked [3, 4, 5, 6]")
    assert_refused(train(recorded.bag, "--agent", "rffq"), "only emuq")
    assert_refused(train(recorded.bag, recorded.bag), "twice")
    assert_refused(train(recorded.bag, "--resume"), "--resume")
    replayed = [Event("/sim/events", 1, "replay"), *recorded.messages[:3000]]
    assert_refused(train(write(tmp_path / "replayed", replayed)), "recording of a replay")
    assert not (tmp_path / "run").exists()
