# Bring the hand to a point. Units: m, rad, s, N·m; positions are in the base frame.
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
hand_speed: [0.75, 0.75, 0.75]
hand_low: [0.4, -0.25, 0.42]
hand_high: [0.9, 0.25, 0.78]
