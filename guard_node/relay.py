"""Joins the guard to its gate and its driver: when to send, and what to announce. It needs no ROS."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.node_config import GuardConfig
from armscout_core.robot.joint_messages import BAD_JOINT_STATE, StateAssembler
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from guard_node.gates.gate import Gate
from guard_node.gates.hardware import HardwareGate
from guard_node.gates.simulator import SimulatorGate
from guard_node.guard import SHUTTING_DOWN, Guard
from guard_node.link import MODE_RETRY, SECOND_COMMANDER, Backstop, DriverLink
from guard_node.states import Mode, State
from guard_node.watchdogs.punctuality import ADVICE

GRAPH_PERIOD = 0.1  # s between looks at who else publishes and subscribes
MODE_PATIENCE = 0.3  # s that a driver may owe an answer before that is reported
STOP_SECONDS = 0.1  # after which the driver has had the guard's stop several times
NO_BACKSTOP = "the backstop is starting again; ask again in a moment"


class Host(Protocol):
    """What a node does for the relay."""

    def report(self, event: str, message: str, *, problem: bool = False, **values: Any) -> None: ...

    def complain(self, event: str, message: str) -> None: ...

    def note_progress(self) -> None: ...

    def publish_applied(self, stamp: int, setpoint: Array) -> None: ...

    def has_second_controller(self) -> bool: ...


class Relay:
    """All of the guard's node but ROS. It builds the guard and its gate from the node's parameters."""

    def __init__(
        self,
        workcell: Workcell,
        options: GuardConfig,
        assembler: StateAssembler,
        link: DriverLink,
        host: Host,
        clock: Callable[[], float],
    ) -> None:
        """`assembler` makes the joint states that it is given. `clock` is a steady one, in s."""
        self.guard = guard = Guard(workcell.work_law.slowed(options.speed_share))
        self.gate: Gate = (
            HardwareGate(guard, link, workcell.law) if options.driver else SimulatorGate(guard, link, clock())
        )
        self.identity = workcell.identity() | {"driver": options.driver}  # goes into each announcement
        self.backstop = Backstop()  # none, until the node has started one
        self._assembler, self._link, self._host = assembler, link, host
        self._clock, self._lockstep, link.weight = clock, options.lockstep, guard.interface.weight
        self._armed_until = -math.inf  # for a guard that has let go
        self.is_driving = False  # as the driver was last told
        self._is_exiting = False
        self._is_stop_unanswered = False
        self._has_sent_stop = False  # and no setpoint since
        self._next_look = 0.0
        self._applied: tuple[int, Array] | None = None  # the last setpoint, with its joint state's stamp
        self._announced: tuple[object, ...] = ()

    @property
    def description(self) -> str:
        guard = self.guard
        is_stopped = guard.state in (State.HELD, State.HALTED) and guard.mode in (Mode.HOLDING, Mode.HALTED)
        advice = ". Stopped until guard/enable is called" if is_stopped else ""
        return f"{guard.mode.value}: {guard.reason}{advice}"

    def take_state(self, state: ArmState, age: float) -> None:
        """`age` is the s since its stamp."""
        guard, now = self.guard, self._guards_time()
        if not guard.drives:
            self._assembler.forget_turns()
        self.gate.note_state(state, now, age)
        was_answered = guard.has_answer()
        is_news = guard.take_state(state, now, age)
        is_passing = guard.mode is Mode.PASSING and guard.passes_requests
        is_answer_on_its_way = is_passing and was_answered and not guard.has_answer()
        if self._lockstep:
            self._answer_lockstep()
        elif is_news and not is_answer_on_its_way:
            self._send()

    def refuse_state(self, event: str, reason: str) -> None:
        if event == BAD_JOINT_STATE:
            self.guard.watchdog.refuse(reason)
        self.gate.note_refusal(event, reason, self._clock())

    def take_request(self, stamp: int, setpoint: Array) -> None:
        last = self.guard.request
        self.guard.take_request(stamp, setpoint, self._guards_time())
        # A killed controller stays listed for a while, so only two answers to one state prove two.
        is_contested = last and last.stamp == stamp and not np.array_equal(last.setpoint, setpoint)
        if is_contested and self._host.has_second_controller():
            self.guard.hold("a second controller publishes requests")
        self._answer_request()

    def refuse_request(self, reason: str) -> None:
        self.guard.refuse_request(reason)
        self._answer_request()

    def poll(self) -> None:
        """Does timed work. Call it every few ms."""
        now = self._clock()
        self._mind_backstop(now)
        if now >= self._next_look and not self._is_exiting:
            self._next_look = now + GRAPH_PERIOD
            self._look_at_graph(now)
        if not self._lockstep and self.guard.is_overdue(self._guards_time()):
            self._send()
        if self.gate.is_among_strangers:
            self._link.fall_silent()
        self.guard.interface.poll(now)
        self._link.poll(now)
        self._watch_mode_service(now)

    def enable(self) -> str:
        """For a person. Returns why it is refused, or nothing."""
        if self._is_exiting:
            return SHUTTING_DOWN
        objection = self.gate.objection(self._clock()) if self.backstop.is_running else NO_BACKSTOP
        if not objection:
            self.guard.enable()
            self._act_on_change()
        return objection

    def stop(self, reason: str) -> None:
        """For a person."""
        self.gate.note_stop()
        self.guard.hold(reason)
        self._act_on_change()

    def release(self, reason: str) -> None:
        """For a person. In lock-step nothing moves by itself, so there is nothing to brake."""
        self.gate.note_stop()
        if self._lockstep:
            self.guard.disable(reason)
        else:
            self.guard.release(reason, self._guards_time())
        self._act_on_change()

    def begin_exit(self) -> None:
        self._is_exiting = True
        self.release(SHUTTING_DOWN)

    def finish(self, flush: Callable[[], None]) -> None:
        """Lets go, whatever the arm is doing. `flush` blocks until the driver has been told."""
        self.guard.disable(SHUTTING_DOWN)
        self.guard.interface.weight.braking = 0.0  # the last command may stay on for ever
        self.announce()
        self.backstop.beat(self._clock(), is_armed=False)  # `flush` would look like a freeze
        flush()
        self.backstop.close()
        if self._is_stop_unanswered:
            self._host.report("unanswered_stop", self._unanswered_stop(self._clock()), problem=True)

    def announce(self) -> None:
        """Tells the driver and the other nodes of any change."""
        self._follow_mode()
        guard = self.guard
        current = guard.mode, guard.reason, guard.passes_requests, self.gate.is_starting
        if current == self._announced:
            return
        was_passing = self._announced[:1] == (Mode.PASSING,)
        self._announced = current
        is_braking = guard.mode is Mode.HOLDING and (was_passing or not guard.passes_requests)
        self._host.report(
            "guard",
            self.description,
            problem=is_braking or guard.mode is Mode.HALTED,
            mode=guard.mode.value,
            enabled=guard.passes_requests,
            starting=self.gate.is_starting,
            task=self.identity,
            speed_share=guard.declared_law.speed_share,
            inertia=guard.law.response.inertia.tolist(),
            **self._found(),
        )

    def _found(self) -> dict[str, Any]:
        """What the pulses have shown of the arm, and of untold faults."""
        pulses = self.guard.pulses
        if not (pulses and pulses.corrected_law):
            return pulses.measured if pulses else {}
        damage = self.guard.law.damage
        reversed_numbers = [joint + 1 for joint in damage.reversed]
        found = {"held": damage.locked_numbers, "reversed": reversed_numbers, "pulse_seconds": pulses.seconds}
        return pulses.measured | found

    def _guards_time(self) -> float:
        """In lock-step no time passes between a state and its answer."""
        if self._lockstep:
            return 0.0
        now = self._clock()
        if self.guard.note_running(now) and (self.is_driving or self.guard.drives):
            self._host.complain("guard_late", f"{self.guard.punctuality.recent_pause(now, 0)}. {ADVICE}")
        return now

    def _answer_request(self) -> None:
        guard = self.guard
        if self._lockstep:
            self._answer_lockstep()
        elif guard.mode is Mode.PASSING or (guard.has_answer() and guard.passes_requests):
            self._send()

    def _answer_lockstep(self) -> None:
        state = self.guard.joint_state
        if state is None or not (self.guard.has_answer() or self.guard.state is State.CHECKING):
            self.announce()
            return
        if self._applied and self._applied[0] == state.stamp:
            self._host.publish_applied(*self._applied)  # the simulator asks again until it hears
        else:
            self._send()

    def _act_on_change(self) -> None:
        if self._lockstep:
            self.announce()
        else:
            self._send()

    def _send(self) -> None:
        setpoint = self.guard.command(self._guards_time())
        self._follow_mode()
        if setpoint is not None:
            command = setpoint
            is_unprotected = self.guard.mode is Mode.PASSING and not self.backstop.reaches_driver
            # Asked last, because DDS can add a subscriber at any moment.
            if is_unprotected or self.gate.is_withholding():
                command, self._next_look = self.guard.interface.withhold(), 0.0
            if self.is_driving:
                self._link.send(command)
            if state := self.guard.joint_state:
                self._applied = (
                    state.stamp,
                    self.guard.interface.applied(setpoint if self._lockstep else command),
                )
                self._host.publish_applied(*self._applied)
            self._host.note_progress()
        self.announce()

    def _follow_mode(self) -> None:
        if self.guard.drives == self.is_driving:
            return
        self.is_driving = self.guard.drives
        self._has_sent_stop = not self.is_driving
        if self.is_driving:
            self._link.turns = self.guard.joint_state.turns if self.guard.joint_state else 0.0
            self.backstop.beat(self._clock(), is_armed=True)
            self._link.start()
        else:
            self._armed_until = self._clock() + STOP_SECONDS
            self._link.stop()

    def _mind_backstop(self, now: float) -> None:
        backstop, guard = self.backstop, self.guard
        is_stop_owed = (
            now < self._armed_until or self._link.unanswered_for(now) or guard.interface.weight.share
        )
        backstop.beat(now, self.is_driving or bool(self._has_sent_stop and is_stop_owed))
        if backstop.take_stop(now):
            self._host.complain(
                "backstop", "the backstop sent the driver's own stop while the guard was late"
            )
            guard.interface.note_lost_commands()
            if self.is_driving:
                self._link.start()
        if loss := backstop.take_loss(now):
            self._host.report("backstop", f"{loss}, so the guard starts another", problem=True)
            guard.hold(loss)
            self._act_on_change()

    def _look_at_graph(self, now: float) -> None:
        guard, passed = self.guard, self.guard.passes_requests
        if self.backstop.is_running or guard.drives:  # a gate may enable the guard by itself
            self.gate.look(now)
        if guard.drives and self._link.has_second_commander():
            guard.halt(SECOND_COMMANDER)
        if guard.passes_requests != passed or guard.drives != self.is_driving:
            self._act_on_change()

    def _watch_mode_service(self, now: float) -> None:
        owed = self._link.unanswered_for(now)
        if owed:  # the arm is still in position mode
            self.guard.interface.note_lost_commands()
        if owed > 2 * MODE_RETRY and self.is_driving:  # one request may be lost while DDS matches
            self.guard.halt("the driver does not answer the request for torque mode")
            self._act_on_change()
        elif owed > MODE_PATIENCE and self._has_sent_stop:
            self._is_stop_unanswered = True
            self._host.complain("unanswered_stop", self._unanswered_stop(now))
        elif self._is_stop_unanswered and not owed:
            self._is_stop_unanswered = False
            self._host.report("answered_stop", "the driver has answered the stop, and the arm holds itself")

    def _unanswered_stop(self, now: float) -> str:
        return (
            f"the driver has not answered the stop for {self._link.unanswered_for(now):.1f} s, so the arm "
            "may still be in torque mode. Press its emergency stop"
        )
