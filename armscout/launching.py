"""The graph as actions for `ros2 launch`. Only launch files import this."""

import sys

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from armscout.graph import graph_from_launch, launch_arguments
from armscout_core.errors import BAD_INPUT_EXIT, InputError


def sim_launch(default_task: str) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in launch_arguments().items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes, args=[default_task])])


def _nodes(context: LaunchContext, default_task: str) -> list[Action]:
    try:
        graph = graph_from_launch(context.launch_configurations, context.argv, default_task)
    except InputError as error:
        print(f"armscout: error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT)
    return [
        Node(
            package="armscout",
            executable=executable,
            namespace=graph.namespace,
            parameters=[parameters],
            additional_env=graph.environment,
            output="screen",
            on_exit=Shutdown(),
        )
        for executable, parameters in graph.parameters.items()
    ]
