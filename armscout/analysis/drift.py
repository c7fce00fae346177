"""How far MuJoCo strays from the recorded motion, when it is given the recorded torques."""

import numpy as np

from armscout.analysis.result import Figures, Missing, require_real_motion
from armscout.recordings.recording import Recording
from armscout.recordings.series import Series
from armscout.simulator import sim
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.robot.stillness import MOVING
from armscout_core.tasks.arm_task import ArmTask

HORIZONS = (0.2, 0.6, 1.0)  # s
MAX_WINDOWS = 200


def drift(recording: Recording, task: ArmTask | None) -> Figures:
    """Of the nominal model."""
    if not len(recording.applied):
        raise Missing("the bag has no torque_applied to run in the simulator")
    require_real_motion(recording)
    if task is None:
        raise Missing("the bag has no run event that names its task; give a --policy for that task")
    # A recover task's plant is an arm drawn at random, and not the model.
    plant = sim.Plant(task) if task.practice else sim.make_plant(task)
    return drift_of(recording, task, plant, recording.applied, recording.is_under(task), MAX_WINDOWS)


def drift_of(
    recording: Recording, task: ArmTask, plant: sim.Plant, torques: Series, is_wanted: Array, most: int
) -> Figures:
    """Up to `most` windows start from the wanted states. Errors are root mean squares over the windows."""
    ticks = [round(horizon * task.arm.profile.control_rate) for horizon in HORIZONS]
    edges = np.arange(ticks[-1] + 1) * task.arm.period_ns
    states, errors, motions = recording.states, [], []
    starts = _window_starts(recording, task, torques, is_wanted, edges[-1])
    for row in starts[:: len(starts) // most + 1]:
        state = recording.state(row, task)
        if not task.can_observe(state):
            continue
        plant.place(state)
        if (latency := plant.latency) and latency.timesteps:
            earlier = np.linspace(-latency.seconds * NANOSECONDS, 0, latency.timesteps + 1).astype(np.int64)
            latency.presend(_mean_torques(torques, state.stamp + earlier))
        path, start = [], plant.exact_state().position
        for torque in _mean_torques(torques, state.stamp + edges):
            plant.step(torque)
            path.append(plant.exact_state().position - start)
        window = slice(row, np.searchsorted(states.stamps, state.stamp + edges[-1]) + 1)
        moved = np.unwrap(recording.position[window], axis=0) - state.position
        motion = np.array(
            [np.interp(edges[ticks], states.stamps[window] - state.stamp, joint) for joint in moved.T]
        )
        motions.append(motion)
        errors.append(np.array(path)[np.array(ticks) - 1].T - motion)
    if not errors:
        needs = "states, torques and object poses" if task.scene else "states and torques"
        raise Missing(f"the bag has no second of motion with unbroken {needs}")
    error, motion = (np.sqrt(np.mean(np.square(each), axis=0)) for each in (errors, motions))
    joints = [
        {"joint": recording.names[joint], "error": error[joint].tolist(), "motion": motion[joint].tolist()}
        for joint in task.law.free
    ]
    return {"windows": len(errors), "horizons_s": list(HORIZONS), "joints": joints}


def _window_starts(
    recording: Recording, task: ArmTask, torques: Series, is_wanted: Array, length: int
) -> Array:
    """The states that begin `length` ns of being driven."""
    stamps, timeout = recording.states.stamps, task.arm.profile.safety.state_timeout * NANOSECONDS
    rows, has_torque = torques.find(stamps, round(timeout))
    is_sound = has_torque & is_wanted & recording.is_in_mode("passing", "holding")
    is_sound &= np.append(np.diff(stamps), 0) <= timeout
    breaks = np.cumsum(np.append(0, ~is_sound))
    ends = np.searchsorted(stamps, stamps + length)
    is_whole = (ends < len(stamps)) & (breaks[np.minimum(ends + 1, len(stamps))] == breaks[:-1])
    is_pushed = np.abs(torques.values[rows][:, task.law.free]) > 0.1 * task.law.torque.most[task.law.free]
    is_active = is_pushed.any(axis=1) | (np.abs(recording.velocity) > MOVING).any(axis=1)
    return np.flatnonzero(is_whole & is_active)


def _mean_torques(applied: Series, edges: Array) -> Array:
    """Between each two `edges`, because a driver's rate need not be the simulator's."""
    times = np.union1d(edges, applied.stamps[slice(*np.searchsorted(applied.stamps, edges[[0, -1]]))])
    held = applied.values[np.maximum(np.searchsorted(applied.stamps, times[:-1], side="right") - 1, 0)]
    impulses = np.add.reduceat(held * np.diff(times)[:, None], np.searchsorted(times, edges[:-1]))
    return np.asarray(impulses / np.diff(edges)[:, None])
