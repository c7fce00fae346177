rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 11537920729
  files:
  - duration:
      nanoseconds: 11537920729
    message_count: 3209
    path: practice_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798682633975233251
  message_count: 3209
  relative_file_paths:
  - practice_0.mcap
  starting_time:
    nanoseconds_since_epoch: 1798682633975233251
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1025
    topic_metadata:
      name: /demo_9253/joint_states
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 0
    topic_metadata:
      name: /demo_9253/object_pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 959
    topic_metadata:
      name: /demo_9253/torque_request
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 1002
    topic_metadata:
      name: /demo_9253/torque_applied
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 0
    topic_metadata:
      name: /demo_9253/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 0
    topic_metadata:
      name: /demo_9253/goal_pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 0
    topic_metadata:
      name: /demo_9253/joint_trajectory
      offered_qos_profiles: ''
      serialization_format: cdr
      type: trajectory_msgs/msg/JointTrajectory
  - message_count: 0
    topic_metadata:
      name: /demo_9253/goal/result
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 10
    topic_metadata:
      name: /demo_9253/practice_goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 0
    topic_metadata:
      name: /demo_9253/at_goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Joy
  - message_count: 200
    topic_metadata:
      name: /demo_9253/tracked_hand
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 13
    topic_metadata:
      name: /demo_9253/events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  version: 5
