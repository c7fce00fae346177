"""The ROS shell around a `Controller`: joint states and goals in, torque requests out."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState

from armscout_core.arrays import Array
from armscout_core.config.node_config import ControllerConfig
from armscout_core.control.controller import Controller
from armscout_core.control.follower import SCHEDULES, Follower
from armscout_core.control.node_run import open_node_run
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import Catalogue
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.ros import messages, topics
from armscout_core.ros.goal_inbox import GoalInbox
from armscout_core.ros.node import LONGEST_WAIT, ArmNode
from armscout_core.ros.object_link import ObjectLink
from armscout_core.ros.parameters import declare, given_parameters

PATIENCE = 5.0  # s of waiting before the node says what for
POSE_WAIT = 0.005  # s that a joint state waits in real time for the object pose of the same moment


class ControllerNode(ArmNode):
    options: ControllerConfig

    def __init__(self, name: str, agents: Catalogue, writable: tuple[str, ...] = ()) -> None:
        super().__init__(name)
        self._inbox = GoalInbox(self)  # first, since opening the run is slow and a goal may come meanwhile
        self._opened = opened = open_node_run(agents, given_parameters(self))
        options, run = opened.options, opened.run
        self.options = options
        if (options.learn or options.out) and not opened.is_provisional:
            opened.keep()
        for warning in run.warnings:
            self.report("changed_safety", warning, problem=True)
        declare(self, options)
        shown = run.config.model_copy(update={"locked": None}) if opened.is_provisional else run.config
        declare(self, shown, [key for key in writable if key in type(run.config).model_fields])

        self._worker = None if options.lockstep else ThreadPoolExecutor(1)
        task = run.arm_task
        self._scene = ObjectLink(self, task) if task.has_object else None
        self.controller = (
            Follower(run, self.report)
            if options.follow
            else Controller(
                run,
                self.report,
                learn=bool(options.learn),
                eval_episodes=options.eval_episodes,
                autoplay=options.autoplay and not options.exit_when_done,
                worker=self._worker,
                reset_scene=self._scene.reset if self._scene else None,
                run_without=self._run_without,
                look_first=opened.is_provisional,
            )
        )
        self._first_task, self._awaits_cues = task, options.follow
        self._unanswered: ArmState | None = None
        self._guard_passes: bool | None = None  # None until the guard has been heard
        self._guard_drives = False
        self._is_starting = not options.driver  # a simulation, whose guard has yet to enable itself
        if options.driver:
            self.controller.note_stop("not heard yet")
        self._answer: JointState | None = None
        self._last_state = time.monotonic()

        self._requests = self.create_publisher(JointState, topics.TORQUE_REQUEST, messages.RECORDED)
        self.listen_to_arm(task, self._on_state)
        self.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)

    def state(self) -> tuple[str, bool]:
        if time.monotonic() - self._last_state > PATIENCE:
            return "waiting for joint states", True
        if not self._guard_passes:
            return "waiting for the guard to be enabled", True
        if self._scene and self._scene.problem:
            return f"holding: {self._scene.problem}", True
        return self.controller.status, False

    def poll(self, now: float) -> float:
        awaited = (
            self._scene.awaited() if self._scene and self._unanswered else "joint state with an enabled guard"
        )
        self.require_progress(now, awaited)
        if not self._is_starting:
            self._inbox.deliver(self.controller)
        if self._scene:
            self._scene.poll()
            self._answer_state()
        if now - self._last_state > PATIENCE:
            self.complain("no_joint_states", "waiting for joint states", once=True)
        return POSE_WAIT / 2 if self._unanswered else LONGEST_WAIT

    def finish(self) -> None:
        if self._worker:
            self._worker.shutdown()  # lets a checkpoint be written whole

    def _run_without(self, seized: list[int], position: Array) -> Run:
        """Runs in the worker, if there is one."""
        return self._opened.without(seized, position)

    def _on_state(self, arm: ArmState) -> None:
        self._last_state = time.monotonic()
        if not self._guard_drives:
            self.assembler.forget_turns()  # as the guard does, so that both count alike
        if self.options.lockstep and self._answer is None and not self._guard_passes:
            return  # so that a run starts on the same tick however long discovery takes
        if self._awaits_cues:
            return
        if self._answer is not None and messages.stamp_of(self._answer) == arm.stamp:
            self._requests.publish(self._answer)
            return
        self._unanswered = arm
        self._answer_state()

    def _answer_state(self) -> None:
        arm = self._unanswered
        if arm is None:
            return
        if self._scene:
            may_wait = self.options.lockstep or time.monotonic() - self._last_state < POSE_WAIT
            if may_wait and not self._scene.tracker.has_reached(arm.stamp):
                return
            arm = self._scene.with_object(arm)
        request = self.controller.step(arm, paused=not self._guard_passes)
        if request is None:
            return
        self._unanswered = None
        self._answer = messages.effort_message(arm.stamp, self.reader.names, request)
        self.note_progress()
        self._requests.publish(self._answer)
        self.is_done |= self.options.exit_when_done and self.controller.is_ready

    def _on_event(self, message: DiagnosticArray) -> None:
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            if status.name == "replay" and isinstance(self.controller, Follower):
                self.controller.cue(SCHEDULES.validate_json(values["cues"]))
                self._awaits_cues = False
            if status.name == "guard":
                self._on_guard(status.message, values)

    def _on_guard(self, guard_state: str, values: dict[str, str]) -> None:
        self._require_same_task(values.get("task"))
        passes = values.get("enabled") == json.dumps(True)
        if passes and not self._guard_passes and not self._is_starting:
            self._inbox.deliver(self.controller, at_once=True)  # a goal from the stop is still refused
        self._guard_passes, self._is_starting = passes, values.get("starting") == json.dumps(True)
        self._guard_drives = json.loads(values.get("mode", "null")) not in ("disabled", "halted")
        self.controller.note_stop("" if passes else guard_state)

    def _require_same_task(self, guarded: str | None) -> None:
        task, theirs = self._first_task, json.loads(guarded or "{}")
        # Joints that this node finds by itself, or that the simulator locks, need not concern the guard.
        if self._opened.is_provisional or (theirs.get("locked") == [] and not task.driver):
            theirs = {key: theirs[key] for key in set(theirs) - {"locked", "home", "max_torque"}}
        ours = task.identity() | {"driver": self.options.driver}
        for key, value in theirs.items():
            if ours.get(key) != value:
                raise InputError(f"this controller has {key} {ours.get(key)}, but the guard has {value}")
