"""A stand-in behind the guard meets something that no profile lists. The forces are MuJoCo's own."""

import mujoco
import numpy as np

from armscout_core.config.run_config import TaskConfig
from armscout_core.description.scenery import EVERY_LAYER, TABLE
from armscout_core.tasks.registry import load_arm_task
from rigs.cell import MOST_FRICTION, SLOWEST, Cell
from rigs.profiles import corrected_profile
from sim.plants.fault_list import draw_fault
from sim.plants.parts.part import Part
from sim.standin.arm import TIMESTEP

BALL, RADIUS = "ball", 0.04  # its name in the model, and m
SPAN = 0.1  # s over which a force is averaged
PAUSE = 0.1  # s without force that end a touch
AFTERWARDS = 3.0  # s for which the requests go on after the first touch
DYNAMICS = ["seized", "weak", "strong", "friction", "torque_bias", "payload"]
DRIVERS = ["kinova", "ros2_control", "ada", "joint_state"]


class Ball(Part):
    """A fixed ball, which is far away until it is moved by `mocap_pos`."""

    def build(self, spec):
        body = spec.worldbody.add_body(name=BALL, pos=[0, 0, 9], mocap=True)
        shape = {"type": mujoco.mjtGeom.mjGEOM_SPHERE, "size": [RADIUS, 0, 0]}
        body.add_geom(name=BALL, contype=EVERY_LAYER, conaffinity=EVERY_LAYER, **shape)


def cell_with_a_ball(task, seed, folder, **standin):
    """Checked and enabled, with the ball far away. A seed draws the driver, its feedback, and the arm."""
    driver, rng = DRIVERS[seed % len(DRIVERS)], np.random.default_rng([seed, 1])
    if task == "jaco-reach":  # the others' arms have a spread of their own
        scales = 2 ** rng.uniform(-1, np.log2([2, MOST_FRICTION]))
        standin |= dict(zip(("mass_scale", "friction_scale"), scales, strict=True))
    standin |= SLOWEST if rng.random() < 0.5 else {}
    return Cell(
        driver, "none", corrected_profile(folder, driver), seed, task, extras=[Ball()], **standin
    ).enabled()


def record_forces(cell, geom):
    """A list that gets the N between the arm and `geom` at each timestep."""
    plant, forces, force = cell.standin.plant, [], np.zeros(6)
    model, data, advance = plant.model, plant.data, plant.advance
    is_arm, other = model.body_rootid[model.geom_bodyid] == 1, model.geom(geom).id

    def stepwise(torque, timesteps):
        for _ in range(timesteps):
            advance(torque, 1)
            total = np.zeros(3)
            for index, geoms in enumerate(data.contact.geom):
                if other in geoms and is_arm[geoms].any():
                    mujoco.mj_contactForce(model, data, index, force)
                    total += force[:3] @ data.contact.frame[index].reshape(3, 3)
            forces.append(float(np.linalg.norm(total)))

    plant.advance = stepwise
    return forces


def outcome(cell, forces, seconds):
    """Runs until well after the first touch. A touch lasts until the force has stayed away for `PAUSE`."""
    cell.run(seconds, until=lambda: any(forces[-8:]))
    cell.run(AFTERWARDS)
    touching = np.flatnonzero(forces) * TIMESTEP
    touches = np.split(touching, np.flatnonzero(np.diff(touching) > PAUSE) + 1) if len(touching) else []
    span = round(SPAN / TIMESTEP)
    return {
        "touches": len(touches),
        "force_n": round(float(np.convolve(forces, np.ones(span) / span).max()), 1),
        "seconds": round(float(max((each[-1] - each[0] + TIMESTEP for each in touches), default=0)), 3),
        "stopped": int(not cell.guard.passes_requests),
    }


def into_a_ball(task, speed, seed, folder):
    """Joint 1 or 2 follows a ramp that takes the hand through the ball at `speed` m/s, or at top speed."""
    cell, rng = cell_with_a_ball(task, seed, folder), np.random.default_rng([seed, 2])
    law, kinematics = cell.guard.law, cell.law.arm.kinematics
    joint, sign, angle = [(0, 1, 0.75), (1, 1, 0.4)][rng.integers(2)]
    way, start, began = sign * np.eye(6)[joint], cell.guard.joint_state.position, cell.now
    model, data, aside = cell.plant.model, cell.plant.data, rng.uniform(-0.02, 0.02, 3)
    for further in np.arange(0, 0.3, 0.05):  # until the ball is clear of the arm as it stands
        data.mocap_pos[0] = kinematics.hand(start + (angle + further) * way) + aside
        mujoco.mj_fwdPosition(model, data)
        if not data.ncon:
            break
    rate = speed / np.linalg.norm(kinematics.watched_points(start)[1][0] @ way)  # rad/s
    cell.policy = lambda state: law.hold(start + way * rate * (cell.now - began), state).effort
    return cell, outcome(cell, record_forces(cell, BALL), 20)


def onto_the_table(task, seed, folder):
    """An encoder is off, so that the table is higher than the model has it. The hand is told to sink.

    On `jaco-push` the task's servo does that. On `jaco-recover` it is a plain loop on the hand's velocity.
    """
    size = np.radians(np.random.default_rng([seed, 2]).uniform(5, 15))
    cell = cell_with_a_ball(task, seed, folder, faults=f"[{{kind: encoder_offset, joint: 2, size: {size}}}]")
    pushing, law = load_arm_task(TaskConfig(task="jaco-push"), cell.driver), cell.guard.law
    forces, above = (
        record_forces(cell, TABLE),
        pushing.actions._servo.configuration_at(pushing.centre + np.array([0, 0, 0.22])),
    )
    if task == "jaco-push":
        cell.standin.plant.data.qpos[-7] = 0.5  # the block is out of the way
    cell.policy = lambda state: law.hold(above, state).effort
    cell.run(6)
    assert not any(forces) and cell.guard.passes_requests
    began, drive = cell.now, pushing.actions.new_drive()
    drive.decide(np.array([0, 0, -1.0]), cell.guard.joint_state)

    def plain_loop(state):
        share = 0.08 * (cell.now - began) / (0.22 - 0.015)
        return law.hold(above + share * (pushing.home - above), state)

    command = drive.command if task == "jaco-push" else plain_loop
    cell.policy = lambda state: command(state).effort
    return cell, outcome(cell, forces, 10) | {"servo_noticed": int(bool(pushing.actions.problem))}


def under_random_torques(task, seconds, seed, folder):
    """Nothing is in the way. On `jaco-recover`, two faults of the dynamics strike in mid-run."""
    cell, rng = cell_with_a_ball(task, seed, folder), np.random.default_rng([seed, 2])
    law, plant, (request, change_at) = cell.law, cell.standin.plant, np.zeros((2, 6))
    for name in rng.choice(DYNAMICS, 2, replace=False).tolist() if task == "jaco-recover" else []:
        fault = draw_fault(name, int(rng.integers(6)), plant.task, rng)
        plant.injector.add([fault.model_copy(update={"at": rng.uniform(0, seconds / 2)})])

    def policy(state):
        changes = change_at <= cell.now
        request[changes] = law.torque.clip(rng.uniform(-1.5, 1.5, 6) * law.torque.most)[changes]
        change_at[changes] = cell.now + 2 ** rng.uniform(-4, 1.5, changes.sum())
        return law.sustained(request, state)  # which keeps to the task's range, well clear of the table

    cell.policy = policy
    touched = cell.run(seconds, until=lambda: plant.data.ncon > 0)
    return {"touched": int(touched), "stopped": int(cell.guard.reason.startswith("contact"))}
