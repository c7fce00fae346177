"""The backstop of a guard that was started alone. test_hardware.py has it behind each driver."""

import signal
import time

import psutil
import pytest

from rigs.waiting import is_gone

try:
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray
    from std_srvs.srv import SetBool, Trigger
except ImportError:  # conftest.py then skips each test, or fails it in CI
    pass


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_zero_torque_follows_within_100_ms_on_a_remapped_topic(start, probe, task, ending):
    guard = start("guard_node", remap={"effort_controller/commands": "/arm/torques"}, locked="3,4,5,6")
    commands = []
    probe.node.create_subscription(
        Float64MultiArray, "/arm/torques", lambda message: commands.append((time.time(), message.data[0])), 10
    )
    probe.call(SetBool, "guard/enable", data=True)
    states, requests = (probe.publisher(JointState, name) for name in ("joint_states", "torque_request"))
    (backstop,) = psutil.Process(guard.pid).children()

    def is_pushing():
        message = JointState(name=task.arm.joint_names, position=task.home.tolist(), velocity=[0.0] * 6)
        message.header.stamp, message.effort = probe.node.get_clock().now().to_msg(), [6.0] * 6
        states.publish(message)
        requests.publish(message)
        probe.spin(0.01)
        return commands and commands[-1][1] == 6

    probe.wait(is_pushing)
    guard.send_signal(ending)
    struck = time.time()
    probe.wait(lambda: commands[-1][1] == 0, 1)
    assert commands[-1][0] - struck < 0.1
    guard.kill()
    probe.wait(lambda: is_gone(backstop), 3)


def test_it_sends_nothing_for_a_guard_that_was_not_driving(start, probe):
    commands = probe.listen(Float64MultiArray, "effort_controller/commands")
    guard = start("guard_node")
    probe.call(Trigger, "guard/stop")
    probe.wait(lambda: probe.node.count_publishers("/sim/effort_controller/commands") == 2)
    (backstop,) = psutil.Process(guard.pid).children()
    guard.send_signal(signal.SIGSTOP)
    probe.spin(0.3)
    guard.kill()
    probe.wait(lambda: is_gone(backstop), 3)
    assert not probe.spin(0.1) and commands == []
