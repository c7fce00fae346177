"""When the guard may drive: by itself for the simulator, and only after a passed check for an arm."""

import json
import time
from dataclasses import asdict

from rclpy.qos import ReliabilityPolicy
from rclpy.topic_endpoint_info import TopicEndpointInfo
from std_srvs.srv import Trigger

from armscout_core.ros import topics
from armscout_core.ros.node import ArmNode
from armscout_core.safety.law import RANGE_MARGIN
from armscout_core.tasks.arm_task import ArmTask
from guard_node.adapters.effort import EffortArray
from guard_node.check.feedback import PULSE_ROOM, WINDOW, FeedbackCheck
from guard_node.check.findings import Finding, first_to_fix, judged
from guard_node.check.remedies import KINOVA_INTERVAL
from guard_node.gates.audience import UNDISCOVERED, is_observer, is_only_simulator, strangers
from guard_node.guard import Guard, Mode

DISCOVERY_SECONDS = 3.5  # a driver that is already running may stay unseen until its next DDS announcement
MODE_DELAY = 0.15  # s that a driver may take to change its mode
SECOND_COMMANDER = "a second node publishes commands to the driver"


class SimGate:
    def __init__(self, node: ArmNode, guard: Guard, adapter: EffortArray) -> None:
        self._node, self._guard, self._commands = node, guard, adapter.publisher
        self._first_look = time.monotonic() + DISCOVERY_SECONDS
        self._self_enabling = True  # until a person decides through the services
        self._is_self_enabled = False
        self.is_among_strangers = False  # and no person has accepted them
        self._audience_size = 0
        self._is_audience_known = False

    @property
    def is_starting(self) -> bool:
        """Whether it has yet to enable itself, and nothing has stopped it."""
        return self._self_enabling and not self._is_self_enabled

    def is_withholding(self) -> bool:
        """A subscriber that is new, or has no name yet, may be a driver, so it gets no torque."""
        is_known = self._is_audience_known and self._commands.get_subscription_count() == self._audience_size
        return self._is_self_enabled and not is_known

    def look(self) -> None:
        if not self._self_enabling or time.monotonic() < self._first_look:
            return
        self._audience_size = self._commands.get_subscription_count()
        listeners = self._node.get_subscriptions_info_by_topic(self._commands.topic_name)
        names = [info.node_name for info in listeners]
        self._is_audience_known = UNDISCOVERED not in names and len(names) >= self._audience_size
        if others := strangers(name for name in names if name != UNDISCOVERED):
            reason = f"{', '.join(others)} subscribes to the commands and may be a real arm"
            self._guard.disable(f"{reason}; call guard/enable to drive it")
            self.is_among_strangers = True
            self._self_enabling = self._is_self_enabled = False
        elif not self._is_self_enabled and is_only_simulator(names):
            self._is_self_enabled = True
            self._guard.enable()

    def note_stop(self) -> None:
        """A person's stop is never followed by enabling itself."""
        self._self_enabling = self._is_self_enabled

    def objection(self) -> str:
        """None: a person who enables the guard accepts whoever listens."""
        if self._guard.mode is Mode.DISABLED:
            self._self_enabling = self._is_self_enabled = self.is_among_strangers = False
        return ""


