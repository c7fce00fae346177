"""What a controller node decides for each joint state. None of it needs ROS."""
