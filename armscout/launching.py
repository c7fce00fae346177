"""The graph as actions for `ros2 launch`. Only launch files import this."""

import sys

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from armscout.graph import graph_from_launch, launch_arguments
from armscout_core.errors import BAD_INPUT_EXIT, InputError


def sim_launch(default_task: str) -> LaunchDescription:
    return _description(default_task, hardware=False)


def hardware_launch() -> LaunchDescription:
    return _description("jaco-reach", hardware=True)


def _description(default_task: str, hardware: bool) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in launch_arguments(hardware=hardware).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes, args=[default_task, hardware])])


def _nodes(context: LaunchContext, default_task: str, hardware: bool) -> list[Action]:
    try:
        graph = graph_from_launch(
            context.launch_configurations, context.argv, default_task, hardware=hardware
        )
    except InputError as error:
        print(f"armscout: error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT)
    return [
        Node(
            package="armscout",
            executable=executable,
            namespace=graph.namespace or None,
            parameters=[{key: value for key, value in parameters.items() if value != ""}],
            additional_env=graph.environment,
            output="screen",
            # The guard goes on holding a real arm whose controller has ended.
            on_exit=None if hardware and executable == graph.controller else Shutdown(),
        )
        for executable, parameters in graph.parameters.items()
    ]
