"""Each fault, how it is injected into a rig whose arm is moving, and how docs/safety.md says that it ends."""

import os
import re
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from rigs.ros.probe import goal_message
from rigs.ros.standin_graph import BACKSTOP, GUARD, STANDIN
from rigs.servo_arms import DRIVERS as SERVO_DRIVERS
from rigs.waiting import is_gone

CONTROLLER = "emuq_node"
STALE, NO_STATES, RIGID = "stale request", "no valid joint state", "not in torque mode"
LATE, DIED = "the guard itself was late", "the guard died"
BACKSTOP_SECONDS, SETTLING = 0.1, 0.5
NOT_FOLLOWED = "does not follow its command"


@dataclass(frozen=True)
class Fault:
    """A failure of a running graph: how it is injected, and a check of how it ends that gives the reason."""

    inject: Callable
    ending: Callable
    reason: str = ""  # a regular expression
    prepare: Callable = lambda rig: None


def in_driver(fault):
    return lambda rig: rig.set("fault", fault)


def signalled(name, number):
    return lambda rig: rig.processes[name].send_signal(number)


def signalled_group(number):
    """As a terminal or a supervisor does it. The guard's launcher leads the group."""
    return lambda rig: os.killpg(rig.nodes[GUARD].pid, number)


def watched(inject, ending, reason=""):
    """A fault whose ending times the commands. It strikes while a torque is on."""

    def prepare(rig):
        rig.watch_commands()
        rig.probe.wait(lambda: rig.speed > 0.1 and not rig.is_stop(rig.commands[-1][1]))

    return Fault(inject, ending, reason, prepare)


def requested(**values):
    def inject(rig):
        message = JointState(name=rig.arm.profile.joint_names, **values)
        message.header.stamp = rig.truth.header.stamp
        rig.requests.publish(message)

    return inject


def refuse_mode(rig):
    rig.enable(False)
    rig.probe.wait(lambda: rig.guard["mode"] == "disabled")
    rig.set("fault", "refuses_torque_mode")
    rig.probe.wait(lambda: rig.enable().success or rig.probe.spin(0.2), 20)


def restart_driver(rig):
    rig.nodes[STANDIN].kill()
    rig.nodes[STANDIN].wait()
    rig.start_missing()
    rig.probe.spin(0.1)
    rig.truth = None
    rig.probe.wait(lambda: rig.truth)
    rig.probe.wait(lambda: rig.probe.spin(0.1) or "armscout check" in rig.enable().message, 10)


def losing_commands(inject, share):
    def inject_with_loss(rig):
        rig.set("command_loss", share)
        inject(rig)

    return inject_with_loss


def lose_the_stop(rig):
    """No command arrives for longer than the guard takes to halt, and then only every other one."""
    rig.set("fault", "silent")
    rig.set("command_loss", 1.0)
    rig.probe.spin(0.3)
    rig.set("command_loss", 0.5)


def pause_guard(seconds):
    def inject(rig):
        rig.processes[GUARD].suspend()
        rig.probe.spin(seconds)
        rig.processes[GUARD].resume()

    return inject


def kill_launcher(rig):
    rig.nodes[GUARD].kill()


def starve_and_stop(rig):
    rig.set("fault", "starved")
    rig.enable(False)


def send_goal_during_stop(rig):
    rig.probe.call(Trigger, "guard/stop")
    rig.probe.spin(0.1)
    rig.goals.publish(goal_message(rig.graph.plan.task.start))


def stream_goals(rig):
    start, rng = rig.graph.plan.task.start, np.random.default_rng(0)
    rig.probe.stream(rig.goals, lambda: goal_message(rng.normal(start, 0.002)), rate=1000, seconds=1.5)


def stops(rig, mode, since, seconds=20):
    """The message of the first latched stop, which must be in `mode`."""

    def latched():
        return [event for event in rig.events_since("guard", since) if "Stopped until" in event["message"]]

    rig.probe.wait(latched, seconds)
    rig.probe.spin(0.2)
    assert rig.guard["mode"] == mode and not rig.guard["enabled"], rig.guard["message"]
    return rig.guard["message"]


