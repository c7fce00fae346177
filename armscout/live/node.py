"""`page_node`: serves the live page for whichever graph runs in its namespace."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated, Any, Literal

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseArray, PoseWithCovarianceStamped
from pydantic import Field, ValidationError
from rclpy.executors import SingleThreadedExecutor

from armscout.graphs.ports import PageConfig
from armscout.live.arm import ShownArm
from armscout.live.controls import PATIENCE, Controls
from armscout.live.hands import Hand
from armscout.live.menu import PLANTS, Breakage, breakages
from armscout.live.scene import add_lights
from armscout.live.server import PageServer
from armscout.live.situation import Situation
from armscout.viewing.feed import ArmFeed
from armscout.viewing.shapes import GREEN, GREY, RED
from armscout.viewing.watcher import Watcher
from armscout_core.arrays import Array
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Schema, Settings
from armscout_core.control.routine import NO_PATH
from armscout_core.errors import InputError
from armscout_core.robot.faults import Fault
from armscout_core.ros import messages, topics
from armscout_core.ros.events import events_of
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from armscout_core.ros.parameters import declare, given_parameters
from armscout_core.tasks.registry import load_arm_task

PICTURE_PERIOD, PANEL_PERIOD = 0.04, 0.2  # s
NOTICE_SECONDS = 15.0
NICENESS = 10  # so that drawing never takes a core from the guard
CELL_KEYS = [*TaskConfig.model_fields, "driver"]
_GOAL_COLOURS = {"good": (*GREEN[:3], 1.0), "bad": RED}
_Coordinate = Annotated[float, Field(ge=-100, le=100)]


class Command(Schema):
    """What a tab sends."""

    do: Literal["stop", "resume", "cancel", "spot_check", "ask", "send", "break"]
    position: tuple[_Coordinate, _Coordinate, _Coordinate] | None = None  # m
    fault: str = ""  # in the menu's words


class PageNode(ArmNode):
    """Learns the arm from the guard, shows what it hears, and passes the tabs' commands on."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        config = given_parameters(self).check(PageConfig)
        declare(self, config)
        self._situation = Situation()
        self._controls = Controls(self, self._situation)
        self._arm: ShownArm | None = None
        self._no_arm = "Waiting for a guard."  # why there is none
        self._asks_guard_at: float | None = None  # for its arm, until it has answered
        self._path, self._truth = NO_PATH, dict[str, Any]()
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()  # from the server's thread
        self._picture_due = self._panel_due = 0.0
        any_rate = messages.state_qos(False)
        self.create_subscription(DiagnosticArray, topics.EVENTS, self._on_events, messages.EVENT_QOS)
        self.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, messages.RELIABLE)
        self.create_subscription(DiagnosticArray, topics.PROGRESS, self._on_progress, any_rate)
        self.create_subscription(DiagnosticArray, topics.TRUE_FAULTS, self._on_truth, messages.LATCHED)
        self.create_subscription(PointStamped, topics.TRUE_HAND, self._on_true_hand, any_rate)
        self.create_subscription(PoseWithCovarianceStamped, topics.HAND_ESTIMATE, self._on_estimate, any_rate)
        self.create_subscription(PoseArray, topics.PLANNED_PATH, self._on_path, messages.LATCHED)
        self._server = PageServer(config.port, self._on_command)
        add_lights(self._server.viser.scene)
        self.report("page", self.state()[0], address=self._server.address)

    def new_executor(self) -> SingleThreadedExecutor:
        """The quicker one queues every arrival, so a slow page would fall ever further behind."""
        return SingleThreadedExecutor()

    def state(self) -> tuple[str, bool]:
        return f"serving the live page at {self._server.address}", False

    def refuse_state(self, event: str, reason: str) -> None:
        """The guard reports it."""

    def poll(self, now: float) -> float:
        if self._arm and (pause := self._arm.answered_by - now) > 0:
            time.sleep(pause)  # the controller and the guard need the cores now. Stop has its own thread.
            now += pause
        while not self._jobs.empty():
            self._jobs.get()()
            self._panel_due = min(self._panel_due, now + PICTURE_PERIOD)  # a drag brings many
        self._controls.poll(now)
        self._ask_guard(now)
        if self._arm and now >= self._picture_due:
            goal = None if self._arm.watcher.reward_topic else self._controls.goal
            dragged = goal, _GOAL_COLOURS.get(self._controls.verdict[1], GREY)
            self._arm.draw(self._server.views, self._situation, self._path, self._truth, dragged, now)
            # On a busy machine, listening gets as much time as drawing.
            drawn = time.monotonic()
            self._picture_due = max(
                self._picture_due + PICTURE_PERIOD, drawn + min(drawn - now, PANEL_PERIOD)
            )
        if self._server.has_panels and now >= self._panel_due:
            self._panel_due = now + PANEL_PERIOD
            self._server.publish(self._panel(now))
        return LONGEST_WAIT

    def finish(self) -> None:
        self._server.close()

    def _panel(self, now: float) -> dict[str, Any]:
        situation, controls, arm = self._situation, self._controls, self._arm
        guard, (notice, noticed) = situation.guard, controls.notice
        has_truth = arm and arm.has_truth(now) and self._truth
        (verdict, tone), activity = controls.verdict, situation.activity(now)
        if tone == "busy" and activity and activity["share_done"] is not None:
            verdict += " The controller answers when it has finished learning."
        is_enabled = guard is None or guard.values["enabled"] or guard.values["starting"]
        return {
            "title": f"{arm.task.arm.profile.name}: {arm.task.name}" if arm else "armscout",
            "namespace": self.get_namespace(),
            "kind": situation.kind(now),
            "stale": (arm.staleness(now) or situation.staleness) if arm else self._no_arm,
            "notice": notice if now - noticed < NOTICE_SECONDS else "",
            "guard": situation.guard_state(now),
            "may_resume": controls.may_resume(now),
            "needs_enabling": not is_enabled and situation.is_running(situation.guard_node, now),
            "activity": activity,
            "hand": arm.hand_errors(now) if arm else {},
            "diagnosis": situation.diagnosis(now),
            "has_spot_check": controls.has_spot_check,
            "reward_topic": arm and arm.watcher.reward_topic,
            "has_button": arm is not None and arm.watcher.button is not None,
            "goal": {"position": controls.goal.tolist(), "text": verdict, "tone": tone},
            "menu": [[each.group, words] for words, each in self._menu(now).items()],
            "true_faults": [str(Fault.model_validate(each)) for each in self._truth["faults"]]
            if has_truth
            else None,
            "events": situation.events(),
        }

    def _menu(self, now: float) -> dict[str, Breakage]:
        arm, kind = self._arm, self._situation.kind(now)
        if arm is None or kind not in PLANTS or not self._controls.find_parameters(PLANTS[kind]):
            return {}
        return breakages(arm.task, kind, self._truth.get("examples", {}) if arm.has_truth(now) else {})

    def _on_command(self, text: str | bytes) -> None:
        """On the server's thread, from which a stop goes at once, whatever the other is doing."""
        try:
            command = Command.model_validate_json(text)
        except ValidationError as error:
            return self._controls.notify(f"That command was not understood: {error.errors()[0]['msg']}.")
        if command.do == "stop":
            self._controls.stop()
        self._jobs.put(partial(self._carry_out, command))

    def _carry_out(self, command: Command) -> None:
        controls, now = self._controls, time.monotonic()
        if command.do in ("ask", "send") and command.position and self._arm:
            (controls.ask if command.do == "ask" else controls.send)(np.array(command.position))
        elif command.do == "break" and (breakage := self._menu(now).get(command.fault)):
            controls.strike(PLANTS[self._situation.kind(now)], breakage)
        elif command.do in ("resume", "cancel", "spot_check"):
            getattr(controls, command.do)()

    def _on_drag(self, position: Array, is_let_go: bool) -> None:
        self._jobs.put(
            partial(self._controls.ask if is_let_go else self._controls.move_goal, position.round(3))
        )

    def _ask_guard(self, now: float) -> None:
        guard = self._situation.guard_node
        if (
            self._asks_guard_at is not None
            and now >= self._asks_guard_at
            and self._controls.find_parameters(guard)
        ):
            self._asks_guard_at = now + PATIENCE
            self._controls.read_parameters(guard, CELL_KEYS, self._load_arm)

    def _load_arm(self, parameters: dict[str, Any]) -> None:
        self._asks_guard_at = None
        given = Settings({key: value for key, value in parameters.items() if value})
        try:
            task = load_arm_task(given.only(TaskConfig).check(TaskConfig), given.values.get("driver"))
        except InputError as error:
            self._no_arm = (
                f"The guard's arm cannot be loaded here, so serve the page on its computer: {error}"
            )
        else:
            watcher = Watcher(task)
            self._arm = ShownArm(task, watcher, ArmFeed(self, task, watcher), self._on_drag)
            for event in self._situation.of_run.values():
                self._arm.take_event(event, self._situation)
            self._controls.move_goal(task.draw_target(np.random.default_rng(0)).round(2))
        _make_way()

    def _on_events(self, message: DiagnosticArray) -> None:
        for event in events_of(message):
            started = self._situation.guard_started
            self._situation.take_event(event)
            if event.name == "guard":
                self._panel_due = 0.0
            if self._situation.guard_started != started:  # a new guard may have another arm
                self._forget_arm()
            if self._arm:
                self._arm.take_event(event, self._situation)

    def _forget_arm(self) -> None:
        if self._arm:
            self._arm.close()
        self._arm, self._no_arm, self._asks_guard_at = None, "Loading the arm.", 0.0

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name == f"{self.get_namespace().rstrip('/')}/{status.hardware_id}":
                self._situation.take_heartbeat(status.hardware_id, time.monotonic())

    def _on_progress(self, message: DiagnosticArray) -> None:
        for event in events_of(message):
            self._situation.take_progress(event, time.monotonic())

    def _on_truth(self, message: DiagnosticArray) -> None:
        for event in events_of(message):
            self._truth = event.values

    def _on_true_hand(self, message: PointStamped) -> None:
        if self._arm:
            self._arm.true.take(
                Hand(messages.stamp_of(message), messages.point_of(message), time.monotonic())
            )

    def _on_estimate(self, message: PoseWithCovarianceStamped) -> None:
        if self._arm:
            place, covariance = (
                message.pose.pose.position,
                np.reshape(message.pose.covariance, (6, 6))[:3, :3],
            )
            position, known = np.array([place.x, place.y, place.z]), covariance if covariance.any() else None
            self._arm.estimated.take(Hand(messages.stamp_of(message), position, time.monotonic(), known))

    def _on_path(self, message: PoseArray) -> None:
        self._path = np.reshape([[p.position.x, p.position.y, p.position.z] for p in message.poses], (-1, 3))


def _make_way() -> None:
    """Only now, or the other nodes' imports would keep the page waiting. Linux does it by thread."""
    for thread in [int(each.name) for each in Path("/proc/self/task").glob("*")] or [0]:
        with suppress(OSError):  # it has ended, or is nicer already
            os.setpriority(os.PRIO_PROCESS, thread, max(NICENESS, os.getpriority(os.PRIO_PROCESS, thread)))


def main() -> None:
    run_node("page_node", PageNode)


if __name__ == "__main__":
    main()
