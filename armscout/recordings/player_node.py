"""`player_node`: offers a bag's states in place of an arm, each once the last has been answered."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armscout.recordings.config import PlayerConfig
from armscout.recordings.episodes import finished_episodes
from armscout.recordings.policy import open_bag
from armscout.recordings.recording import Recording
from armscout_core.control.follower import NOT_REPLAYED, SCHEDULES, EpisodeSchedule
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState, JointReader, MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode, run_node
from armscout_core.ros.parameters import declare, given_parameters
from armscout_core.tasks.arm_task import ArmTask
from guard_node.watchdogs.joint_states import StateWatchdog

REPEAT_PERIOD = 0.2  # s after which an unanswered state is offered again, for late joiners
LONGEST_PAUSE = 1.0  # s that a gap in the bag takes to play


class PlayerNode(ArmNode):
    """Plays a bag's joint states to the controller and the guard, in lock-step."""

    options: PlayerConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.options = options = given_parameters(self).check(PlayerConfig)
        declare(self, options)
        recording, run = open_bag(Path(options.bag), Path(options.policy), options.topic, options.robot)
        assert run
        self._task = task = run.arm_task
        if task.practice:
            raise InputError(NOT_REPLAYED)
        self._recording, self._played = recording, 0
        self._upcoming = _playable(recording, task)
        if (first := next(self._upcoming, None)) is None:
            raise InputError(f"{recording.source.path} has no joint state that the nodes would accept")
        self._state, self._due = first, time.monotonic()

        self._states = self.create_publisher(JointState, topics.JOINT_STATES, messages.RECORDED)
        self._poses = self.create_publisher(PoseStamped, topics.OBJECT_POSE, messages.RECORDED)
        # It is how the guard knows that it drives no arm.
        self.create_subscription(Float64MultiArray, topics.COMMANDS, lambda _: None, messages.RELIABLE)
        self.create_subscription(JointState, topics.TORQUE_APPLIED, self._on_applied, messages.RELIABLE)
        for warning in recording.warnings:
            self.report("bag", warning, problem=True)
        schedules = _schedules(recording, task)
        goals = f"{len(schedules)} episodes" if schedules else f"no goal; publish one on {topics.GOAL}"
        text = f"playing {len(recording.states):,} joint states with {goals}"
        self.report("replay", text, cues=SCHEDULES.dump_python(schedules, mode="json"))
        self.note_progress()

    def state(self) -> tuple[str, bool]:
        return f"played {self._played:,} of {len(self._recording.states):,} joint states", False

    def poll(self, now: float) -> float:
        self.require_progress(now, "torque_applied for the last joint state")
        if not self._played and self._states.get_subscription_count() < self.options.listeners:
            return REPEAT_PERIOD
        if now >= self._due:
            self._due, self._offered, state = now + REPEAT_PERIOD, now, self._state
            if state.tracked:
                self._poses.publish(
                    messages.pose_message(state.stamp, self._task.arm.profile.base_frame, state.tracked)
                )
            message = JointState(
                name=self._recording.names, position=state.position.tolist(), velocity=state.velocity.tolist()
            )
            message.header.stamp = messages.as_time(state.stamp)
            self._states.publish(message)
        return self._due - time.monotonic()

    def _on_applied(self, message: JointState) -> None:
        if messages.stamp_of(message) != self._state.stamp or self.is_done:
            return
        self._played += 1
        self.note_progress()
        if (state := next(self._upcoming, None)) is None:
            self.report("replayed", self.state()[0], played=self._played)
            self.is_done = True
            return
        gap = min(state.seconds_since(self._state.stamp), LONGEST_PAUSE)
        self._state, self._due = state, self._offered + (self.options.speed and gap / self.options.speed)


def _playable(recording: Recording, task: ArmTask) -> Iterator[ArmState]:
    """Lock-step would wait for ever on a state that a node ignores."""
    reader, watchdog = JointReader(task.arm.profile), StateWatchdog(task.arm)
    for row in range(len(recording.states)):
        state = recording.state(row, task)
        try:
            reader.state(state.stamp, state.position, state.velocity)
        except MalformedMessage:
            continue
        if task.can_observe(state) and watchdog.take(state, 0.0):
            yield state


def _schedules(recording: Recording, task: ArmTask) -> list[EpisodeSchedule]:
    """Without episodes, each recorded goal holds until the next."""
    if episodes := finished_episodes(recording, task):
        return [episode.schedule() for episode in episodes]
    goals = recording.goals
    ends = np.append(goals.stamps, recording.states.stamps[-1])[1:]
    return [
        EpisodeSchedule(
            seed=0,
            phase="goal",
            episode=1,
            goal=goal.tolist(),
            stamps=[*range(start, end, task.step_ns), end],
        )
        for start, end, goal in zip(goals.stamps.tolist(), ends.tolist(), goals.values, strict=True)
    ]


def main() -> None:
    run_node("player_node", PlayerNode)


if __name__ == "__main__":
    main()