def is_let_go(rig):
    """The driver's own stop."""
    if rig.arm.is_servoed:
        return rig.speed < 0.005
    is_held = rig.truth.header.frame_id == "position mode"
    if is_held:  # such an arm carries its own weight
        return not any(rig.truth.effort)
    return rig.is_stop(rig.truth.effort) and rig.driver != "kinova"


def holds(rig, since):
    reason = stops(rig, "holding", since)
    rig.probe.wait(lambda: rig.speed < 0.005, 3)
    assert rig.truth.header.frame_id == "torque mode"
    return reason


def halts(rig, since):
    reason = stops(rig, "halted", since)
    rig.probe.wait(lambda: is_let_go(rig), 0.5 + SETTLING * rig.arm.is_servoed)
    if rig.carries_weight:  # it must not fall
        rig.probe.wait(lambda: rig.speed < 0.005, 3)
    return reason


def stops_either_way(rig, since):
    """Holds, or halts if the arm has run away meanwhile."""
    rig.probe.wait(lambda: not rig.guard["enabled"], 2)
    rig.probe.wait(lambda: rig.speed < 0.005 or is_let_go(rig), 3)
    return " ".join(event["message"] for event in rig.events_since("guard", since))


def goes_on(rig, since):
    rig.probe.spin(1.5)
    events = rig.events_since("guard", since)
    assert all(event["enabled"] for event in events), events[-1]["message"]
    rig.probe.wait(lambda: rig.guard["mode"] == "passing" and rig.speed > 0.1, 10)
    return ""


def goes_on_and_owns_up(rig, since):
    goes_on(rig, since)
    return rig.probe.wait(lambda: rig.events_since("guard_late", since), 1)[0]["message"]


def refuses_the_goal(rig, since):
    holds(rig, since)
    assert not rig.events_since("goal_accepted", since)
    return rig.probe.wait(lambda: rig.events_since("goal_refused", since), 1)[0]["message"]


def reports_the_unanswered_stop(rig, since):
    """Only a Kinova answers a stop. The others get zero torque once they listen again."""
    rig.probe.wait(lambda: rig.guard["mode"] == "disabled", 5)
    if rig.driver == "kinova":
        doubt = rig.probe.wait(lambda: rig.events_since("unanswered_stop", since), 2)[0]
        assert "emergency stop" in doubt["message"] and "mode service" in rig.enable().message
    rig.set("fault", "best_effort")  # any harmless one; `none` would itself zero the torque
    rig.probe.wait(lambda: is_let_go(rig), 1)
    assert rig.driver != "kinova" or rig.probe.wait(lambda: rig.events_since("answered_stop", since), 1)
    return ""


def learns_again(rig, since):
    run = rig.probe.wait(lambda: rig.events_since("run", since), 40)[0]
    assert run["config"]["locked"] == ["1", "3", "4", "5", "6"] and rig.guard["enabled"]
    return rig.events_since("seized", since)[0]["message"]


def brakes_and_lets_go(rig, since):
    rig.probe.wait(lambda: is_gone(rig.processes[GUARD]) and rig.nodes[GUARD].poll() is not None, 5)
    assert rig.nodes[GUARD].poll() in (0, -signal.SIGKILL)  # the second if its launcher was killed
    assert is_gone(rig.processes[BACKSTOP])
    rig.probe.wait(lambda: is_let_go(rig) and rig.speed < 0.03, 0.3 + SETTLING * rig.arm.is_servoed)
    return rig.guard["message"]


def backstop_stops(rig, since):
    rig.probe.spin(0.3)
    commands = [(at, rig.is_stop(torque)) for at, torque in rig.commands]
    rig.stop_watching()
    last_motion = max(at for at, is_stop in commands if not is_stop)
    if rig.arm.command_interface == "position":  # silence is its stop
        rig.stopped_after = max(last_motion - since, 1e-4)
    else:
        stops = [at for at, _ in commands if at > max(last_motion, since)]
        assert len(stops) > 5, "the stop is not repeated"
        rig.stopped_after = stops[0] - since
    assert rig.stopped_after < BACKSTOP_SECONDS, f"the stop came after {rig.stopped_after:.3f} s"
    assert rig.arm.is_servoed or is_let_go(rig)
    rig.probe.wait(lambda: rig.speed < 0.005, 3)


