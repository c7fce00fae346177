import re
import time

import pytest
import yaml

from armscout.graphs.launch_arguments import graph_from_launch
from tests.helpers import ROOT

GUIDE = ROOT / "docs" / "guides" / "first-run.md"


@pytest.mark.lockstep
@pytest.mark.release
def test_the_guides_goal_is_reached_though_another_node_hears_it_first(start, probe, tmp_path):
    """`ros2 topic pub` waits for any one subscriber, and then publishes once a second."""
    from geometry_msgs.msg import PointStamped

    flags, topic, text = re.search(r"topic pub ([^/]*)(\S+).*?'(.*?)'", GUIDE.read_text(), re.S).groups()
    times = 1 if "--once" in flags else int(re.search(r"--times (\d+)", flags)[1])
    fields, goal = yaml.safe_load(text), PointStamped()
    goal.header.frame_id = fields["header"]["frame_id"]
    goal.point.x, goal.point.y, goal.point.z = map(fields["point"].get, "xyz")

    arguments = {"checkpoint": "jaco-reach", "lockstep": "true", "record": str(tmp_path / "bag")}
    nodes = dict(graph_from_launch(arguments, [], "jaco-reach").parameters)
    start("recorder_node", **nodes.pop("recorder_node"))
    publisher = probe.publisher(PointStamped, topic)
    publisher.publish(goal)
    for name, parameters in nodes.items():
        start(name, **parameters)
    for _ in range(times - 1):
        time.sleep(1)
        publisher.publish(goal)
    probe.wait_for_event("goal_reached")
