# Gymnasium-Robotics' Fetch, with its base, torso and head fixed. Units: m, rad, s, N·m (N for the fingers).
# The model's joints are heavily damped, so these limits are for simulation: no real Fetch has them.
format_version: 2
name: fetch
base_frame: base_link

model:
  file: python://gymnasium_robotics/envs/assets/fetch/reach.xml
  base_body: robot0:base_link
  hand_site: robot0:grip

joints:
  - {name: shoulder_pan_joint, model_name: "robot0:shoulder_pan_joint", home: 0, range: [-1.6056, 1.6056],
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: shoulder_lift_joint, model_name: "robot0:shoulder_lift_joint", home: -0.82, range: [-1.221, 1.518],
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: upperarm_roll_joint, model_name: "robot0:upperarm_roll_joint", home: 0,
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: elbow_flex_joint, model_name: "robot0:elbow_flex_joint", home: 1.44, range: [-2.251, 2.251],
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: forearm_roll_joint, model_name: "robot0:forearm_roll_joint", home: 0,
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: wrist_flex_joint, model_name: "robot0:wrist_flex_joint", home: 0.95, range: [-2.16, 2.16],
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: wrist_roll_joint, model_name: "robot0:wrist_roll_joint", home: 0,
     max_speed: 6, max_torque: 400, max_torque_rate: 20000}
  - {name: r_gripper_finger_joint, model_name: "robot0:r_gripper_finger_joint", home: 0.025, range: [0, 0.05],
     max_speed: 0.6, max_torque: 1000, max_torque_rate: 50000}
  - {name: l_gripper_finger_joint, model_name: "robot0:l_gripper_finger_joint", home: 0.025, range: [0, 0.05],
     max_speed: 0.6, max_torque: 1000, max_torque_rate: 50000}

control_rate: 25

safety:
  approach_rate: 10
  braking_bandwidth: 12.5
  full_dynamics: true
  table_height: 0.4
  box_low: [0.1, -0.6, 0]
  box_high: [1.15, 0.6, 1.4]
  watched_bodies: ["robot0:elbow_flex_link", "robot0:wrist_flex_link"]
  clearance: 0.005
  request_timeout: 0.12
  state_timeout: 0.16