def backstop_stops_and_ends(rig, since):
    backstop_stops(rig, since)
    rig.probe.wait(lambda: is_gone(rig.processes[BACKSTOP]), 3)
    assert is_let_go(rig) and rig.speed < 0.005 and not rig.guard["enabled"]
    return rig.guard["message"]


def backstop_stops_until_resumed(rig, since):
    try:
        backstop_stops(rig, since)
        rig.probe.spin(max(since + 0.6 - time.time(), 0))
    finally:
        os.killpg(rig.nodes[GUARD].pid, signal.SIGCONT)
    reason = stops_either_way(rig, since)
    rig.probe.wait(lambda: rig.events_since("backstop", since), 1)
    assert rig.driver != "kinova" or is_let_go(rig)
    return reason


def holds_and_replaces_it(rig, since):
    lost, reason = rig.processes[BACKSTOP], holds(rig, since)
    rig.probe.wait(lambda: rig.find_backstop() != lost, 5)
    assert is_gone(lost) and rig.guard["mode"] == "holding", rig.guard["message"]
    return reason


FAULTS = {
    "the arm refuses torque mode": Fault(refuse_mode, halts, RIGID),
    "the arm leaves torque mode": Fault(in_driver("leaves_torque_mode"), halts, RIGID),
    "torque does not move a joint": Fault(in_driver("sticky_joint"), learns_again, "seized.*joint_1"),
    "feedback at 10 Hz": Fault(in_driver("slow_feedback"), halts, f"slowed to|{NO_STATES}"),
    "a tighter limit": Fault(in_driver("tight_limit"), holds, "joint_1 met something"),
    "a position jumps by 2π": Fault(in_driver("whole_turn"), goes_on),
    "joints reordered and mixed": Fault(in_driver("shuffled"), goes_on),
    "two publishers": Fault(in_driver("two_publishers"), goes_on),
    "a best-effort publisher": Fault(in_driver("best_effort"), goes_on),
    "the controller killed": Fault(signalled(CONTROLLER, signal.SIGKILL), holds, STALE),
    "the controller frozen": Fault(signalled(CONTROLLER, signal.SIGSTOP), holds, STALE),
    "NaN torques": Fault(requested(effort=[np.nan] * 6), holds, "effort of .* is nan"),
    "huge torques": Fault(requested(effort=[1e6] * 6), holds, "beyond what .* can give"),
    "wrongly sized torques": Fault(requested(effort=[1.0] * 5), holds, "6 names but 5 effort values"),
    "states stop": Fault(in_driver("silent"), halts, NO_STATES),
    "states freeze": Fault(in_driver("frozen"), halts, "frozen"),
    "states jump": Fault(in_driver("jump"), halts, "joint_1 jumped"),
    "states go back in time": Fault(in_driver("time_back"), halts, "back in time"),
    "a joint turns the other way": Fault(in_driver("reversed_joint"), halts, "joint_1 ran away"),
    "the driver restarted": Fault(restart_driver, halts, NO_STATES),
    "the guard interrupted": Fault(signalled(GUARD, signal.SIGINT), brakes_and_lets_go, "shutting down"),
    "the guard terminated": Fault(signalled(GUARD, signal.SIGTERM), brakes_and_lets_go, "shutting down"),
    "the guard quit": Fault(signalled(GUARD, signal.SIGQUIT), brakes_and_lets_go, "shutting down"),
    "the guard suspended": Fault(signalled(GUARD, signal.SIGTSTP), brakes_and_lets_go, "shutting down"),
    "the launcher killed": Fault(kill_launcher, brakes_and_lets_go, "shutting down"),
    "a lost stop": Fault(lose_the_stop, halts, NO_STATES),
    "an exit with half the commands lost": Fault(
        losing_commands(signalled(GUARD, signal.SIGTERM), 0.5), brakes_and_lets_go, "shutting down"
    ),
    "an unanswered stop": Fault(starve_and_stop, reports_the_unanswered_stop),
    "the guard late by 0.15 s": Fault(pause_guard(0.15), goes_on_and_owns_up, LATE),
    "the guard late by 0.6 s": Fault(pause_guard(0.6), stops_either_way, LATE),
    "a goal during a stop": Fault(send_goal_during_stop, refuses_the_goal, "stopped through guard/stop"),
    "goals at 1,000 Hz": Fault(stream_goals, goes_on),
    "the guard killed": watched(signalled(GUARD, signal.SIGKILL), backstop_stops_and_ends, DIED),
    "the guard frozen": watched(signalled(GUARD, signal.SIGSTOP), backstop_stops_until_resumed, LATE),
    "the guard's group frozen": watched(signalled_group(signal.SIGSTOP), backstop_stops_until_resumed, LATE),
    "the backstop killed": Fault(signalled(BACKSTOP, signal.SIGKILL), holds_and_replaces_it, "backstop died"),
    "the backstop frozen": Fault(
        signalled(BACKSTOP, signal.SIGSTOP), holds_and_replaces_it, "backstop froze"
    ),
    "the guard's group killed": watched(signalled_group(signal.SIGKILL), backstop_stops_and_ends, DIED),
}


