# Carry a cube to a point on the table or in the air. Units: m, rad, s, N·m; positions are in the base frame.
kind: fetch
robot: fetch
locked: none
max_torque: [400, 400, 400, 400, 400, 400, 400, 400, 400]
decision_rate: 25
episode_seconds: 2
goal_radius: 0.05
home: [0.0081, -0.8283, 0, 1.4442, 0, 0.9548, 0.0081, 0, 0]
centre: [0.65, 0.005, 0.5347]
target_range: 0.15
target_lift: 0.45
scene:
  file: python://gymnasium_robotics/envs/assets/fetch/pick_and_place.xml
  base: [0.6919, 0.7441, 0]
  object_range: 0.15
  object_height: 0.4249
uses_gripper: true
hand_speed: [0.75, 0.75, 0.75]
hand_low: [0.42, -0.23, 0.425]
hand_high: [0.88, 0.24, 0.9]
