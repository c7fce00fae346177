# personalrobotics/ada_ros2 at 944a2a18. Its source suspects that its velocities are half the true ones.
states: joint_states
commands: forward_effort_controller/commands
command_type: Float64MultiArray
commands_best_effort: true
commands_fingers: true
feedback_rate: 100
joints: [j2n6s200_joint_1, j2n6s200_joint_2, j2n6s200_joint_3, j2n6s200_joint_4, j2n6s200_joint_5, j2n6s200_joint_6]
fingers: [j2n6s200_joint_finger_1, j2n6s200_joint_finger_2]
order: [1, 2, 0, 3, 4, 6, 5, 7]
turns: [-1, 0, 0, -1, 0, 0]
velocity_factor: 0.5
