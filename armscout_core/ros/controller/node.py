"""The ROS shell around a `ControlLoop`: joint states and goals in, torque requests out."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec
from typing import TYPE_CHECKING

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState

from armscout_core.arrays import Array
from armscout_core.config.node_config import ControllerConfig
from armscout_core.config.settings import Settings
from armscout_core.control.controller import Controller
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import Catalogue
from armscout_core.robot.joints import ArmState, JointReader
from armscout_core.ros import messages, topics
from armscout_core.ros.controller.applied_commands import AppliedCommands
from armscout_core.ros.controller.frames import CAMERA_FRAME, HAND_FRAME, Frames
from armscout_core.ros.controller.goal_inbox import GoalInbox
from armscout_core.ros.controller.object_link import ObjectLink
from armscout_core.ros.controller.onlookers import Onlookers
from armscout_core.ros.controller.practice_topics import PracticeTopics
from armscout_core.ros.controller.reward_topic import RewardTopic
from armscout_core.ros.node import LONGEST_WAIT, ArmNode
from armscout_core.ros.parameters import declare, given_parameters
from armscout_core.wiring.loop import ControlLoop
from armscout_core.wiring.node_plan import plan_node

if TYPE_CHECKING:
    from armscout_core.ros.controller.trajectory_action import TrajectoryAction

PATIENCE = 5.0  # s of waiting before the node says what for
POSE_WAIT = 0.005  # s that a joint state waits in real time for the object pose of the same moment
PLANNING_PAUSE = 0.002  # s before a joint state is due, from which no piece of planning starts: about a piece
GUARDS_SHARE = 0.3  # of the time between joint states, in which the guard may still need this core
LONGEST_GAP = 0.1  # s between joint states that is still taken for their period


class ControllerNode(ArmNode):
    """A controller's topics, services and timing."""

    options: ControllerConfig

    def __init__(self, name: str, agents: Catalogue) -> None:
        super().__init__(name)
        self._frames = Frames(self)
        self._inbox = GoalInbox(
            self, self._frames
        )  # first, since opening the run is slow and a goal may come meanwhile
        self._plan = plan = plan_node(agents, given_parameters(self))
        self.options, self._worker = plan.options, ThreadPoolExecutor(1)
        self._loop = loop = ControlLoop(agents, plan, self, self._worker)
        self._controller = loop.controller
        self._declare_parameters()

        arm = self._frames.arm = plan.task.arm
        self._frames.practice = loop.practice
        self.reader = JointReader(arm.profile)
        self._object = ObjectLink(self, loop.tracker) if loop.tracker else None
        self._reward = RewardTopic(self, loop.reward) if loop.reward else None
        self._applied = AppliedCommands(self, arm, loop.take_applied) if loop.wants_applied else None
        if loop.practice:
            signal = plan.run.config.sensing, self.options.marker_topic
            self._practice = PracticeTopics(self, loop.practice, arm.base_frame, *signal)
        self._unanswered: ArmState | None = None
        self._answer: JointState | None = None
        self._last_state, self._state_gap = time.monotonic(), arm.period

        self._hand_poses = self.create_publisher(PoseStamped, topics.HAND_POSE, messages.RELIABLE)
        self._onlookers = (
            Onlookers(self, loop.controller) if isinstance(loop.controller, Controller) else None
        )
        self._action = self._serve_trajectory_action()
        self._requests = self.create_publisher(
            JointState, topics.REQUESTS[arm.request_field], messages.RECORDED
        )
        self.listen_to_arm(loop.assembler, self._on_state)
        self.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)

    def state(self) -> tuple[str, bool]:
        if time.monotonic() - self._last_state > PATIENCE:
            return "waiting for joint states", True
        if not self._loop.guard.passes_requests:
            return "waiting for the guard to be enabled", True
        if problem := self._loop.object_problem or (self._loop.reward and self._loop.reward.problem):
            return f"holding: {problem}", True
        return self._controller.status, False

    def poll(self, now: float) -> float:
        if self._object and self._unanswered:
            self.require_progress(now, self._object.awaited())
        elif self._unanswered and self._awaits_applied_torque():
            self.require_progress(now, f"{topics.TORQUE_APPLIED} for the last request")
        else:
            self.require_progress(now, "joint state with an enabled guard")
        if not self._loop.guard.is_starting:
            self._inbox.deliver(self._controller)
        if self._object:
            self._object.poll()
        self._answer_state()
        if now - self._last_state > PATIENCE:
            self.complain("no_joint_states", "waiting for joint states", once=True)
        wait = self._serve_onlookers(now)
        if self._has_time_to_plan(now) and self._controller.plan_a_piece():
            return 0.0
        return min(wait, POSE_WAIT / 2 if self._unanswered else LONGEST_WAIT)

    def finish(self) -> None:
        self._controller.end()
        self._inbox.close()
        self._worker.shutdown()  # lets a checkpoint be written whole

    def publish_practice_goal(self, stamp: int, goal: Array) -> None:
        self._practice.publish_goal(stamp, goal)

    def reset_scene(self, seed: int) -> Future[None]:
        assert self._object
        return self._object.reset(seed)

    def _has_time_to_plan(self, now: float) -> bool:
        """Not shortly before a joint state is due, whose answer would have to wait."""
        since, gap = now - self._last_state, min(self._state_gap, LONGEST_GAP)
        return since < max(gap - PLANNING_PAUSE, gap / 2) or since > 2 * gap

    def _serve_onlookers(self, now: float) -> float:
        """Only between the guard's command and the next joint state. Returns the s until it wants a call."""
        if self._onlookers is None or not self._onlookers.is_due(now):
            return LONGEST_WAIT
        early = self._last_state + min(self._state_gap, LONGEST_GAP) * GUARDS_SHARE - now
        if self.options.lockstep or (early <= 0 and self._has_time_to_plan(now)):
            self._onlookers.publish_next(now, messages.stamp_of(self._answer) if self._answer else 0)
        return early if early > 0 else LONGEST_WAIT

    def _serve_trajectory_action(self) -> "TrajectoryAction | None":
        if find_spec("control_msgs") is None:
            return None
        from armscout_core.ros.controller.trajectory_action import TrajectoryAction

        return TrajectoryAction(self, self._inbox, self._plan.task.arm)

    def _publish_hand(self, stamp: int) -> None:
        is_wanted = self._frames.has_tf or self._hand_poses.get_subscription_count()
        if is_wanted and (hand := self._controller.hand_pose()):
            message = messages.pose_message(stamp, self._plan.task.arm.base_frame, hand)
            self._hand_poses.publish(message)
            if self._frames.has_tf:
                self._frames.broadcast(HAND_FRAME, message)

    def _publish_camera(self, stamp: int) -> None:
        if (link := self._loop.practice) and link.camera:
            self._practice.publish_camera(stamp)
            if self._frames.has_tf:
                base = self._plan.task.arm.base_frame
                self._frames.broadcast(CAMERA_FRAME, messages.pose_message(stamp, base, link.camera_pose()))

    def _declare_parameters(self) -> None:
        config = self._plan.run.config
        shown = config.model_copy(update={"locked": None}) if self._plan.is_provisional else config
        declare(self, self.options)
        declare(self, shown, writable=config.live)
        self.add_on_set_parameters_callback(self._on_parameters)

    def _on_state(self, state: ArmState) -> None:
        self._last_state = time.monotonic()
        if self._answer is not None:
            self._state_gap = state.seconds_since(messages.stamp_of(self._answer))
        if not self._loop.admit(state):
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
        if (request := self._loop.answer(state)) is None:
            return
        self._unanswered = None
        self._answer = messages.field_message(
            state.stamp, self.reader.names, request, self._plan.task.arm.request_field
        )
        self.note_progress()
        self._requests.publish(self._answer)
        self._publish_hand(state.stamp)
        self._publish_camera(state.stamp)
        if self._action:
            self._action.take_state(state, self._controller.reference)
        self.is_done |= self.options.exit_when_done and self._controller.is_ready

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
                self._controller.note_replay(values["cues"])
            elif status.name == "guard":
                self._loop.take_guard_event(
                    status.message, values, lambda: self._inbox.deliver(self._controller, at_once=True)
                )

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        schema = type(self._plan.run.config)
        for parameter in (each for each in parameters if each.name in schema.live):
            key = parameter.name
            try:
                value = getattr(Settings({key: parameter.value}).check(schema), key)
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            self._loop.runs.set_live(key, value)
            self.report(key, f"{key} is now {value:g}", **{key: value})
        return SetParametersResult(successful=True)
