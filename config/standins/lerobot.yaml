# An SO-101's hobby servos behind armscout's bridge to LeRobot, which gives angles and nothing else.
states: joint_states
commands: lerobot/commands
command_type: Float64MultiArray
controller: forward_position
has_hobby_servos: true
feedback_rate: 30
joints: []  # the profile's
fingers: []
