"""`ros2_launch.py FILE [NAME:=VALUE ...]` loads a launch file, and prints what it would declare and start."""

import json
import runpy
import sys

from launch import LaunchContext
from launch.actions import DeclareLaunchArgument

file, *argv = sys.argv[1:]
entities = runpy.run_path(file)["generate_launch_description"]().entities
# A parent launch file can leave values there that are no text.
context = LaunchContext(argv, dict(word.split(":=", 1) for word in argv) | {"global_params": [object()]})
nodes = [node for entity in entities for node in entity.execute(context)]
loaded = {
    "arguments": {
        each.name: each.description for each in entities if isinstance(each, DeclareLaunchArgument)
    },
    "nodes": {node.executable: vars(node) for node in nodes},
}
print(json.dumps(loaded, default=lambda action: type(action).__name__))
