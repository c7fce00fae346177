import pytest

from armscout_motion.timing.dynamic_limits import FULL, DynamicLimits
from armscout_motion.validity.checker import StateValidityChecker
from armscout_motion.validity.scene import PlanningScene
from rigs.true_arm import TrueArm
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
