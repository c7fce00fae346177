"""Writing and reading rosbags. Only the recorder's node needs ROS."""
