"""As much of ROS's `launch_ros` as our launch files use."""
