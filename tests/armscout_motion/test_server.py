"""The motion server by itself: a model, a simulated arm and the safety law, and no calibration."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.faults import Diagnosis, Fault
from armscout_core.scheduler import finish
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Progress
from sim.plants.assembly import make_plant
from tests.helpers import ROOT

GOAL = HandPose(np.array([0.3, -0.4, 0.3]))


def move(task, plant, model):
    """Returns each reference, and the state that it answered."""
    server = MotionServer.of(task, model, plant.state())
    server.execute(finish(server.plan(GOAL, Tolerance(0.01))))
    torque, steps = np.zeros(6), []
    while server.progress is Progress.UNDER_WAY and len(steps) < 500:
        state = plant.state()
        torque = task.cell.work_law.limit(server.step(state).effort, state, torque, task.arm.period)
        steps.append((server._executor.controller.reference()[0], state))
        plant.step(torque)
    assert server.progress is Progress.ARRIVED
    return steps


def test_it_moves_a_healthy_arm_by_the_nominal_model(task):
    plant = make_plant(task)
    steps = move(task, plant, task.nominal_model())
    assert np.linalg.norm(plant.true_hand() - GOAL.position) < 0.003
    assert max(np.abs(reference - state.position).max() for reference, state in steps) < 0.03


@pytest.mark.slow
def test_it_moves_a_damaged_arm_by_a_stored_model(task):
    plant = make_plant(task, faults=[Fault(kind="encoder_offset", joint=2, size=0.15)])
    stored = replace(task.nominal_model(), chain=Chain(task.links, plant.frame_corrections)).tensors()
    move(task, plant, CalibratedModel.restored(stored, task.links, task.law.is_free))
    assert np.linalg.norm(plant.true_hand() - GOAL.position) < 0.003
    assert np.linalg.norm(task.arm.kinematics.hand(plant.state().position) - GOAL.position) > 0.03


def test_it_refuses_a_model_that_is_not_to_be_trusted(task):
    model = replace(task.nominal_model(), diagnosis=Diagnosis(problem="it misses its measurements"))
    with pytest.raises(InputError, match="not to be trusted: it misses its measurements"):
        MotionServer.of(task, model, make_plant(task).state())


@pytest.mark.slow
def test_a_practice_needs_no_ompl_and_the_server_no_calibration():
    script = (
        "import sys, armscout_motion.near_home; assert 'ompl' not in sys.modules;"
        "import armscout_motion.server; assert 'armscout_calibration' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
