"""Motion through gears that have play, that stick, or that are too weak."""

from dataclasses import replace

import numpy as np
import pytest

from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.faults import Fault
from armscout_core.scheduler import finish
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Progress
from armscout_motion.tracking.executor import Executor
from sim.plants.assembly import make_plant

pytestmark = pytest.mark.slow
BACKLASH, FIRST = 0.02, np.eye(6)[0]  # rad


def run(plant, executor, seconds, until=lambda: False):
    """Returns the true angles after each period."""
    angles = []
    while len(angles) * plant.task.arm.period < seconds and not until():
        executor.take(plant.state())
        plant.step(executor.command().effort)
        plant.true_hand()  # which follows the backlash
        angles.append(plant.exact_state().position.copy())
    return np.array(angles)


def started(plant, model):
    executor = Executor(plant.task, model)
    run(plant, executor, 0.1)
    return executor


def turn(plant, executor, angles, seconds):
    executor.run(executor.move(plant.task.home + angles))
    return run(plant, executor, seconds)


def test_the_hand_lands_in_one_place_from_either_side_of_a_joints_play(task):
    misses = []
    for play in 0.0, BACKLASH / 2:
        plant = make_plant(task, faults=[Fault(kind="backlash", joint=1, size=BACKLASH)])
        chain = Chain(task.links, deflections=np.outer([0, play], FIRST))
        executor = started(plant, replace(task.nominal_model(), chain=chain))
        for way in 1, -1:
            turn(plant, executor, 0.1 * way * FIRST, 1.2)
            turn(plant, executor, 0 * FIRST, 6)
            misses.append(np.linalg.norm(plant.true_hand() - task.start))
        assert not play or executor.hand() == pytest.approx(plant.true_hand(), abs=0.0005)
    lever = np.hypot(*task.start[:2])
    assert misses == pytest.approx([lever * BACKLASH / 2] * 2 + [0, 0], abs=0.0007)


def test_joints_that_stick_come_to_rest_and_do_not_hunt(task):
    plant = make_plant(task, seed=1000, rough=True)
    executor = started(plant, task.nominal_model())
    angles = turn(plant, executor, np.full(6, 0.2), 20)[400:]
    assert np.abs(angles - executor.destination).max() < 0.001
    assert np.ptp(angles, axis=0).max() < 0.0005


@pytest.mark.parametrize(("friction", "is_weak"), [(7.0, True), (2.0, False)])
def test_a_stall_is_a_change_only_where_the_model_leaves_torque_to_spare(task, friction, is_weak):
    plant, model = make_plant(task, faults=[Fault(kind="friction", joint=1, size=4.5)]), task.nominal_model()
    dynamics = replace(model.dynamics, dry=np.where(FIRST, friction, model.dynamics.dry))
    executor = started(plant, replace(model, dynamics=dynamics))
    turn(plant, executor, 0.3 * FIRST, 3)
    assert (executor.weak_joint, executor.stuck_joint) == ((0, None) if is_weak else (None, 0))


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_plan_or_a_correction_moves_the_hand_against_the_shift(task, is_foreseen):
    plant, goal, shift = make_plant(task), task.start + 0.03, np.array([0.004, 0, -0.005])
    executor = started(plant, task.nominal_model())
    server = MotionServer(executor, task.cell.work_law, task.home)
    server.execute(finish(server.plan(HandPose(goal), Tolerance(0.01), lambda _: shift * is_foreseen)))
    run(plant, executor, 5, lambda: server.progress is Progress.ARRIVED)
    if is_foreseen:
        assert task.arm.chain.hand(executor.destination) + shift == pytest.approx(goal, abs=1e-4)
        run(plant, executor, 2)
    else:
        server.correct(shift)
        run(plant, executor, 5, lambda: server.progress is Progress.ARRIVED)
    assert server.progress is Progress.ARRIVED and np.linalg.norm(plant.true_hand() + shift - goal) < 0.0015
