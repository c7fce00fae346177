"""An agent may act on every control period. tests/ros/test_nodes.py has the same through ROS."""

import numpy as np
import pytest

from armscout.training import rollouts
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings
from armscout_core.learning.plan import open_run
from tests.period_agent import AGENTS


@pytest.mark.parametrize(
    ("task", "periods", "most"), [("jaco-reach", 50, 8), ("jaco-reach-weak", 50, 3), ("fetch-push", 5, 20)]
)
def test_it_sees_what_the_law_made_of_its_last_request(task, periods, most):
    (record,) = rollouts.train(open_run(AGENTS, load_task, Settings({"task": task, "steps": 5})))
    assert record.agent == pytest.approx({"periods": periods, "error_on_joint_1": 0, "most_on_joint_2": most})


def test_its_own_model_can_be_changed_without_changing_the_tasks(task):
    own = task.arm.new_model()
    own.model.body_pos[1, 2] += 0.1
    assert own.hand(task.home) - task.arm.kinematics.hand(task.home) == pytest.approx(np.array([0, 0, 0.1]))
