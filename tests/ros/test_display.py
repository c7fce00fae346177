import time

import numpy as np
import pytest
import yaml

from armscout.graphs.launch_arguments import graph_from_launch
from armscout_core.config.files import shipped_config
from rigs.waiting import wait_until
from tests.screen import shows_marks


def points_of(marker):
    return np.array([[point.x, point.y, point.z] for point in marker.points])


@pytest.mark.release  # it draws in software
@pytest.mark.lockstep
def test_the_layouts_topics_carry_the_markers_and_a_clicked_goal(
    display, start, probe, tmp_path, monkeypatch
):
    from geometry_msgs.msg import PointStamped
    from visualization_msgs.msg import MarkerArray

    monkeypatch.setattr("armscout.graphs.graph.require_rviz", lambda: None)
    arguments = {"checkpoint": "jaco-reach", "lockstep": "true", "viewer": "true", "rviz": "true"}
    graph = graph_from_launch(arguments, [], "jaco-reach")
    assert graph.outlives("display_node") and graph.rviz_arguments[1] == str(shipped_config("armscout.rviz"))
    layout = yaml.safe_load(shipped_config("armscout.rviz").read_text())["Visualization Manager"]
    arrays = probe.listen(MarkerArray, layout["Displays"][1]["Topic"]["Value"])
    for name, parameters in graph.parameters.items():
        start(name, **parameters)

    def latest():
        return {marker.ns: marker for array in arrays for marker in array.markers}

    shown = probe.wait(lambda: "workspace" in latest() and latest())
    assert {marker.header.frame_id for marker in shown.values()} == {graph.rviz_arguments[3]}
    assert len(shown["safety box"].points) == 24 and points_of(shown["safety box"]).max() == pytest.approx(
        1.12
    )
    clicked = PointStamped(header=shown["workspace"].header, point=shown["workspace"].points[0])
    probe.publisher(PointStamped, layout["Tools"][1]["Topic"]["Value"]).publish(clicked)
    goal = np.array(probe.wait_for_event("goal_reached")["goal"])
    probe.wait(
        lambda: latest()["trail"].points and np.linalg.norm(points_of(latest()["arm"])[-1] - goal) < 0.05
    )
    probe.wait(lambda: points_of(latest()["goal"]).tolist() == [goal.tolist()])
    wait_until(lambda: shows_marks(display), pause=lambda: time.sleep(0.3))
