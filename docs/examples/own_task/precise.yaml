# The damaged Jaco must come within 3 cm of its target. Units: m, rad, s, N·m.
kind: reach
robot: jaco
locked: [3, 4, 5, 6]
joint_travel: [1.0, 0.6, 0.6, 1.0, 1.0, 1.0]
max_torque: [6, 6, 6, 3, 3, 3]
decision_rate: 5
episode_seconds: 10
goal_radius: 0.03
target_travel: 0.7
min_target_distance: 0.1
