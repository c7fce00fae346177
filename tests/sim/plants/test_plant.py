import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.errors import InputError
from armscout_core.tasks.registry import load_arm_task
from sim.plants.assembly import make_batch_plant, make_plant
from sim.plants.parts.part import Transmission
from sim.plants.plant import Plant


@pytest.mark.parametrize("locked", [(3, 4, 5, 6), (1, 5), ()])
def test_locked_joints_stay_under_peak_torque_and_the_others_move(locked):
    task = load_arm_task(TaskConfig(locked=locked))
    plant = Plant(task)
    for _ in range(10):
        plant.step(np.full(6, 100.0))
    moved = np.abs(plant.state().position - task.home)
    assert (moved[task.damage.locked] < 1e-4).all() and (moved[task.law.free] > 0.03).all()


def test_zero_torque_floats_the_arm():
    task = load_arm_task(TaskConfig(locked="none"))
    plant = Plant(task)
    plant.model.dof_frictionloss[:] = 0
    for _ in range(100):
        plant.step(np.zeros(6))
    assert plant.state().position == pytest.approx(task.home, abs=1e-6)
    assert np.abs(plant.effort()).max() > 1


def test_a_torque_accelerates_a_joint_by_newtons_law(task):
    plant = Plant(task)
    for _ in range(10):
        plant.step(np.array([8.0, 0, 0, 0, 0, 0]))
    friction, inertia = 2, 4.0  # N·m and kg·m² in the model file; the links add about 5%
    assert plant.state().velocity[0] == pytest.approx((8 - friction) / inertia * 0.2, rel=0.08)


def test_a_transmission_acts_on_every_timestep_between_the_command_and_the_motors(task):
    class Halving(Transmission):
        calls = 0

        def transmit(self, command):
            self.calls += 1
            return command / 2

    geared, plain = Plant(task, parts=[gears := Halving()]), Plant(task)
    geared.step(np.full(6, 8.0))
    plain.step(np.full(6, 4.0))
    assert np.array_equal(geared.state().velocity, plain.state().velocity) and plain.state().velocity[0] > 0
    assert gears.calls == round(task.arm.period / plain.model.opt.timestep) > 1


@pytest.mark.parametrize("name", ["fetch-push", "fetch-pick-and-place"])
def test_one_fetch_moves_exactly_as_a_cell_of_a_batch(name):
    task, rng = load_arm_task(TaskConfig(task=name)), np.random.default_rng(0)
    one, batch = make_plant(task), make_batch_plant(task, 1)
    one.place_object(np.random.default_rng(1))
    batch.place_objects(np.random.default_rng(1))
    for torque in rng.uniform(-50, 50, (10, len(task.home))):
        one.step(torque)
        batch.step(torque[None])
    ours, theirs = one.state(), batch.state()
    assert np.array_equal(ours.position, theirs.position[0]) and np.abs(ours.velocity).max() > 0.1
    assert np.array_equal(ours.tracked.velocity, theirs.tracked.velocity[0])


def test_a_seized_joint_of_the_fetch_stays_and_its_fingers_cannot_seize():
    plant = make_plant(task := load_arm_task(TaskConfig(task="fetch-reach")))
    plant.seize([1])
    for _ in range(25):
        plant.step(np.full(len(task.home), 100.0))
    moved = np.abs(plant.state().position - task.home)
    assert moved[1] < 1e-3 and moved[0] > 0.1
    with pytest.raises(InputError, match="only the arm's joints, 1 to 7"):
        plant.seize([7])
