"""Arms as their makers ship them. Clone each repository at its commit into one folder."""

from typing import NamedTuple


class Source(NamedTuple):
    """Where a maker publishes an arm's model."""

    repository: str  # on GitHub
    commit: str
    file: str
    arguments: str = ""  # xacro's


FRANKA = "frankarobotics/franka_description", "566ba44"
KINOVA = "Kinovarobotics/kinova-ros", "924781d3"
KORTEX = "Kinovarobotics/ros2_kortex", "1fdbef3"
UR = "UniversalRobots/Universal_Robots_ROS2_Description", "2221ec0", "urdf/ur.urdf.xacro"
XARM = "xArm-Developer/xarm_ros2", "3654ba7", "xarm_description/urdf/xarm_device.urdf.xacro"
INTERBOTIX = "Interbotix/interbotix_ros_manipulators", "0bb2b0e"
INTERBOTIX_FILES = "interbotix_ros_xsarms/interbotix_xsarm_descriptions/urdf"

ARMS = {
    "Franka FR3": Source(*FRANKA, "robots/fr3/fr3.urdf.xacro"),
    "Franka Panda": Source(*FRANKA, "robots/fer/fer.urdf.xacro"),
    "Kinova j2n6s300": Source(*KINOVA, "kinova_description/urdf/j2n6s300_standalone.xacro"),
    "Kinova j2s7s300": Source(*KINOVA, "kinova_description/urdf/j2s7s300_standalone.xacro"),
    "Kinova Gen3": Source(*KORTEX, "kortex_description/robots/gen3.xacro", "dof:=7"),
    "UR5e": Source(*UR, "name:=ur ur_type:=ur5e"),
    "UR10e": Source(*UR, "name:=ur ur_type:=ur10e"),
    "xArm 7": Source(*XARM, "dof:=7"),
    "UFactory Lite 6": Source(*XARM, "robot_type:=lite dof:=6"),
    "SO-101": Source("TheRobotStudio/SO-ARM100", "fda892c", "Simulation/SO101/so101_new_calib.urdf"),
    "ViperX 300 S": Source(*INTERBOTIX, f"{INTERBOTIX_FILES}/vx300s.urdf.xacro"),
    "WidowX AI": Source("TrossenRobotics/trossen_arm_description", "8834f2e", "urdf/wxai.urdf.xacro"),
    "OpenManipulator-X": Source(
        "ROBOTIS-GIT/open_manipulator",
        "3fd6fa9",
        "open_manipulator_description/urdf/open_manipulator_x/open_manipulator_x.urdf.xacro",
    ),
    "Niryo Ned2": Source(
        "NiryoRobotics/ned_ros", "f5489e4e", "niryo_robot_description/urdf/ned2/niryo_ned2.urdf.xacro"
    ),
    "Sawyer": Source("RethinkRobotics/sawyer_robot", "d1ef3d0", "sawyer_description/urdf/sawyer.urdf.xacro"),
    "Fanuc CRX-10iA": Source(
        "FANUC-CORPORATION/fanuc_description", "250d3fa", "fanuc_crx_description/robot/crx10ia.urdf.xacro"
    ),
}
