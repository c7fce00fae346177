"""What a lab would record: a stand-in that a plain position controller takes from pose to pose."""

import numpy as np

from armscout_core.description.model import HAND
from armscout_core.tasks.registry import task_from_arguments
from rigs.bags import EPOCH, NAMES, Joints, Place
from sim.plants.fault_list import as_text, draw_fault, joints_for
from sim.plants.hand_sensor import HandSignal
from sim.standin.arm import TIMESTEP, Standin
from sim.standin.config import StandinConfig

HAND_TOPIC = "/camera/hand"
SPREAD = np.array([0.9, 0.45, 0.45, 0.9, 0.9, 0.9])  # rad either side of home
SPEED, PAUSE = 0.35, 0.4  # rad/s of the joint that goes furthest, on average; s at each pose
STIFFNESS, DAMPING, INTEGRAL = 60, 13, 60  # for each kg·m²
MOTION_STREAM = 11


def one_fault(name, seed):
    """`name` is one of the nine that `random:N` draws from."""
    task, rng = task_from_arguments(task="jaco-recover"), np.random.default_rng([seed, MOTION_STREAM, 1])
    return draw_fault(name, int(rng.choice(joints_for(name, task))), task, rng)


def other_build(seed):
    """Stand-in settings for a healthy arm whose masses and friction are not the model's."""
    rng = np.random.default_rng([seed, MOTION_STREAM, 2])
    return {"mass_scale": rng.uniform(0.8, 1.8), "friction_scale": rng.uniform(0.6, 1.6)}


def leaning(seed, seconds=(3, 25)):
    """Somebody leans on the hand with 3 to 12 N, for a time between those `seconds`."""
    rng = np.random.default_rng([seed, MOTION_STREAM, 3])
    start, length, direction = rng.uniform(5, 30), rng.uniform(*seconds), rng.standard_normal(3)
    force = rng.uniform(3, 12) * direction / np.linalg.norm(direction)
    return lambda now: force * (start <= now < start + length)


def ordinary_motion(
    faults=(),
    seed=0,
    seconds=60,
    *,
    applied=True,
    currents=False,
    spread=SPREAD,
    push=None,
    tour=0,
    **standin,
):
    """The bag's messages. `push` gives the force (3,) in N on the hand at each time in s.

    Another `tour` takes the same arm through other poses.
    The efforts are those of torque sensors, or with `currents` what the motors' currents would say.
    The controller is told which motors are reversed, as one that works at all must be.
    """
    given = {"driver": "joint_state", "task": "jaco-recover", "faults": as_text(list(faults)), "seed": seed}
    arm = Standin(StandinConfig(**given | standin), 0.0, seed)
    plant, rng = arm.plant, np.random.default_rng([seed, MOTION_STREAM, 0, tour])
    task, sensor = plant.task, HandSignal(plant, "tracker", rng)
    inertia, limits = np.diag(task.arm.kinematics.mass_matrix(task.home)), task.arm.peak_torque
    gains = plant.model.actuator_gainprm[: len(limits), 0]
    reference, summed, last, messages = _reference(task.home, spread, seconds, rng), 0.0, 0.0, []
    for now in np.arange(0, seconds, TIMESTEP):
        if push:
            plant.data.xfrc_applied[plant.model.site(HAND).bodyid, :3] = push(now)
        heard = EPOCH + round(now * 1e9)
        for reading in arm.readings(now):
            stamp, rows = EPOCH + round(reading.time * 1e9), [reading.names.index(name) for name in NAMES]
            position, velocity = np.array([reading.position, reading.velocity])[:, rows]
            wanted, speed = reference(now)
            error = np.angle(np.exp(1j * (wanted - position)))
            summed, last = np.clip(summed + error * (now - last), -0.02, 0.02), now
            pull = STIFFNESS * error + DAMPING * (speed - velocity) + INTEGRAL * summed
            torque = np.sign(gains) * np.clip(inertia * pull, -limits, limits)
            arm.command(torque, now)
            efforts = np.array(reading.effort)
            efforts[rows] /= gains if currents else 1
            columns = reading.names, reading.position, reading.velocity, efforts
            messages.append(Joints("/joint_states", heard, stamp, *columns))
            messages += [Joints("/torque_applied", heard, stamp, NAMES, effort=torque)] * applied
            if seen := sensor.read(heard):
                messages.append(Place(HAND_TOPIC, heard, heard, seen.values))
    return messages


def _reference(home, spread, seconds, rng):
    """Half a cosine from each pose to the next."""
    poses, starts, lengths = [home], [PAUSE], []
    while starts[-1] < seconds:
        poses.append(home + rng.uniform(-spread, spread))
        lengths.append(max(np.abs(poses[-1] - poses[-2]).max() / SPEED, 1))
        starts.append(starts[-1] + lengths[-1] + PAUSE)

    def at(now):
        leg = max(np.searchsorted(starts, now, side="right") - 1, 0)
        phase, way = np.pi * np.clip((now - starts[leg]) / lengths[leg], 0, 1), poses[leg + 1] - poses[leg]
        return poses[leg] + way * (1 - np.cos(phase)) / 2, way * np.pi / lengths[leg] * np.sin(phase) / 2

    return at
