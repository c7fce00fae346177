# Drafted from the model by `armscout draft`. Units: m, rad, s, N·m. docs/reference/profile.md has each key.
# It can be simulated as it is. Before it drives a real arm, check every line marked CONFIRM against the
# arm's data sheet and its cell, and then delete the next line.
draft: true
format_version: 2
name: "arm"
base_frame: "base_link"  # CONFIRM: the driver's name for the base's frame

model:
  file: "desk_arm/urdf/desk_arm.urdf"
  base_body: "base_link"
  hand_body: "tool0"
  hand_offset: [0, 0, 0]  # CONFIRM: the point that must reach the goal
  gravity: [0.0, 0.0, -9.81]  # CONFIRM: in the base frame, as the model mounts the base
  rotor_inertias:  # CONFIRM: guesses in kg·m², since the model gives none. The simulation and the servo use them.
    "pan": 0.13
    "shoulder": 0.16
    "elbow": 0.08

# Left out, and so rigid unless they mimic one of the arm's: "wrist", "left_slide", "right_slide"
joints:
  - name: "pan"  # CONFIRM: as in the driver's joint states
    model_name: "pan"
    home: 0.0  # CONFIRM: the arm goes here by itself
    range:  # CONFIRM: the model lets it turn without end
    max_speed: 0.75  # CONFIRM: slow enough to learn at; the model gives 2.0
    max_torque: 10.0  # CONFIRM: from the model
    max_torque_rate: 76.0  # CONFIRM: a guess
  - name: "shoulder"  # CONFIRM: as in the driver's joint states
    model_name: "shoulder"
    home: 0.3  # CONFIRM: the arm goes here by itself
    range: [-1.2, 1.2]  # CONFIRM: from the model
    max_speed: 0.7  # CONFIRM: slow enough to learn at; the model gives 2.0
    max_torque: 15.0  # CONFIRM: from the model
    max_torque_rate: 93.0  # CONFIRM: a guess
  - name: "elbow"  # CONFIRM: as in the driver's joint states
    model_name: "elbow"
    home: 0.0  # CONFIRM: the arm goes here by itself
    range: [-1.0, 1.0]  # CONFIRM: from the model
    max_speed: 0.5  # CONFIRM: slow enough to learn at; the model gives 0.5
    max_torque: 10.0  # CONFIRM: from the model
    max_torque_rate: 52.0  # CONFIRM: a guess

control_rate: 50

safety:
  approach_rate: 3.0
  braking_bandwidth: 20.0
  full_dynamics: true
  table_height: 0.0  # CONFIRM: a guess at the surface that the base is fixed to
  box_low: [-0.97, -0.97, 0.0]  # CONFIRM: this box holds the arm's whole reach, so it protects nothing
  box_high: [0.97, 0.97, 0.97]  # CONFIRM
  watched_bodies: ["forearm"]
  clearance: 0.08  # CONFIRM: at least half the thickness of the links and the hand
  request_timeout: 0.07
  state_timeout: 0.1

reach:
  locked: [3]
  joint_travel: [0.9, 0.54, 0.6]  # CONFIRM: the arm explores all of this
  max_torque: [1.5, 1.8, 1.0]  # CONFIRM: on top of the torque that carries the arm's weight
  decision_rate: 5
  episode_seconds: 10
  goal_radius: 0.05
  target_travel: 0.85
  min_target_distance: 0.15

hardware:
  approach_rate: 1.5
  braking_bandwidth: 10.0
  min_feedback_rate: 25
  max_feedback_delay: 0.02
  drivers:  # CONFIRM: the topics, and whether the driver compensates gravity
    ros2_control: {adapter: effort_array, states: joint_states, commands: effort_controller/commands, gravity_compensation: true}
    joint_state: {adapter: named_efforts, states: robot_joint_states, commands: robot_joint_commands, gravity_compensation: true}
    gazebo: {adapter: effort_array, states: joint_states, commands: effort_controller/commands, gravity_compensation: false}
