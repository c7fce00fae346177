"""The check's lines about a driver's topics, from the ROS graph."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from armscout_core.ros import topics
from guard_node.check.findings import Finding, judged
from guard_node.link import OBSERVER_PREFIXES, SECOND_COMMANDER

OWN = *topics.REQUESTS.values(), *(topic for topic, _ in topics.APPLIED.values())


def state_topic_finding(node: Node, topic: str) -> Finding:
    sources = node.get_publishers_info_by_topic(topic)
    if not sources:
        known = node.get_topic_names_and_types()
        others = [name for name, types in known if "sensor_msgs/msg/JointState" in types]
        others = [name for name in others if node.count_publishers(name) and not name.endswith(OWN)]
        hint = f", or set its states in the profile to one of: {', '.join(others)}" if others else ""
        return Finding("topics", "fix", f"nothing publishes {topic}. Start the driver{hint}")
    is_lossy = any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in sources)
    publishers = ", ".join(sorted({info.node_name for info in sources}))
    return Finding(
        "topics", "ok", f"{publishers} publishes {topic}, {'best effort' if is_lossy else 'reliably'}"
    )


def command_topic_findings(
    node: Node, publisher: Any, kind: str, missing_service: str, is_alone: bool
) -> list[Finding]:
    """`kind` names the type of the commands."""
    topic = publisher.topic_name
    subscriptions = node.get_subscriptions_info_by_topic(topic)
    types = {info.topic_type for info in subscriptions if not info.node_name.startswith(OBSERVER_PREFIXES)}
    if not types or missing_service:
        remedy = "Start the driver's controller, or correct its commands in the profile"
        return [Finding("topics", "fix", f"nothing serves {missing_service or topic}. {remedy}")]
    if any(not name.endswith(f"/{kind}") for name in types):
        seen = f"{topic} takes {', '.join(sorted(types))}, not {kind}"
        return [Finding("topics", "fix", f"{seen}. Choose the driver that fits")]
    is_matched = publisher.get_subscription_count() > 0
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
