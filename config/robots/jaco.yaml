# Kinova Jaco2, six joints and three fingers (j2n6s300). Units: m, rad, s, N·m.
format_version: 2
name: jaco
base_frame: j2n6s300_link_base

model:
  file: python://dm_control/third_party/kinova/jaco_arm.xml
  tool_file: python://dm_control/third_party/kinova/jaco_hand.xml
  tool_mount: wristsite
  hand_site: gripsite

# The hardware's limits. Kinova's URDF allows more torque than the actuators' peaks; these are the peaks.
joints:
  - {name: j2n6s300_joint_1, model_name: joint_1, home: 4.8047, max_speed: 0.6283, max_torque: 30.5, max_torque_rate: 400}
  - {name: j2n6s300_joint_2, model_name: joint_2, home: 2.9248, max_speed: 0.6283, max_torque: 30.5, max_torque_rate: 400,
     range: [0.8203, 5.4628]}
  - {name: j2n6s300_joint_3, model_name: joint_3, home: 1.002, max_speed: 0.6283, max_torque: 30.5, max_torque_rate: 400,
     range: [0.3317, 5.9515]}
  - {name: j2n6s300_joint_4, model_name: joint_4, home: 4.2032, max_speed: 0.8377, max_torque: 6.8, max_torque_rate: 170}
  - {name: j2n6s300_joint_5, model_name: joint_5, home: 1.4458, max_speed: 0.8377, max_torque: 6.8, max_torque_rate: 170}
  - {name: j2n6s300_joint_6, model_name: joint_6, home: 1.3233, max_speed: 0.8377, max_torque: 6.8, max_torque_rate: 170}

gripper:
  joints: [finger_1, finger_2, finger_3]
  open: [0.15, 0.15, 0.15]
  closed: [1.35, 1.35, 1.35]
  max_torque: 1

control_rate: 50

safety:
  approach_rate: 3
  braking_bandwidth: 20
  table_height: 0
  box_low: [-0.8, -0.8, -0.1]
  box_high: [0.8, 0.8, 1.2]
  watched_bodies: [b_3, b_4, b_5, b_6]
  clearance: 0.08
  request_timeout: 0.07
  state_timeout: 0.1

# For a physical arm, of half to twice the model's inertia and friction. Names are relative to the namespace.
hardware:
  approach_rate: 1.5
  braking_bandwidth: 10
  min_feedback_rate: 25
  max_feedback_delay: 0.02
  drivers:
    kinova:  # RRL-ALeRT/kinova-ros2
      adapter: kinova
      states: j2n6s300_driver/out/joint_state
      commands: j2n6s300_driver/in/joint_torque
      mode_service: j2n6s300_driver/in/set_torque_control_mode
    kinova_velocity:  # the same driver in its ordinary mode
      adapter: kinova_velocity
      states: j2n6s300_driver/out/joint_state
      commands: j2n6s300_driver/in/joint_velocity
    ros2_control_position:  # a forward position controller with the six joints in order
      adapter: position_array
      states: joint_states
      commands: position_controller/commands
    ros2_control_velocity:
      adapter: velocity_array
      states: joint_states
      commands: velocity_controller/commands
    ros2_control_trajectory:
      adapter: trajectory
      states: joint_states
      commands: joint_trajectory_controller/joint_trajectory
    ros2_control:  # a forward effort controller with the six joints in order
      adapter: effort_array
      states: joint_states
      commands: effort_controller/commands
    gazebo:  # the same in gz_ros2_control, which leaves the arm's weight to the guard
      adapter: effort_array
      states: joint_states
      commands: effort_controller/commands
      gravity_compensation: false
    ada:  # personalrobotics/ada_ros2, with its two fingers
      adapter: effort_array
      states: joint_states
      commands: forward_effort_controller/commands
      joint_names: [j2n6s200_joint_1, j2n6s200_joint_2, j2n6s200_joint_3, j2n6s200_joint_4, j2n6s200_joint_5,
                    j2n6s200_joint_6]
      base_frame: j2n6s200_link_base
      extra_values: 2
    joint_state:  # the topics of topic_based_ros2_control
      adapter: named_efforts
      states: robot_joint_states
      commands: robot_joint_commands
