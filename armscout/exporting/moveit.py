"""What MoveIt's `move_group` needs beside an exported URDF: an SRDF, its parameters and a launch file."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent

import numpy as np
import yaml

from armscout.exporting.connection import Connection
from armscout.exporting.urdf import as_text, link_of, range_of
from armscout_core.errors import InputError
from armscout_core.kinematics.forward import Kinematics
from armscout_core.ros import topics
from armscout_core.tasks.recover import RecoverTask

GROUP = "arm"
POSE_JOINTS = 6  # that an arm needs to give its hand any orientation too
LAUNCH = '''"""Starts MoveIt's move_group on the model that armscout exported beside this file."""

from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch_ros.actions import Node

HERE = Path(__file__).resolve().parent


def generate_launch_description():
    # The planner's plugins have other names in each ROS distribution, so its own defaults are read.
    defaults = Path(get_package_share_directory("moveit_configs_utils"), "default_configs")
    parameters = {{
        "ompl": yaml.safe_load((defaults / "ompl_planning.yaml").read_text()),
        "robot_description": (HERE / {urdf!r}).read_text("utf-8"),
        "robot_description_semantic": (HERE / {srdf!r}).read_text("utf-8"),
    }}
    move_group = Node(
        package="moveit_ros_move_group",
        executable="move_group",
        output="screen",
        parameters=[parameters, str(HERE / {settings!r})],
        remappings=[("joint_states", {states!r})],
    )
    return LaunchDescription([move_group])
'''


def moveit_files(
    urdf: Path, robot: Element, hand: str, task: RecoverTask, connection: Connection
) -> dict[Path, str]:
    """By path, with the launch file last. `robot` is the content of `urdf`."""
    by_name = {joint.get("name"): joint for joint in robot.findall("joint")}
    joints = {index: by_name[name] for index, name in enumerate(connection.names)}
    joints = {index: joint for index, joint in joints.items() if joint.get("type") != "fixed"}
    if not joints:
        raise InputError("every joint has seized or is locked, so a planner would have nothing to move")
    srdf, settings, launch = (urdf.with_suffix(each) for each in (".srdf", ".moveit.yaml", ".launch.py"))
    parameters = {"/**": {"ros__parameters": _parameters(joints, task, connection)}}
    return {
        srdf: as_text(_srdf(robot, hand, joints, task, connection)),
        settings: yaml.safe_dump(parameters, sort_keys=False, allow_unicode=True),
        launch: LAUNCH.format(
            urdf=urdf.name, srdf=srdf.name, settings=settings.name, states=connection.states
        ),
    }


def _parameters(joints: dict[int, Element], task: RecoverTask, connection: Connection) -> dict[str, Any]:
    """`joints` are those that move, by their index in the profile."""
    # MoveIt joins a controller's name and its `action_ns` into the action's name.
    controller, action = (connection.namespace, topics.FOLLOW_JOINT_TRAJECTORY)
    controller, action = (controller, action) if controller else (action, "")
    limits = {
        connection.names[index]: _limits(index, joint, task, connection) for index, joint in joints.items()
    }
    return {
        "use_sim_time": connection.driver is None,
        "publish_robot_description": False,  # the driver's own may be on that topic
        "publish_robot_description_semantic": True,
        "planning_pipelines": ["ompl"],
        "default_planning_pipeline": "ompl",
        "ompl": {"fix_start_state": True},  # a continuous joint may stand beyond ±π
        "moveit_controller_manager": "moveit_simple_controller_manager/MoveItSimpleControllerManager",
        "moveit_simple_controller_manager": {
            "controller_names": [controller],
            controller: {
                "type": "FollowJointTrajectory",
                "action_ns": action,
                "default": True,
                "joints": list(limits),
            },
        },
        # The controller slows a trajectory down for a weak arm, and always answers.
        "trajectory_execution": {"execution_duration_monitoring": False},
        "robot_description_kinematics": {
            GROUP: {
                "kinematics_solver": "kdl_kinematics_plugin/KDLKinematicsPlugin",
                "kinematics_solver_timeout": 0.05,
                "position_only_ik": len(joints) < POSE_JOINTS,
            }
        },
        "robot_description_planning": {"joint_limits": limits},
    }


def _limits(index: int, joint: Element, task: RecoverTask, connection: Connection) -> dict[str, Any]:
    """The guard's. MoveIt cannot time a path without accelerations, and a URDF has none."""
    profile = task.arm.profile
    own, rates = profile.joints[index], (connection.driver and profile.hardware) or profile.safety
    limits = {
        "has_velocity_limits": True,
        "max_velocity": float(own.max_speed),
        "has_acceleration_limits": True,
        "max_acceleration": round(own.max_speed * rates.approach_rate, 6),
    }
    if own.range and joint.get("type") == "revolute":
        ends = np.array([sorted(connection.signs[index] * np.array(own.range)), range_of(joint)])
        limits |= {"min_position": float(ends[:, 0].max()), "max_position": float(ends[:, 1].min())}
    return limits


def _srdf(
    robot: Element, hand: str, joints: dict[int, Element], task: RecoverTask, connection: Connection
) -> Element:
    srdf = Element("robot", name=robot.get("name", ""))
    base = link_of(next(iter(joints.values())), "parent")
    SubElement(SubElement(srdf, "group", name=GROUP), "chain", base_link=base, tip_link=hand)
    home = SubElement(srdf, "group_state", name="home", group=GROUP)
    for index in joints:
        angle = connection.signs[index] * task.home[index] + 0.0
        SubElement(home, "joint", name=connection.names[index], value=f"{angle:.10g}")
    for joint in robot.findall("joint"):
        if joint.get("type") != "fixed" and joint not in joints.values() and joint.find("mimic") is None:
            SubElement(srdf, "passive_joint", name=joint.get("name", ""))
    for one, other, reason in _harmless_contacts(robot, task):
        SubElement(srdf, "disable_collisions", link1=one, link2=other, reason=reason)
    indent(srdf)
    return srdf


def _harmless_contacts(robot: Element, task: RecoverTask) -> Iterator[tuple[str, str, str]]:
    """Links that move as one, are neighbours, or overlap at home. MoveIt would never plan from there."""
    profile = task.arm.profile
    whole = Kinematics(profile.model.model_copy(update={"base_body": None}), profile.model_names, [])
    whole.mass_matrix(task.home)  # which also finds the contacts
    model, weld = whole.model, whole.model.body_weldid
    neighbours = {frozenset([body, weld[model.body_parentid[body]]]) for body in weld}
    touching = set(map(frozenset, weld[model.geom_bodyid[whole.data.contact.geom]]))
    shaped = [link.get("name", "") for link in robot.findall("link") if link.find("collision") is not None]
    for one, other in combinations(shaped, 2):
        pair = frozenset(weld[model.body(name).id] for name in (one, other))
        if len(pair) == 1 or pair in neighbours:
            yield one, other, "Adjacent"
        elif pair in touching:
            yield one, other, "Default"
