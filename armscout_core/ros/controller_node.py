"""The ROS shell around a `ControllerInterface`: joint states and goals in, torque requests out."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import TYPE_CHECKING

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState

from armscout_core.config.node_config import ControllerConfig
from armscout_core.config.settings import Settings
from armscout_core.control.controller import Controller
from armscout_core.control.follower import Follower
from armscout_core.control.guard_status import GuardStatus, require_same_cell
from armscout_core.control.interface import ControllerInterface
from armscout_core.control.node_plan import plan_node
from armscout_core.control.node_run import NodeRun
from armscout_core.control.routine import Agenda
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import Catalogue
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import ArmState, JointReader
from armscout_core.ros import messages, topics
from armscout_core.ros.applied_torques import AppliedTorques
from armscout_core.ros.frames import Frames
from armscout_core.ros.goal_inbox import GoalInbox
from armscout_core.ros.node import LONGEST_WAIT, ArmNode
from armscout_core.ros.object_link import ObjectLink
from armscout_core.ros.parameters import declare, given_parameters
from armscout_core.ros.practice_topics import practice_link

if TYPE_CHECKING:
    from armscout_core.ros.trajectory_action import TrajectoryAction

PATIENCE = 5.0  # s of waiting before the node says what for
POSE_WAIT = 0.005  # s that a joint state waits in real time for the object pose of the same moment
THINKING_PAUSE = 0.005  # s before a joint state is due, from which no piece of planning starts
LONGEST_GAP = 0.1  # s between joint states that is still taken for their period


class ControllerNode(ArmNode):
    options: ControllerConfig

    def __init__(self, name: str, agents: Catalogue) -> None:
        super().__init__(name)
        self._frames = Frames(self)
        self._inbox = GoalInbox(
            self, self._frames
        )  # first, since opening the run is slow and a goal may come meanwhile
        self._plan = plan = plan_node(agents, given_parameters(self))
        self.options, self._runs = plan.options, NodeRun(agents, plan)
        self._runs.start_saving()
        for warning in self._runs.run.warnings:
            self.report("changed_safety", warning, problem=True)
        self._declare_parameters()

        arm = self._frames.arm = plan.task.arm
        self.reader, self._assembler = JointReader(arm.profile), StateAssembler(arm.profile, arm.driver)
        self._worker = None if self.options.lockstep else ThreadPoolExecutor(1)
        self._object = ObjectLink(self, plan.task) if plan.task.has_object else None
        self._applied = AppliedTorques(self) if self._runs.run.agent.acts_every_period else None
        sensing = plan.run.config.sensing
        self._practice = practice_link(self, arm, sensing) if plan.task.has_practice else None
        self._pilot = self._new_pilot()
        self._guard = GuardStatus(is_starting=not arm.driver)
        if arm.driver:
            self._pilot.note_stop(self._guard.text)
        self._unanswered: ArmState | None = None
        self._answer: JointState | None = None
        self._last_state, self._state_gap = time.monotonic(), arm.period

        self._hand_poses = self.create_publisher(PoseStamped, topics.HAND_POSE, messages.RELIABLE)
        self._action = self._serve_trajectory_action()
        self._requests = self.create_publisher(JointState, topics.TORQUE_REQUEST, messages.RECORDED)
        self.listen_to_arm(self._assembler, self._on_state)
        self.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)

    def state(self) -> tuple[str, bool]:
        if time.monotonic() - self._last_state > PATIENCE:
            return "waiting for joint states", True
        if not self._guard.passes_requests:
            return "waiting for the guard to be enabled", True
        if self._object and self._object.problem:
            return f"holding: {self._object.problem}", True
        return self._pilot.status, False

    def poll(self, now: float) -> float:
        if self._object and self._unanswered:
            self.require_progress(now, self._object.awaited())
        elif self._unanswered and self._awaits_applied_torque():
            self.require_progress(now, f"{topics.TORQUE_APPLIED} for the last request")
        else:
            self.require_progress(now, "joint state with an enabled guard")
        if not self._guard.is_starting:
            self._inbox.deliver(self._pilot)
        if self._object:
            self._object.poll()
        self._answer_state()
        if now - self._last_state > PATIENCE:
            self.complain("no_joint_states", "waiting for joint states", once=True)
        if self._has_time_to_think(now) and self._pilot.think():
            return 0.0
        return POSE_WAIT / 2 if self._unanswered else LONGEST_WAIT

    def finish(self) -> None:
        self._pilot.end()
        self._inbox.close()
        if self._worker:
            self._worker.shutdown()  # lets a checkpoint be written whole

    def _has_time_to_think(self, now: float) -> bool:
        """Not shortly before a joint state is due, whose answer would have to wait."""
        since, gap = now - self._last_state, min(self._state_gap, LONGEST_GAP)
        return since < max(gap - THINKING_PAUSE, gap / 2) or since > 2 * gap

    def _serve_trajectory_action(self) -> "TrajectoryAction | None":
        if find_spec("control_msgs") is None:
            return None
        from armscout_core.ros.trajectory_action import TrajectoryAction

        return TrajectoryAction(self, self._inbox, self._plan.task.arm)

    def _publish_hand(self, stamp: int) -> None:
        is_wanted = self._frames.has_tf or self._hand_poses.get_subscription_count()
        if is_wanted and (hand := self._pilot.hand_pose()):
            message = messages.pose_message(stamp, self._plan.task.arm.base_frame, hand)
            self._hand_poses.publish(message)
            if self._frames.has_tf:
                self._frames.broadcast(message)

    def _declare_parameters(self) -> None:
        config = self._plan.run.config
        shown = config.model_copy(update={"locked": None}) if self._plan.is_provisional else config
        declare(self, self.options)
        declare(self, shown, writable=config.live)
        self.add_on_set_parameters_callback(self._on_parameters)

    def _new_pilot(self) -> ControllerInterface:
        options, run = self.options, self._runs.run
        if options.follow:
            return Follower(run, self.report)
        agenda = Agenda(
            learn=bool(options.learn),
            eval_episodes=options.eval_episodes,
            autoplay=options.autoplay and not options.exit_when_done,
            reset_scene=self._object.reset if self._object and not self._plan.task.arm.driver else None,
            practice_link=self._practice,
            same_arm=options.same_arm,
        )
        return Controller(
            run,
            self.report,
            agenda,
            worker=self._worker,
            run_without=self._runs.without,
            test_first=self._plan.is_provisional,
        )

    def _on_state(self, state: ArmState) -> None:
        self._last_state = time.monotonic()
        if self._answer is not None:
            self._state_gap = state.seconds_since(messages.stamp_of(self._answer))
        if not self._guard.drives:
            self._assembler.forget_turns()  # as the guard does, so that both count alike
        has_begun = self._guard.passes_requests and state.stamp >= self._guard.state_stamp
        if self.options.lockstep and self._answer is None and not has_begun:
            return  # so that a run starts on the same tick however long discovery takes
        if not self._pilot.is_prepared:
            return
        if self._answer is not None and messages.stamp_of(self._answer) == state.stamp:
            self._requests.publish(self._answer)
            return
        self._unanswered = state
        self._answer_state()

    def _answer_state(self) -> None:
        state = self._unanswered
        if state is None or self._awaits_object(state) or self._awaits_applied_torque():
            return
        if self._object:
            state = self._object.with_object(state)
        if self._applied and self._answer is not None:  # an earlier torque is heard only by luck
            state = self._applied.added_to(state, self._plan.task.arm.profile.safety.state_timeout)
        command = self._pilot.update(state, paused=not self._guard.passes_requests)
        if command is None:
            return
        self._unanswered, request = None, command.select(self._plan.task.arm.command_interface)
        self._answer = messages.effort_message(state.stamp, self.reader.names, request)
        self.note_progress()
        self._requests.publish(self._answer)
        self._publish_hand(state.stamp)
        if self._action:
            self._action.take_state(state, self._pilot.reference)
        self.is_done |= self.options.exit_when_done and self._pilot.is_ready

    def _awaits_object(self, state: ArmState) -> bool:
        may_wait = self.options.lockstep or time.monotonic() - self._last_state < POSE_WAIT
        return may_wait and self._object is not None and not self._object.tracker.has_reached(state.stamp)

    def _awaits_applied_torque(self) -> bool:
        """In lock-step a state can overtake the torque that led to it."""
        if not (self.options.lockstep and self._applied) or self._answer is None:
            return False
        return self._applied.is_on_its_way(messages.stamp_of(self._answer))

    def _on_event(self, message: DiagnosticArray) -> None:
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            if status.name == "replay":
                self._pilot.note_replay(values["cues"])
            elif status.name == "guard":
                self._on_guard(GuardStatus.from_event(status.message, values), values.get("task"))

    def _on_guard(self, guard: GuardStatus, guards_cell: str | None) -> None:
        ours = self._plan.task.identity() | {"driver": self.options.driver}
        require_same_cell(ours, json.loads(guards_cell or "{}"), is_provisional=self._plan.is_provisional)
        before, self._guard = self._guard, guard
        if self._practice:
            self._practice.pulse_seconds = guard.pulse_seconds
            self._practice.speed_share = guard.speed_share
        if guard.passes_requests and not (before.passes_requests or before.is_starting):
            self._inbox.deliver(self._pilot, at_once=True)  # a goal from the stop is still refused
        self._pilot.note_stop("" if guard.passes_requests else guard.text)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        schema = type(self._plan.run.config)
        for parameter in (each for each in parameters if each.name in schema.live):
            key = parameter.name
            try:
                value = getattr(Settings({key: parameter.value}).check(schema), key)
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            self._runs.set_live(key, value)
            self.report(key, f"{key} is now {value:g}", **{key: value})
        return SetParametersResult(successful=True)
