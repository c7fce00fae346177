# Push a cube to a point on the table. Units: m, rad, s, N·m; positions are in the base frame.
kind: fetch
robot: fetch
locked: none
max_torque: [400, 400, 400, 400, 400, 400, 400, 400, 400]
decision_rate: 25
episode_seconds: 2
goal_radius: 0.05
home: [0.0078, -0.5769, 0, 1.3656, 0, 0.7821, 0.0078, 0, 0]
centre: [0.6712, 0.005, 0.416]
target_range: 0.15
scene:
  file: python://gymnasium_robotics/envs/assets/fetch/push.xml
  base: [0.6919, 0.7441, 0]
  object_range: 0.15
  object_height: 0.4249
hand_speed: [0.75, 0.75, 0.75]
hand_low: [0.42, -0.25, 0.425]
hand_high: [0.92, 0.26, 0.52]
