# jaco-reach with motors that barely beat friction, and more room to explore. Units: m, rad, s, N·m.
kind: reach
robot: jaco
locked: [3, 4, 5, 6]
joint_travel: [1.5, 0.9, 0.6, 1.0, 1.0, 1.0]
max_torque: [3, 3, 3, 3, 3, 3]
decision_rate: 5
episode_seconds: 10
goal_radius: 0.05
target_travel: 0.85
min_target_distance: 0.15
