# Strike a puck so that it slides to a point beyond the arm's reach. Units: m, rad, s, N·m; positions are in the base frame.
kind: fetch
robot: fetch
locked: none
max_torque: [400, 400, 400, 400, 400, 400, 400, 400, 400]
decision_rate: 25
episode_seconds: 2
goal_radius: 0.05
home: [0.0078, -0.5661, 0, 1.3409, 0, 0.796, 0.0078, 0, 0]
centre: [0.6764, 0.005, 0.4155]
target_range: 0.3
target_offset: 0.4
scene:
  file: python://gymnasium_robotics/envs/assets/fetch/slide.xml
  base: [0.3369, 0.7441, 0]
  object_range: 0.1
  object_height: 0.42
hand_speed: [1.3, 1.3, 0.75]
hand_low: [0.48, -0.25, 0.425]
hand_high: [0.9, 0.26, 0.5]
