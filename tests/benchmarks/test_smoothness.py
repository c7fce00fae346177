import numpy as np
import pytest

from armscout.training import rollouts
from benchmarks.smoothness import TorqueLog, roughness
from tests.helpers import new_run


def test_the_figures_of_a_sine():
    """Over whole cycles, A sin(2πft) changes by 4Af each second, and swings 2f times."""
    sine = np.sin(2 * np.pi * 2 * np.arange(0, 60.001, 0.005))
    torques = np.column_stack([8 * sine, 3 * sine])
    assert roughness([torques], np.array([8, 8]), 0.005) == pytest.approx((64, 240), rel=0.01)
    assert roughness([torques[:, 1:]], np.array([8]), 0.005) == pytest.approx((24, 0), rel=0.01)


@pytest.mark.slow
def test_hand_velocities_are_gentler_than_torques_and_the_log_changes_nothing():
    figures = {}
    for actions in ("torque", "hand_velocity"):
        run, unwatched = (new_run(actions=actions, episodes=2, seed=1100) for _ in range(2))
        log = TorqueLog(run)
        assert log.watch(rollouts.train_by_episode(run)) == list(rollouts.train(unwatched))
        figures[actions] = log.figures("training")
    assert all(figures["hand_velocity"][key] < value / 2 for key, value in figures["torque"].items())
