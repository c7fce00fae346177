# A robot on the topics of topic_based_ros2_control. It publishes best effort, and wraps angles at ±π.
states: robot_joint_states
commands: robot_joint_commands
command_type: JointState
best_effort: true
feedback_rate: 60
joints: [j2n6s300_joint_1, j2n6s300_joint_2, j2n6s300_joint_3, j2n6s300_joint_4, j2n6s300_joint_5, j2n6s300_joint_6]
fingers: [j2n6s300_joint_finger_1, j2n6s300_joint_finger_2, j2n6s300_joint_finger_3]
wraps: true
