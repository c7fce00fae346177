"""The graph as actions for `ros2 launch`. Only launch files import this."""

import sys
from collections.abc import Callable
from functools import partial

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from armscout.graph import Graph
from armscout.launch_arguments import graph_from_launch, launch_arguments, launched
from armscout.replay.graph import REPLAY_ARGUMENTS, replay_graph
from armscout_core.errors import BAD_INPUT_EXIT, InputError


def sim_launch(default_task: str) -> LaunchDescription:
    return _description(launch_arguments(), partial(graph_from_launch, default_task=default_task))


def hardware_launch() -> LaunchDescription:
    build = partial(graph_from_launch, default_task="jaco-reach", hardware=True)
    return _description(launch_arguments(hardware=True), build)


def replay_launch() -> LaunchDescription:
    return _description(REPLAY_ARGUMENTS, partial(launched, replay_graph, REPLAY_ARGUMENTS))


def _description(known: dict[str, str], build: Callable[..., Graph]) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in known.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes, args=[build])])


def _nodes(context: LaunchContext, build: Callable[..., Graph]) -> list[Action]:
    try:
        graph = build(context.launch_configurations, context.argv)
    except InputError as error:
        print(f"armscout: error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT)
    placement = {"namespace": graph.namespace or None, "additional_env": graph.environment}
    nodes = [
        Node(
            package="armscout",
            executable=executable,
            parameters=[{key: value for key, value in parameters.items() if value != ""}],
            output="screen",
            on_exit=None if graph.outlives(executable) else Shutdown(),
            **placement,
        )
        for executable, parameters in graph.parameters.items()
    ]
    if graph.rviz_arguments:
        nodes.append(Node(package="rviz2", executable="rviz2", arguments=graph.rviz_arguments, **placement))
    return nodes