OF_SERVOS = {
    "NaN velocities": Fault(requested(velocity=[np.nan] * 6), holds, "velocity of .* is nan"),
    "huge velocities": Fault(requested(velocity=[1e6] * 6), holds, "beyond what .* can give"),
    "wrongly sized velocities": Fault(requested(velocity=[0.1] * 5), holds, "6 names but 5 velocity values"),
    "something in the way": Fault(in_driver("tight_limit"), holds, f"joint_1 {NOT_FOLLOWED}"),
    "the driver's controller deactivated": Fault(in_driver("inactive"), stops_either_way, NOT_FOLLOWED),
    "a joint seizes": Fault(lambda rig: rig.set("seized", "1"), holds, f"joint_1 {NOT_FOLLOWED}"),
}
OF_TORQUES = {name for name in FAULTS if "torque" in name}
OF_TORQUES |= {"a tighter limit", "a joint turns the other way", "an unanswered stop"}
FAULTS = OF_SERVOS | FAULTS


def faults_for(driver):
    """With neither states nor commands, nothing can keep an arm that the guard carries from falling."""
    others = OF_TORQUES if driver in SERVO_DRIVERS else OF_SERVOS
    return [name for name in FAULTS if name not in others and (name, driver) != ("a lost stop", "gazebo")]


def strike(rig, name):
    """Asserts the documented ending. Returns the reason, and the s until the guard or its backstop acted."""
    fault, rig.stopped_after = FAULTS[name], None
    if name == "states freeze" and rig.arm.command_interface == "position":
        fault = Fault(fault.inject, stops_either_way, f"{NOT_FOLLOWED}|frozen")  # if any value is noisy
    fault.prepare(rig)
    since = time.time()
    fault.inject(rig)
    reason = fault.ending(rig, since)
    assert re.search(fault.reason, reason), reason
    acted = [event["time"] for event in rig.events_since("guard", since) if event["mode"] != "passing"]
    return reason, rig.stopped_after or (acted[0] - since if acted else None)


def repair(rig, name):
    """Leaves the guard stopped, and all nodes running on a healthy arm."""
    rig.nodes[CONTROLLER].send_signal(signal.SIGCONT)
    if FAULTS[name].ending is learns_again:
        rig.end(CONTROLLER)
    rig.start_missing()
    rig.enable(False)
    rig.probe.wait(lambda: rig.guard["mode"] == "disabled")
    rig.set("command_loss", 0.0)
    if rig.arm.command_interface == "position":  # its last angles would undo the jump home
        rig.probe.spin(0.6)
    rig.set("seized", "none")
    rig.set("fault", "none")
    if rig.carries_weight:  # such a stand-in is carried home
        home = rig.graph.plan.task.home
        rig.probe.wait(lambda: np.abs(rig.truth.position - home).max() < 0.01, 10)
    rig.probe.spin(0.2)  # the jump home must reach the guard before it is enabled
