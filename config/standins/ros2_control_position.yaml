# ros2_control's forward position controller, and joint_state_broadcaster, which orders joints as it likes.
states: joint_states
commands: position_controller/commands
command_type: Float64MultiArray
controller: forward_position
commands_best_effort: true
feedback_rate: 100
joints: [j2n6s300_joint_1, j2n6s300_joint_2, j2n6s300_joint_3, j2n6s300_joint_4, j2n6s300_joint_5, j2n6s300_joint_6]
fingers: [j2n6s300_joint_finger_1]
order: [1, 2, 6, 0, 5, 3, 4]
measures_effort: false
turns: [-1, 0, 0, -1, 0, 0]
