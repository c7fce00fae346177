# A Jaco with faults that nobody has told it about practises, and then reaches targets. Units: m, rad, s, N·m.
kind: recover
robot: jaco
locked: none
joint_travel: [1.5, 0.8, 0.8, 1.5, 1.5, 1.5]
max_torque: [8, 8, 8, 3.4, 3.4, 3.4]
decision_rate: 50
episode_seconds: 10
goal_radius: 0.05
tolerance: 0.01
target_travel: 0.85
min_target_distance: 0.15
min_base_distance: 0.2
min_target_height: 0.1
model_error: 0.07
least_height: 0.02
creep_speed: 0.15
