"""What the setting `dynamics` does to each simulated arm."""

import numpy as np
import pytest

from armscout.training.tasks import make_env
from armscout_core.config.run_config import RunConfig
from armscout_core.description.dynamics_file import load_dynamics
from armscout_core.errors import InputError
from sim.standin.arm import Standin
from sim.standin.config import StandinConfig
from tests.helpers import recover_task

DYNAMICS = "{mass: 2, delay: 0.04, joints: {1: {inertia: 1.5, friction: 1, damping: 0, gain: 0.5}}}"
PLANTS = {
    "reach": lambda: make_env(RunConfig(dynamics=DYNAMICS)).plant,
    "recover": lambda: make_env(RunConfig(task="jaco-recover", faults="none", dynamics=DYNAMICS)).plant,
    "stand-in": lambda: (
        Standin(StandinConfig(dynamics=DYNAMICS, feedback_delay=0, feedback_jitter=0), 0.0, 0).plant
    ),
}


@pytest.mark.parametrize("kind", PLANTS)
def test_a_joint_answers_late_by_its_gain_friction_and_inertia(kind):
    plant, task = PLANTS[kind](), recover_task()
    model, speeds = task.arm.kinematics, []
    for _ in range(20):
        plant.advance(np.array([6.0, 0, 0, 0, 0, 0]), round(0.01 / plant.model.opt.timestep))
        speeds.append(plant.exact_state().velocity[0])
    links = model.mass_matrix(task.home)[0, 0] - 4  # less the model's rotor
    assert np.abs(speeds[:4]).max() < 1e-4 < speeds[4]
    assert speeds[-1] == pytest.approx(0.16 * (0.5 * 6 - 1) / (1.5 + 2 * links), rel=0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{joints: {9: {gain: 1}}}", "9"),
        ("{joints: {1: {gain: 2}, j2n6s300_joint_1: {gain: 3}}}", "twice"),
        ("{delay: 40}", "delay"),
        ("{joints: {1: {fiction: 2}}}", "fiction"),
        ("nothing.yaml", "nothing.yaml"),
    ],
)
def test_a_bad_one_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_dynamics(text, recover_task().arm.profile)
