# `fetch-push` on the table in front of a Jaco, five times as slowly. Units: m, rad, s, N·m.
# Positions are the closed fingers' tips', in the base frame, with heights counted from the table.
kind: push
robot: jaco
locked: none
max_torque: [24, 24, 24, 6.8, 6.8, 6.8]
decision_rate: 5
episode_seconds: 10
goal_radius: 0.05
home: [4.567, 4.062, 1.332, 6.162, 0.476, 1.323]
joint_travel: [1.5, 2.0, 2.2, 2.8, 2.6, 2.0]
centre: [0, -0.44, 0.015]
target_range: 0.15
scene:
  file: python://gymnasium_robotics/envs/assets/fetch/push.xml
  object_range: 0.15
  object_height: 0.025
hand_speed: [0.15, 0.15, 0.1]
hand_low: [-0.25, -0.68, 0.015]
hand_high: [0.25, -0.2, 0.12]
finger_length: 0.04
finger_radius: 0.025
model_error: 0.07
creep_speed: 0.15
