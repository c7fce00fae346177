# ros2_control's joint trajectory controller, with Jazzy's defaults.
states: joint_states
commands: joint_trajectory_controller/joint_trajectory
command_type: JointTrajectory
controller: joint_trajectory
feedback_rate: 100
joints: [j2n6s300_joint_1, j2n6s300_joint_2, j2n6s300_joint_3, j2n6s300_joint_4, j2n6s300_joint_5, j2n6s300_joint_6]
fingers: [j2n6s300_joint_finger_1]
order: [2, 1, 0, 3, 4, 5, 6]
turns: [-1, 0, 0, -1, 0, 0]
