import numpy as np
import pytest

from armscout_core.robot.velocity_loop import VelocityLoop


def test_its_torque_reaches_the_wanted_velocity_in_one_implicit_step():
    rng, seconds = np.random.default_rng(0), 0.04
    inertia = np.eye(3) + rng.uniform(0, 0.3, (3, 3))  # not symmetric, as with motors of unequal strength
    damping, stiffness, friction = rng.uniform(1, 50, (3, 3))
    position, velocity = rng.normal(size=(2, 5, 3))
    wanted = rng.choice([-1, 1], (5, 3)) * rng.uniform(0.1, 1, (5, 3))
    loop = VelocityLoop(inertia, 1 / seconds, damping, stiffness=stiffness)
    net = (
        loop.torque(wanted, position, velocity, friction) - stiffness * position - friction * np.sign(wanted)
    )
    after = np.linalg.solve(inertia + seconds * np.diag(damping), inertia @ velocity.T + seconds * net.T).T
    assert after == pytest.approx(wanted)
