"""What `scout` shows the live page while it runs."""

import numpy as np
import pytest

from armscout_core.kinematics.poses import HandPose
from rigs.work import WorkCell

pytestmark = pytest.mark.slow


def test_a_fault_is_suspected_before_it_is_diagnosed_and_the_plan_ends_at_the_goal():
    cell = WorkCell("[{kind: encoder_offset, joint: 2, size: 0.2}]", practice_seconds=20)
    insight = cell.controller.insight
    assert cell.run(30, lambda: (insight.share_done() or 0) > 0.9)
    assert ("encoder_offset", 2, pytest.approx(0.2, abs=0.04)) in insight.suspects()
    assert insight.diagnosis() is None

    cell.ready()
    assert insight.suspects() is None and insight.share_done() is None
    assert [(each.kind, each.joint) for each in insight.diagnosis().faults] == [("encoder_offset", 2)]
    assert 1e-5 < np.sqrt(cell.controller.hand_covariance().trace()) < 0.02

    goal = np.array([0.2, -0.4, 0.3])
    cell.send(HandPose(goal), may_stream=False)
    assert cell.run(
        10, lambda: len(path := insight.planned_path()) and np.allclose(path[-1], goal, atol=0.005)
    )
