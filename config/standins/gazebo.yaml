# A forward effort controller in gz_ros2_control. It applies each effort as it is, with no gravity compensation.
states: joint_states
commands: effort_controller/commands
command_type: Float64MultiArray
commands_best_effort: true
adds_gravity: false
feedback_rate: 100
joints: [j2n6s300_joint_1, j2n6s300_joint_2, j2n6s300_joint_3, j2n6s300_joint_4, j2n6s300_joint_5, j2n6s300_joint_6]
fingers: [j2n6s300_joint_finger_1]
