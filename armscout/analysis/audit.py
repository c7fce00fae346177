"""What happened in a recording: its episodes, its goals and its stops."""

import numpy as np

from armscout.analysis import timing
from armscout.analysis.result import Figures
from armscout.recordings.episodes import RecordedEpisode, finished_episodes
from armscout.recordings.recording import Recording
from armscout_core.robot.joints import NANOSECONDS
from guard_node.guard import SHUTTING_DOWN

STILL = 0.01  # rad that a joint must travel to have moved


def audit(recording: Recording) -> Figures:
    """A part that the bag cannot give is None."""
    episodes = [_episode(recording, each) for each in finished_episodes(recording)]
    travel = np.ptp(recording.position, axis=0)
    has_guard = bool(recording.named("guard"))
    return {
        "torque_request": timing.rate(recording.requests),
        "torque_applied": timing.rate(recording.applied),
        "delays_ms": timing.delays(recording),
        "episodes": episodes,
        "phases": {
            phase: _phase([each for each in episodes if each["phase"] == phase])
            for phase in dict.fromkeys(each["phase"] for each in episodes)
        },
        "goals": {fate: len(recording.named(f"goal_{fate}")) for fate in ("reached", "missed", "refused")},
        "unfinished_episodes": len(recording.named("episode_start")) - len(episodes),
        **(_stops(recording) if has_guard else {"stops": None, "brief_brakings": None}),
        "problems": [
            {"time_s": float(recording.seconds(event.stamp)), "event": event.name, "message": event.message}
            for event in recording.events
            if event.is_problem and event.name != "guard"
        ],
        "never_moved": [name for name, span in zip(recording.names, travel, strict=True) if span < STILL],
    }


def _episode(recording: Recording, episode: RecordedEpisode) -> Figures:
    """Success is judged again from the recorded states, beside what the controller reported.

    The states cannot judge a reward from a topic, or a recover task, whose model misplaces the hand.
    """
    task, record, stamps = episode.run.task, episode.record, episode.stamps
    goal, success, at_goal = np.array(record.goal), None, np.zeros(0, dtype=bool)
    source = recording.object_poses if task.scene else recording.states
    if len(source) and not (task.practice or episode.run.reward_topic):
        rows, is_found = source.find(stamps, task.step_ns // 2)
        if task.scene:
            achieved = recording.object_poses.values[rows, :3]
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
    """A braking holds the arm while a request is late. A halt drops its torque, however briefly."""
    stops: list[Figures] = []
    before: Figures = {}
    brakings, was_late = 0, False
    for event in (each for each in recording.named("guard") if SHUTTING_DOWN not in each.message):
        mode, is_enabled = event.values.get("mode"), bool(event.values.get("enabled"))
        was_halted, was_enabled = before.get("mode") == "halted", bool(before.get("enabled"))
        is_waiting = mode == "halted" and is_enabled and not event.values.get("state_stamp", True)
        if was_halted and was_enabled and stops and not is_enabled:
            stops[-1]["ended_by_itself"] = False  # the same stop, which has lasted too long
        elif (was_enabled and not is_enabled) or (mode == "halted" and not was_halted and not is_waiting):
            stop = {
                "time_s": float(recording.seconds(event.stamp)),
                "mode": str(mode),
                "reason": event.message,
            }
            stops.append(stop | {"ended_by_itself": is_enabled})
        brakings += is_enabled and was_enabled and was_late and not was_halted and mode == "passing"
        was_late, before = event.is_problem, event.values
    return {"stops": stops, "brief_brakings": brakings}
