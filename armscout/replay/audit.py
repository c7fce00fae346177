"""What happened in a recording: its timing, its episodes and its stops."""

from typing import Any

import numpy as np

from armscout.bags.episodes import RecordedEpisode, finished_episodes
from armscout.bags.recording import SAME_MOMENT, Recording
from armscout.bags.series import Series
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS
from guard_node.guard import SHUTTING_DOWN

GAP = 2.5  # usual periods
STILL = 0.01  # rad that a joint must travel to have moved
SAME_CLOCK = NANOSECONDS  # between a stamp and its recording
MILLISECOND = NANOSECONDS / 1000
Figures = dict[str, Any]


def joint_states(recording: Recording) -> Figures:
    flaws = {kind: recording.flaws[kind] for kind in ("out_of_order", "repeated", "malformed")}
    return {"topic": recording.topic, "names": recording.all_names} | (_rate(recording.states) or {}) | flaws


def audit(recording: Recording) -> Figures:
    """A part that the bag cannot give is None."""
    episodes = [_episode(recording, each) for each in finished_episodes(recording)]
    travel = np.ptp(recording.position, axis=0)
    has_guard = bool(recording.named("guard"))
    return {
        "torque_request": _rate(recording.requests),
        "torque_applied": _rate(recording.applied),
        "delays_ms": _delays(recording),
        "episodes": episodes,
        "phases": {
            phase: _phase([each for each in episodes if each["phase"] == phase])
            for phase in dict.fromkeys(each["phase"] for each in episodes)
        },
        "unfinished_episodes": len(recording.named("episode_start")) - len(episodes),
        **(_stops(recording) if has_guard else {"stops": None, "brief_brakings": None}),
        "problems": [
            {"time_s": float(recording.seconds(event.stamp)), "event": event.name, "message": event.message}
            for event in recording.events
            if event.is_problem and event.name != "guard"
        ],
        "never_moved": [name for name, span in zip(recording.names, travel, strict=True) if span < STILL],
    }


def _rate(series: Series) -> Figures | None:
    if len(series) < 2:
        return None
    periods = np.diff(series.stamps)
    return {
        "count": len(series),
        "duration_s": float(periods.sum() / NANOSECONDS),
        "rate_hz": float(NANOSECONDS / periods.mean()),
        "gaps": int((periods > GAP * np.median(periods)).sum()),
        "longest_gap_ms": float(periods.max() / MILLISECOND),
    }


def _delays(recording: Recording) -> Figures:
    """As the recorder saw them."""
    states = recording.states
    ages = states.heard - states.stamps
    is_comparable = recording.clock.is_stamped and np.percentile(np.abs(ages), 90) < SAME_CLOCK
    delays = {"stamp_to_recorder": ages if is_comparable else ages[:0]}
    for name, answers in {
        "state_to_request": recording.requests,
        "state_to_torque": recording.applied,
    }.items():
        rows, is_found = states.find(answers.stamps, SAME_MOMENT)
        delays[name] = (answers.heard - states.heard[rows])[is_found][1:]  # the first waits for the guard
    return {name: _spread(each / MILLISECOND) for name, each in delays.items()}


def _spread(values: Array) -> Figures | None:
    if not len(values):
        return None
    return dict(zip(("median", "p99", "max"), np.percentile(values, [50, 99, 100]).tolist(), strict=True))


def _episode(recording: Recording, episode: RecordedEpisode) -> Figures:
    """Success is judged again from the recorded states, beside what the controller reported.

    On a recover task the model does not say where the hand is, so the states cannot judge.
    """
    task, record, stamps = episode.run.task, episode.record, episode.stamps
    goal, success, at_goal = np.array(record.goal), None, np.zeros(0, dtype=bool)
    source = recording.poses if task.has_object else recording.states
    if len(source) and not task.has_practice:
        rows, is_found = source.find(stamps, task.step_ns // 2)
        if task.has_object:
            achieved = recording.poses.values[rows, :3]
        else:
            achieved = np.array([task.arm.kinematics.hand(position) for position in recording.position[rows]])
        at_goal = task.reached(achieved, goal) & is_found
        success = bool(at_goal[-1]) if is_found[-1] else None
    return {
        "phase": record.phase,
        "episode": record.episode,
        "start_s": float(recording.seconds(stamps[0])),
        "steps": record.steps,
        "goal": record.goal,
        "success": success,
        "reported_success": record.success,
        "time_to_goal_s": float((stamps[at_goal.argmax()] - stamps[0]) / NANOSECONDS) if success else None,
    }


def _phase(episodes: list[Figures]) -> Figures:
    times = [each["time_to_goal_s"] for each in episodes if each["success"]]
    return {
        "episodes": len(episodes),
        "successes": len(times),
        "unjudged": sum(each["success"] is None for each in episodes),
        "reported_successes": sum(each["reported_success"] for each in episodes),
        "median_time_to_goal_s": float(np.median(times)) if times else None,
    }


def _stops(recording: Recording) -> Figures:
    """A stop ends the passing of requests until a person enables the guard. A braking ends by itself."""
    stops, brakings, before, was_late = [], 0, dict[str, Any](), False
    for event in (each for each in recording.named("guard") if SHUTTING_DOWN not in each.message):
        mode, is_enabled = event.values.get("mode"), event.values.get("enabled")
        if not is_enabled and (before.get("enabled") or (mode == "halted" and before.get("mode") != mode)):
            stops.append(
                {"time_s": float(recording.seconds(event.stamp)), "mode": str(mode), "reason": event.message}
            )
        brakings += bool(is_enabled and before.get("enabled") and mode == "passing" and was_late)
        was_late, before = event.is_problem, event.values
    return {"stops": stops, "brief_brakings": brakings}
