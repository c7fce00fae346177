# Find a button with a damaged Jaco, and press it from any start. Units: m, rad, s, N·m.
kind: button
robot: jaco
locked: [4, 5, 6]
joint_travel: [1.0, 0.6, 0.6, 1.0, 1.0, 1.0]
max_torque: [8, 8, 8, 3.4, 3.4, 3.4]
decision_rate: 5
episode_seconds: 10
goal_radius: 0.05
target_travel: 0.85
min_target_distance: 0.15
