import pytest

from armscout_motion.timing.dynamic_limits import FULL, DynamicLimits
from armscout_motion.validity.checker import StateValidityChecker
from armscout_motion.validity.scene import PlanningScene
from rigs.true_arm import TrueArm
from rigs.work import WorkCell
from sim.plants.assembly import make_plant
from tests.helpers import recover_task


@pytest.fixture(scope="package")
def task():
    return recover_task()


@pytest.fixture(scope="package")
def checker(task):
    """For a healthy Jaco at work."""
    law = task.cell.work_law
    return StateValidityChecker(PlanningScene(task), task.nominal_model(), law)


@pytest.fixture(scope="package")
def limits(task):
    return DynamicLimits(task.nominal_model(), task.cell.work_law, task.scale, FULL)


@pytest.fixture(scope="package")
def truth(task):
    return TrueArm(make_plant(task))


@pytest.fixture
def smooth(trained_once):
    """Gives a cell whose arm has only these faults, so that its model is good to a mm or two."""

    def cell(faults):
        settings = {"sensing": "tracker", "practice_seconds": 30, "faults": faults, "rough": False}
        run = trained_once(task="jaco-recover", **settings)
        return WorkCell(faults, checkpoint=str(run), rough=False).ready()

    return cell
