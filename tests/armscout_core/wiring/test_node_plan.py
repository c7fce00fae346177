"""What a controller refuses before it starts."""

import pytest

import armscout
from armscout.training.agents import AGENTS
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.wiring.node_plan import plan_node


@pytest.mark.slow
def test_a_geometry_that_nothing_checks_needs_the_users_word_on_a_driver(tmp_path):
    armscout.train(task="jaco-recover", sensing="tracker", practice_seconds=30, out=tmp_path)
    given = {
        "task": "jaco-push",
        "checkpoint": "jaco-push",
        "self_model": str(tmp_path),
        "driver": "ros2_control",
    }
    with pytest.raises(InputError, match="set same_arm to true"):
        plan_node(AGENTS, Settings(given))
    assert plan_node(AGENTS, Settings(given | {"same_arm": True})).run.config.self_model