class HardwareGate:
    """A check holds for this process, and so for its profile, and for the driver that it pulsed."""

    is_starting = is_among_strangers = False

    def __init__(self, node: ArmNode, guard: Guard, adapter: EffortArray, task: ArmTask) -> None:
        self._node, self._guard, self._adapter = node, guard, adapter
        self.listening = FeedbackCheck(task)
        self._has_mode_service = bool(task.driver and task.driver.mode_service)
        self._checked_drivers: set[bytes] = set()
        self._before_pulses: list[Finding] = []
        node.create_service(Trigger, topics.CHECK, self._on_check)
        node.create_service(Trigger, topics.PULSE, self._on_pulse)
        guard.disable("not checked yet; run armscout check")

    def is_withholding(self) -> bool:
        return False

    def look(self) -> None:
        """A subscriber whose name is still unknown may be a recorder, so it stops nothing yet."""
        if self._guard.pulses and any(name != UNDISCOVERED for name in self._unchecked_drivers()):
            self._guard.stop("a driver appeared that was not checked", Mode.HALTED)
            self._guard.pulses = None

    def note_stop(self) -> None:
        """It never enables itself."""

    def objection(self) -> str:
        if not (self._guard.pulses and self._guard.pulses.passed) or self._unchecked_drivers():
            return "this arm has not passed a check; run armscout check"
        return first_to_fix(self._findings(-RANGE_MARGIN / 2))

    def _on_check(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        guard = self._guard
        is_pulsing = guard.mode is Mode.CHECKING
        findings = self._before_pulses if is_pulsing else self._findings(PULSE_ROOM)
        report = {
            "mode": guard.mode.value,
            "listening": list(map(asdict, findings)),
            "pulses": list(map(asdict, guard.pulses.findings if guard.pulses else [])),
            "pulses_passed": bool(guard.pulses and guard.pulses.passed),
        }
        response.success, response.message = not first_to_fix(findings), json.dumps(report)
        return response

    def _on_pulse(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._guard.drives:
            response.message = f"the guard is {self._guard.mode.value}; disable it through guard/enable first"
            return response
        self._before_pulses = self._findings(PULSE_ROOM)
        response.message = first_to_fix(self._before_pulses) or self._guard.feed.staleness(time.monotonic())
        if not response.message:
            self._checked_drivers = {bytes(info.endpoint_gid) for info in self._drivers()}
            self._guard.feed.is_noisy = self.listening.is_noisy
            self._guard.check()
            response.success, response.message = True, "pulsing each joint"
        return response

    def _drivers(self) -> list[TopicEndpointInfo]:
        listeners = self._node.get_subscriptions_info_by_topic(self._adapter.publisher.topic_name)
        return [info for info in listeners if not is_observer(info.node_name)]

    def _unchecked_drivers(self) -> list[str]:
        """A restart changes a driver's id."""
        checked = self._checked_drivers
        return [info.node_name for info in self._drivers() if bytes(info.endpoint_gid) not in checked]

    def _findings(self, room: float) -> list[Finding]:
        now = time.monotonic()
        return [
            *self._state_topic(),
            *self._command_topic(),
            *self.listening.findings(now, room, self._guard.punctuality.confession(now, WINDOW)),
            *self._mode_service(now),
        ]

    def _mode_service(self, now: float) -> list[Finding]:
        """The arm's stop goes through it. Each look asks again, and judges the answer before."""
        if not self._has_mode_service or self._adapter.lacks:
            return []
        delay = self._adapter.mode_delay(now)
        self._adapter.time_mode_service()
        if delay is None:
            return [Finding("mode service", "fix", "it has not answered yet. Ask again in a moment")]
        is_owed = self._adapter.unanswered_for(now) >= delay > MODE_DELAY
        seen = f"it {'has not answered for' if is_owed else 'answers in'} {1000 * delay:.0f} ms"
        remedy = (
            f"The stop goes through it, and needs {1000 * MODE_DELAY:.0f} ms or less. A driver that reads "
            f"its status too often has no time for it. {KINOVA_INTERVAL}"
        )
        return [judged("mode service", delay <= MODE_DELAY, seen, remedy)]

    def _state_topic(self) -> list[Finding]:
        topic = self._node.joint_states.topic_name
        sources = self._node.get_publishers_info_by_topic(topic)
        if not sources:
            known = self._node.get_topic_names_and_types()
            others = [name for name, types in known if "sensor_msgs/msg/JointState" in types]
            others = [name for name in others if self._node.count_publishers(name) and "torque_" not in name]
            hint = f", or set its states in the profile to one of: {', '.join(others)}" if others else ""
            return [Finding("topics", "fix", f"nothing publishes {topic}. Start the driver{hint}")]
        is_lossy = any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in sources)
        publishers = ", ".join(sorted({info.node_name for info in sources}))
        return [
            Finding(
                "topics", "ok", f"{publishers} publishes {topic}, {'best effort' if is_lossy else 'reliably'}"
            )
        ]

    def _command_topic(self) -> list[Finding]:
        publisher = self._adapter.publisher
        topic, types = publisher.topic_name, {info.topic_type for info in self._drivers()}
        kind = self._adapter.message_type.__name__
        remedy = "Start the driver's effort controller, or correct its commands in the profile"
        if not types or self._adapter.lacks:
            return [Finding("topics", "fix", f"nothing serves {self._adapter.lacks or topic}. {remedy}")]
        if any(not name.endswith(f"/{kind}") for name in types):
            seen = f"{topic} takes {', '.join(sorted(types))}, not {kind}"
            return [Finding("topics", "fix", f"{seen}. Choose the driver that fits")]
        is_matched, is_alone = publisher.get_subscription_count() > 0, self._node.count_publishers(topic) == 1
        return [
            Finding("topics", "ok", f"the driver takes {kind} on {topic}"),
            judged(
                "QoS",
                is_matched,
                f"the driver {'accepts' if is_matched else 'does not accept'} reliable, volatile commands",
                "Change its subscription's QoS",
            ),
            judged(
                "commander",
                is_alone,
                "the guard alone commands the driver" if is_alone else SECOND_COMMANDER,
                "Stop it. A node that was killed stays listed for about 20 s",
            ),
        ]
