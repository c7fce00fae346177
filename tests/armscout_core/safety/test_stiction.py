import numpy as np
import pytest

from armscout.drafting.command import draft
from armscout_core.config.run_config import TaskConfig
from armscout_core.tasks.registry import load_arm_task, task_from_arguments
from benchmarks.arms import MODELS
from sim.envs.guarding import LimitedPlant
from sim.plants.assembly import make_plant

ELBOW = 2


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    draft(MODELS["desk"], path := tmp_path_factory.mktemp("desk") / "arm.yaml", None, None)
    return task_from_arguments(task="recover", robot=str(path))


def started(task, seed, rough):
    arm = LimitedPlant(make_plant(task, 0, [], seed, (), rough))
    arm.begin()
    return arm


@pytest.mark.parametrize("driver", [None, "kinova"])
def test_the_jaco_needs_no_allowance(driver):
    assert not load_arm_task(TaskConfig(task="jaco-recover"), driver).law.stiction.most.any()


@pytest.mark.slow
def test_a_light_joint_whose_friction_outweighs_its_gain_moves_at_the_speed_that_a_plan_expects(light):
    law, arm, friction = light.law, started(light, 0, rough=False), 1.2
    assert law.response.gain[ELBOW] * law.speed.most[ELBOW] < friction
    arm.plant.physics.friction[ELBOW] = friction
    arm.plant.physics.refresh()
    speeds = []
    for _ in range(50):
        request = law.hold(law.home, arm.state).effort
        request[ELBOW] = law.torque.most[ELBOW]
        arm.step(request)
        speeds.append(arm.plant.exact_state().velocity[ELBOW])
    allowed = law.allowed_velocities(arm.state.position)[1]
    expected = law.stiction.steady_speed(allowed, np.full(3, friction), law.response.gain)[ELBOW]
    assert np.mean(speeds[10:]) == pytest.approx(expected, rel=0.25) and expected > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("rough", [False, True])
def test_full_torque_keeps_a_light_arm_within_the_margins_of_its_speed_and_range(light, rough):
    law, arm, rng = light.law, started(light, 1, rough), np.random.default_rng(1)
    for _ in range(8):
        request = rng.choice([-1, 1], 3) * law.torque.most
        for _ in range(rng.choice([10, 200])):
            arm.step(request)
            state = arm.plant.exact_state()
            assert (np.abs(state.velocity) < 1.25 * law.speed.most).all()
            assert law.range.excess(state.position).max() < 0.04
