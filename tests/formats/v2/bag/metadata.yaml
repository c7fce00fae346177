rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 38571012087
  files:
  - duration:
      nanoseconds: 38571012087
    message_count: 2194
    path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798697128309234728
  message_count: 2194
  relative_file_paths:
  - bag_0.mcap
  starting_time:
    nanoseconds_since_epoch: 1798697128309234728
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 765
    topic_metadata:
      name: /demo_10975/joint_states
      offered_qos_profiles: "- history: 3\n  depth: 0\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 1\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n\
        \  lifespan:\n    sec: 9223372036\n    nsec: 854775807\n  liveliness_lease_duration:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:\
        \ false\n"
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 0
    topic_metadata:
      name: /demo_10975/object_pose
      offered_qos_profiles: "- history: 1\n  depth: 5000\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 0\n  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n\
        \    sec: 0\n    nsec: 0\n  liveliness_lease_duration:\n    sec: 0\n    nsec:\
        \ 0\n  avoid_ros_namespace_conventions: false\n"
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 708
    topic_metadata:
      name: /demo_10975/torque_request
      offered_qos_profiles: "- history: 3\n  depth: 0\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 1\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n\
        \  lifespan:\n    sec: 9223372036\n    nsec: 854775807\n  liveliness_lease_duration:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:\
        \ false\n"
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 708
    topic_metadata:
      name: /demo_10975/torque_applied
      offered_qos_profiles: "- history: 3\n  depth: 0\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 1\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n\
        \  lifespan:\n    sec: 9223372036\n    nsec: 854775807\n  liveliness_lease_duration:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:\
        \ false\n"
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
  - message_count: 0
    topic_metadata:
      name: /demo_10975/goal
      offered_qos_profiles: "- history: 1\n  depth: 5000\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 0\n  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n\
        \    sec: 0\n    nsec: 0\n  liveliness_lease_duration:\n    sec: 0\n    nsec:\
        \ 0\n  avoid_ros_namespace_conventions: false\n"
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 0
    topic_metadata:
      name: /demo_10975/goal_pose
      offered_qos_profiles: "- history: 1\n  depth: 5000\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 0\n  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n\
        \    sec: 0\n    nsec: 0\n  liveliness_lease_duration:\n    sec: 0\n    nsec:\
        \ 0\n  avoid_ros_namespace_conventions: false\n"
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 0
    topic_metadata:
      name: /demo_10975/joint_trajectory
      offered_qos_profiles: "- history: 1\n  depth: 5000\n  reliability: 1\n  durability:\
        \ 2\n  liveliness: 0\n  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n\
        \    sec: 0\n    nsec: 0\n  liveliness_lease_duration:\n    sec: 0\n    nsec:\
        \ 0\n  avoid_ros_namespace_conventions: false\n"
      serialization_format: cdr
      type: trajectory_msgs/msg/JointTrajectory
  - message_count: 0
    topic_metadata:
      name: /demo_10975/goal/result
      offered_qos_profiles: "- history: 1\n  depth: 5000\n  reliability: 1\n  durability:\
        \ 1\n  liveliness: 0\n  deadline:\n    sec: 0\n    nsec: 0\n  lifespan:\n\
        \    sec: 0\n    nsec: 0\n  liveliness_lease_duration:\n    sec: 0\n    nsec:\
        \ 0\n  avoid_ros_namespace_conventions: false\n"
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 13
    topic_metadata:
      name: /demo_10975/events
      offered_qos_profiles: "- history: 3\n  depth: 0\n  reliability: 1\n  durability:\
        \ 1\n  liveliness: 1\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n\
        \  lifespan:\n    sec: 9223372036\n    nsec: 854775807\n  liveliness_lease_duration:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:\
        \ false\n- history: 3\n  depth: 0\n  reliability: 1\n  durability: 1\n  liveliness:\
        \ 1\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  liveliness_lease_duration:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:\
        \ false\n- history: 3\n  depth: 0\n  reliability: 1\n  durability: 1\n  liveliness:\
        \ 1\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  liveliness_lease_duration:\n\
        \    sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:\
        \ false\n"
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  version: 5
