rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 12455856965
  files:
  - duration:
      nanoseconds: 12455856965
    message_count: 5224
    path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798286499141186522
  message_count: 5224
  relative_file_paths:
  - bag_0.mcap
  starting_time:
    nanoseconds_since_epoch: 1798286499141186522
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1753
    topic_metadata:
      name: /demo_3158/joint_states
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 0
    topic_metadata:
      name: /demo_3158/object_pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1728
    topic_metadata:
      name: /demo_3158/torque_request
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 1728
    topic_metadata:
      name: /demo_3158/torque_applied
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 0
    topic_metadata:
      name: /demo_3158/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 15
    topic_metadata:
      name: /demo_3158/events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  version: 5
